//! The `collection` commands.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use namecast::{Address, PublicKey};

use super::{Until, parse};

#[derive(Subcommand)]
pub(crate) enum CollectionCommand {
    /// Start keeping a replica
    #[command(
        after_help = "Examples:\n  namecast collection join notes\n  namecast collection join INVITE"
    )]
    Join(Target),

    /// Delete this replica, with any writes that no other replica has yet
    Leave(Target),

    /// Start a collection that is private or trimmable, or has an owner or a retention
    #[command(after_help = "\
Examples:
  namecast collection create team --owned
  namecast collection create secrets --private
  namecast collection create alarms --owned --trimmable
  namecast collection create presence --retention 60")]
    Create {
        /// The collection's name
        name: String,
        /// Let only this home's key, and those that it grants, write
        #[arg(long)]
        owned: bool,
        /// Like --owned, and seal its paths and values, so that only its members can read them
        #[arg(long)]
        private: bool,
        /// Like --owned, for a collection that another key owns
        #[arg(long, value_name = "KEY", conflicts_with = "owned")]
        owner: Option<PublicKey>,
        /// Let entries expire after this many seconds, unless their author rewrites them
        #[arg(long, value_name = "S", value_parser = parse::seconds)]
        retention: Option<Duration>,
        /// Let its owner, or without one anybody, remove the oldest lines of its logs
        #[arg(long, conflicts_with = "retention")]
        trimmable: bool,
    },

    /// Let a key write to a collection that this home owns
    Grant {
        #[command(flatten)]
        member: MemberArgs,
        /// In a private collection, let it read and not write
        #[arg(long)]
        read_only: bool,
    },

    /// Remove a member or an invite; its entries leave the collection
    ///
    /// An invite's KEY is the one that `invite` printed beside it.
    ///
    /// In a private collection it cannot read what is written afterwards, and every invite for
    /// readers or writers stops admitting new members.
    #[command(after_help = "Example:\n  namecast collection revoke team KEY --keep-entries")]
    Revoke {
        #[command(flatten)]
        member: MemberArgs,
        /// Keep those of its entries that this replica holds, and take no others
        #[arg(long)]
        keep_entries: bool,
        #[command(flatten)]
        wait: Wait,
    },

    /// List who may do what in a collection that has an owner
    Members(Target),

    /// Print one string that lets others join
    #[command(after_help = "Example:\n  namecast collection invite team --address relay.example")]
    Invite {
        #[command(flatten)]
        target: Target,
        /// Where the guest should dial; repeats [default: the daemon's peers and listeners]
        #[arg(long, value_name = "ADDRESS")]
        address: Vec<Address>,
        /// Let the guest of an owned or private collection read and not write
        #[arg(long)]
        read_only: bool,
        /// Let a relay keep and serve a private collection, with no key to read it
        #[arg(long, conflicts_with = "read_only")]
        blind: bool,
    },

    /// Show where two replicas differ; exit status 1 if they do
    #[command(after_help = "\
Examples:
  namecast collection diff notes /srv/other-home
  ssh relay namecast collection ls notes --json | namecast collection diff notes -")]
    Diff {
        #[command(flatten)]
        target: Target,
        /// Another daemon's home, a file saved from `collection ls --json`, or - to read that
        /// from standard input
        other: PathBuf,
    },

    /// Write one entry; it is durable when the command ends
    #[command(after_help = "Example:\n  namecast collection put notes today 'buy milk' --wait 5")]
    Put(WriteArgs),

    /// Add an entry to the end of this author's log at a path
    #[command(after_help = "\
Examples:
  namecast collection append notes chat hello
  tail -F app.log | namecast collection append logs app --lines")]
    #[command(mut_arg("value", |value| value.required_unless_present("lines")))]
    Append {
        #[command(flatten)]
        write: WriteArgs,
        /// Add each line of standard input, or of --file, as it arrives
        #[arg(long, conflicts_with = "value")]
        lines: bool,
    },

    /// Remove the oldest lines of a log, on every replica
    ///
    /// The collection has to be one that was created with --trimmable.
    #[command(after_help = "Example:\n  namecast collection trim logs app --keep 10000")]
    Trim {
        #[command(flatten)]
        at: PathArgs,
        /// How many of the newest lines stay
        #[arg(long, value_name = "N")]
        keep: usize,
    },

    /// Print the value at a path, from the merged view
    Get(PathArgs),

    /// Remove the value at a path
    Rm(PathArgs),

    /// List the live entries, or without NAME the collections that the daemon keeps
    Ls {
        /// The collection's name, its slice hash or an invite
        name: Option<String>,
        /// Leave out the values that were overwritten or removed
        #[arg(long, requires = "name")]
        merged: bool,
        /// Only the paths that start with this
        #[arg(long, value_name = "P", requires = "name")]
        prefix: Option<String>,
    },

    /// Print the live entries, then every change
    #[command(after_help = "\
Examples:
  namecast collection watch alarms --new
  namecast collection watch alarms --cursor alarms.cursor --once --json")]
    Watch(WatchArgs),

    /// Show the replica's root hash and size
    Root(Target),

    /// Print the merged view and the logs, large values too, as JSON Lines that `import` takes
    #[command(after_help = "Example:\n  namecast collection export notes > notes.jsonl")]
    Export(Target),

    /// Write every entry of a JSON Lines file, or none
    #[command(after_help = "\
Each line is an object such as {\"path\": \"circle/1\", \"value\": \"red\"},
or a line that `collection export` printed.

Example:
  namecast collection import notes notes.jsonl")]
    Import {
        #[command(flatten)]
        target: Target,
        /// The file, or - for standard input
        file: PathBuf,
    },
}

#[derive(Args)]
pub(crate) struct Target {
    /// The collection's name, its slice hash or an invite
    pub(crate) name: String,
}

#[derive(Args)]
pub(crate) struct MemberArgs {
    #[command(flatten)]
    pub(crate) target: Target,
    /// The member's public key, which `namecast key show` prints in its home
    pub(crate) key: PublicKey,
}

#[derive(Args)]
pub(crate) struct PathArgs {
    #[command(flatten)]
    pub(crate) target: Target,
    /// The entry's path
    pub(crate) path: String,
}

#[derive(Args)]
pub(crate) struct WriteArgs {
    #[command(flatten)]
    pub(crate) at: PathArgs,
    /// The value
    #[arg(allow_negative_numbers = true, required_unless_present = "file")]
    pub(crate) value: Option<OsString>,
    /// Take the value from this file instead, or with - from standard input
    #[arg(long, value_name = "FILE", conflicts_with = "value")]
    pub(crate) file: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) wait: Wait,
}

#[derive(Args)]
pub(crate) struct WatchArgs {
    #[command(flatten)]
    pub(crate) target: Target,
    /// Only the paths that start with this
    #[arg(long, value_name = "P")]
    pub(crate) prefix: Option<String>,
    /// Leave out what is there already, unless the --cursor file says where to go on
    #[arg(long)]
    pub(crate) new: bool,
    /// Go on from where this file says, if it exists, and keep it up to date
    #[arg(long, value_name = "FILE")]
    pub(crate) cursor: Option<PathBuf>,
    /// End once all that is there has been printed
    #[arg(long)]
    pub(crate) once: bool,
    /// Say when all that is there has been printed
    #[arg(long)]
    pub(crate) caught_up: bool,
    /// Start each line with the time of its entry, which --json always gives
    #[arg(long)]
    pub(crate) time: bool,
    #[command(flatten)]
    pub(crate) until: Until,
}

#[derive(Args)]
pub(crate) struct Wait {
    /// Also wait, for up to S seconds (30 if not given), until another replica has stored it
    #[arg(long, value_name = "S", num_args = 0..=1, default_missing_value = "30", value_parser = parse::seconds)]
    pub(crate) wait: Option<Duration>,
}
