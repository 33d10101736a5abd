//! The commands for topics.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use namecast::{FeedName, Pattern};

pub(crate) use super::parse::topic as topic_name;
use super::{LinkArgs, Source, Until, parse};

pub(super) const OWN_NODE: &str = "Run a node of its own instead of using the daemon";

#[derive(Subcommand)]
pub(crate) enum TopicCommand {
    /// Make each line of standard input this member's latest value in a topic
    ///
    /// A burst may skip lines; `collection append` keeps them all. The member leaves at the end
    /// of input, once the last line has had time to go out. A value has up to 32 MiB.
    #[command(after_help = "\
Examples:
  echo 21.5 | namecast pub room/temperature
  echo 21.5 | namecast pub site/roof/temp --retain
  printf 'site/a/temp 20\\nsite/b/temp 23\\n' | namecast pub --many
  namecast pub camera --file photo.jpg
  echo hello | namecast pub chat --private team
  namecast pub chat --key default --peer relay.example --timeout 10")]
    Pub(PubArgs),

    /// Print the updates of a topic, of all that match a pattern, or of one feed
    #[command(after_help = "\
Examples:
  namecast sub chat --listen 127.0.0.1:6367
  namecast sub room/temperature --count 1 --timeout 5 --json
  namecast sub --match 'site/*/temp'
  namecast sub --match 'site/**' --once
  namecast sub chat --private team
  namecast sub FEED --floor 40")]
    Sub(SubArgs),

    /// List the topics that have a member or a retained value
    #[command(after_help = "Example:\n  namecast topics 'site/**'")]
    Topics(TopicsArgs),
}

/// Whose topic it is.
#[derive(Args)]
pub(crate) struct AudienceArgs {
    /// Use the sealed topic of this private collection: a name, a slice hash or an invite
    #[arg(long, value_name = "NAME")]
    pub(crate) private: Option<String>,
    /// Count only the writers of this owned collection: a name, a slice hash or an invite
    #[arg(long, value_name = "NAME", conflicts_with = "private")]
    pub(crate) writers: Option<String>,
}

#[derive(Args)]
pub(crate) struct PubArgs {
    /// The topic, such as room/temperature
    #[arg(value_parser = parse::topic, required_unless_present = "many")]
    pub(crate) topic: Option<String>,
    #[arg(hide = true, value_parser = parse::misplaced_value)]
    pub(crate) value: Option<String>,
    /// Publish to many topics: each line is a topic, a space and a value
    #[arg(long, conflicts_with_all = ["topic", "file"])]
    pub(crate) many: bool,
    /// Publish this whole file as one value; - is standard input
    #[arg(long, value_name = "FILE")]
    pub(crate) file: Option<PathBuf>,
    /// Also leave the last value with a relay that has --keep for the topic
    #[arg(long, conflicts_with = "private")]
    pub(crate) retain: bool,
    #[command(flatten)]
    pub(crate) audience: AudienceArgs,
    /// Sign with this stored key [default: a fresh one; `default` with --retain, --private or --writers]
    #[arg(long, value_name = "NAME")]
    pub(crate) key: Option<String>,
    /// Give up, with exit status 1, after waiting this many seconds for a link
    #[arg(long, value_name = "S", value_parser = parse::seconds)]
    pub(crate) timeout: Option<Duration>,
    #[command(flatten, next_help_heading = OWN_NODE)]
    pub(crate) links: LinkArgs,
}

#[derive(Args)]
#[command(mut_arg("count", |arg| arg.help("Stop after this many updates")))]
pub(crate) struct SubArgs {
    /// A topic, or a feed's name, which starts with /
    #[arg(value_name = "TOPIC|FEED", value_parser = parse::subscribable, required_unless_present = "pattern")]
    pub(crate) source: Option<Source<FeedName>>,
    /// Follow every topic that matches: * is one step between slashes, and ** any number
    #[arg(long = "match", value_name = "PATTERN", conflicts_with_all = ["source", "private"])]
    pub(crate) pattern: Option<Pattern>,
    /// Print the current values, and end
    #[arg(long)]
    pub(crate) once: bool,
    /// Print only the values' bytes, with nothing between them
    #[arg(long)]
    pub(crate) raw: bool,
    #[command(flatten)]
    pub(crate) audience: AudienceArgs,
    /// Read a private topic with this stored key instead of `default`
    #[arg(long, value_name = "NAME", requires = "private")]
    pub(crate) key: Option<String>,
    /// Print only versions above this one
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) floor: u64,
    #[command(flatten)]
    pub(crate) until: Until,
    #[command(flatten, next_help_heading = OWN_NODE)]
    pub(crate) links: LinkArgs,
}

#[derive(Args)]
pub(crate) struct TopicsArgs {
    /// Which ones: * is one step between slashes, and ** any number
    #[arg(default_value = "**")]
    pub(crate) pattern: Pattern,
    /// Give up, with exit status 1, after waiting this many seconds for a link
    #[arg(long, value_name = "S", default_value = "10", value_parser = parse::seconds)]
    pub(crate) timeout: Duration,
    #[command(flatten, next_help_heading = OWN_NODE)]
    pub(crate) links: LinkArgs,
}
