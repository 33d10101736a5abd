//! The commands for topics.

use std::time::Duration;

use clap::{Args, Subcommand};
use namecast::FeedName;

use super::{LinkArgs, Source, Until, parse};

#[derive(Subcommand)]
pub(crate) enum TopicCommand {
    /// Make each line of standard input this member's latest value in a topic
    ///
    /// A burst may skip lines; `collection append` keeps them all. The member leaves at the end
    /// of input, once the last line has had time to go out.
    #[command(after_help = "\
Examples:
  echo 21.5 | namecast pub room/temperature
  echo hello | namecast pub chat --private team
  namecast pub chat --key default --peer relay.example --timeout 10")]
    Pub(PubArgs),

    /// Print the updates of a topic or of one feed, in order per feed
    #[command(after_help = "\
Examples:
  namecast sub chat --listen 127.0.0.1:6367
  namecast sub room/temperature --count 1 --timeout 5 --json
  namecast sub chat --private team
  namecast sub FEED --floor 40")]
    Sub(SubArgs),
}

#[derive(Args)]
pub(crate) struct PubArgs {
    /// The topic, such as room/temperature
    #[arg(value_parser = parse::topic)]
    pub(crate) topic: String,
    /// Seal it for the members of this private collection: a name, a slice hash or an invite
    #[arg(long, value_name = "NAME")]
    pub(crate) private: Option<String>,
    /// Sign with this stored key instead of a fresh one, or with --private instead of `default`
    #[arg(long, value_name = "NAME")]
    pub(crate) key: Option<String>,
    /// Give up, with exit status 1, after waiting this many seconds for a link
    #[arg(long, value_name = "S", value_parser = parse::seconds)]
    pub(crate) timeout: Option<Duration>,
    #[command(flatten, next_help_heading = "Run a node of its own instead of using the daemon")]
    pub(crate) links: LinkArgs,
}

#[derive(Args)]
#[command(mut_arg("count", |arg| arg.help("Stop after this many updates")))]
pub(crate) struct SubArgs {
    /// A topic, or a feed's name, which starts with /
    #[arg(value_name = "TOPIC|FEED", value_parser = parse::subscribable)]
    pub(crate) source: Source<FeedName>,
    /// Hear the topic of this private collection: a name, a slice hash or an invite
    #[arg(long, value_name = "NAME")]
    pub(crate) private: Option<String>,
    /// Read it with this stored key instead of `default`
    #[arg(long, value_name = "NAME", requires = "private")]
    pub(crate) key: Option<String>,
    /// Print only versions above this one
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) floor: u64,
    #[command(flatten)]
    pub(crate) until: Until,
    #[command(flatten, next_help_heading = "Run a node of its own instead of using the daemon")]
    pub(crate) links: LinkArgs,
}
