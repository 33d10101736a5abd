//! The command line. These doc comments are what `--help` prints.

mod collection;
mod folder;
mod key;
mod operate;
mod parse;
pub(crate) mod service;
pub(crate) mod topic;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use namecast::{Address, Name, ObjectRef};

pub(crate) use self::collection::{
    CollectionCommand, MemberArgs, PathArgs, Target, Wait, WatchArgs, WriteArgs,
};
pub(crate) use self::folder::FolderCommand;
pub(crate) use self::key::{KeyCommand, PassphraseArgs};
pub(crate) use self::operate::{OperateCommand, PeerCommand};
pub(crate) use self::parse::{PingTarget, Source};
use self::service::ServiceCommand;
use self::topic::TopicCommand;

/// Share live state and reliable collections by name, with no server.
#[derive(Parser)]
#[command(
    name = "namecast",
    version,
    after_help = "\
Examples:
  namecast daemon &                 start this home's daemon
  namecast sub chat                 print what the members of a topic say
  echo hello | namecast pub chat    say something
  namecast why /nc/missing          find out why a name goes unanswered

Exit status: 0 done, 1 failed or timed out, 2 wrong usage."
)]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) global: Global,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The folder of the keys, the store and the daemon's sockets
    #[arg(long, global = true, env = "NAMECAST_HOME", value_name = "DIR")]
    pub(crate) home: Option<PathBuf>,
    /// The name prefix under which everything lives [default: the daemon's, or /nc]
    #[arg(long, global = true, value_name = "PREFIX")]
    pub(crate) root: Option<Name>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Log every drop, refusal and change of state to standard error; repeat for more still
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub(crate) verbose: u8,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run the forwarder, router and collection store
    #[command(after_help = "\
Examples:
  namecast daemon                             serve this machine only
  namecast daemon --listen 0.0.0.0:6367       be a relay
  namecast daemon --leaf --peer relay.example
  namecast daemon --config /etc/namecast.toml")]
    Daemon(DaemonArgs),

    /// Show the daemon's health at a glance
    #[command(after_help = "Example:\n  namecast status --json")]
    Status,

    /// List the daemon's faces: its links and its clients
    #[command(after_help = "Example:\n  namecast faces")]
    Faces,

    /// List the daemon's routes
    #[command(after_help = "Example:\n  namecast routes")]
    Routes,

    #[command(flatten)]
    Operate(OperateCommand),

    /// Show the namespace as a tree: feeds, collections, cached and pending names
    #[command(after_help = "\
Examples:
  namecast ls          everything
  namecast ls /ndn     names under a prefix
  namecast ls board    collections whose name starts with board")]
    Ls {
        /// A name prefix, or without a leading / the start of a collection's name
        #[arg(default_value = "/")]
        prefix: Source,
    },

    /// Show live packet rates by prefix
    #[command(after_help = "\
Examples:
  namecast top                     a live view; q leaves it
  namecast top --json --count 1    the rates of one second")]
    Top {
        /// Count only packets under this prefix
        #[arg(default_value = "/")]
        prefix: Name,
        /// Stop after this many seconds' samples
        #[arg(long, value_name = "N")]
        count: Option<u64>,
    },

    /// Print decoded packets as they pass
    #[command(after_help = "Example:\n  namecast dump /nc --count 20")]
    Dump {
        /// Print only packets under this prefix
        #[arg(default_value = "/")]
        prefix: Name,
        #[command(flatten)]
        until: Until,
    },

    /// Measure round trips to a daemon, a feed or an ndnping server
    #[command(after_help = "\
Examples:
  namecast ping KEY          a daemon, by the key that its `namecast status` shows
  namecast ping /ndn/site    asks for /ndn/site/ping/<number>")]
    Ping(PingArgs),

    /// Explain where an Interest goes and why it fails
    #[command(after_help = "\
Examples:
  namecast why /weather/today
  namecast why room/temperature      each member of a topic
  namecast why FEED/32=after/v=90    a feed, above the floor 90")]
    Why {
        /// The name to ask for, fresh, or without a leading / a topic
        #[arg(value_name = "NAME|TOPIC", value_parser = parse::name_or_topic)]
        name: Source,
        /// How long to wait for an answer
        #[arg(long, value_name = "S", default_value = "2", value_parser = parse::seconds)]
        timeout: Duration,
    },

    /// Parse a name, and print its spellings; needs no daemon
    #[command(after_help = "Example:\n  namecast name /weather/v=5")]
    Name {
        /// The name
        uri: Name,
    },

    /// Send one Interest, and print the content of its answer
    #[command(after_help = "\
Examples:
  namecast peek /weather/today --fresh
  namecast peek FEED                     a feed's newest value
  namecast peek room/temperature         that of each member of a topic")]
    Peek(PeekArgs),

    #[command(flatten)]
    Topic(TopicCommand),

    #[command(flatten)]
    Service(ServiceCommand),

    /// Keep, write and read reliable collections
    #[command(
        subcommand,
        after_help = "\
Examples:
  namecast collection put notes today 'buy milk'
  namecast collection ls notes"
    )]
    Collection(CollectionCommand),

    /// Carry a tree of files through a collection
    #[command(
        subcommand,
        after_help = "\
Examples:
  namecast folder push ./photos photos --watch
  namecast folder pull photos ./copy"
    )]
    Folder(FolderCommand),

    /// Store a file as an object, and print its name
    #[command(after_help = "Example:\n  namecast put photo.jpg")]
    Put {
        /// The file, or - for standard input
        file: PathBuf,
    },

    /// Fetch an object; run it again to resume
    #[command(after_help = "Example:\n  namecast get NAME -o photo.jpg")]
    Get {
        /// The name that `put` printed
        #[arg(value_parser = parse::object)]
        name: ObjectRef,
        /// Where to save it
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },

    /// Stop storing an object that `put` stored
    #[command(after_help = "Example:\n  namecast rm NAME")]
    Rm {
        /// The name that `put` printed
        #[arg(value_parser = parse::object)]
        name: ObjectRef,
    },

    /// Manage author keys; needs no daemon
    #[command(
        subcommand,
        after_help = "\
Examples:
  namecast key new alice
  namecast pub chat --key alice"
    )]
    Key(KeyCommand),

    /// Simulate a topic with a publisher on every node of a Mini-NDN topology
    #[command(after_help = "Example:\n  namecast sim testbed.conf --loss 0.01 --json")]
    Sim(SimArgs),

    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(namecast completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// How a node reaches others.
#[derive(Args, Clone, Default)]
pub(crate) struct LinkArgs {
    /// Accept links here: [quic://]HOST[:PORT], ws://, tcp://, udp:// or unix:///PATH; repeats
    #[arg(long, value_name = "ADDRESS")]
    pub(crate) listen: Vec<Address>,
    /// Dial this address, again and again until it is up; repeats
    #[arg(long, value_name = "ADDRESS")]
    pub(crate) peer: Vec<Address>,
    /// Find other nodes on the local network
    #[arg(long)]
    pub(crate) lan: bool,
    /// Link directly to other nodes through NATs, and outlive the relay; they see your IP address
    #[arg(long)]
    pub(crate) direct: bool,
}

impl LinkArgs {
    /// Whether none is given, so that a command's node uses the daemon.
    pub(crate) fn is_empty(&self) -> bool {
        self.listen.is_empty() && self.peer.is_empty() && !self.lan
    }
}

/// When a command that prints a stream ends.
#[derive(Args, Clone, Copy)]
pub(crate) struct Until {
    /// Stop after this many
    #[arg(long, value_name = "N")]
    pub(crate) count: Option<u64>,
    /// Give up after this many seconds, with exit status 1
    #[arg(long, value_name = "S", value_parser = parse::seconds)]
    pub(crate) timeout: Option<Duration>,
}

#[derive(Args, Clone, Default)]
pub(crate) struct DaemonArgs {
    #[command(flatten)]
    pub(crate) links: LinkArgs,
    /// Hold no routing table, and carry nobody else's traffic
    #[arg(long)]
    pub(crate) leaf: bool,
    /// The most packets in the content store [default: 65536]
    #[arg(long, value_name = "N")]
    pub(crate) cs_packets: Option<usize>,
    /// Store every collection under this prefix that peers write to; repeats
    #[arg(long, value_name = "PREFIX")]
    pub(crate) keep: Vec<String>,
    /// Serve this folder to browsers, on each ws:// port
    #[arg(long, value_name = "DIR")]
    pub(crate) web: Option<PathBuf>,
    /// Let pages from this origin connect, such as `https://example.org`, or * for any; repeats
    #[arg(long, value_name = "ORIGIN")]
    pub(crate) allow_origin: Vec<String>,
    /// Serve /metrics for Prometheus, and /healthz, over HTTP on this HOST:PORT
    #[arg(long, value_name = "ADDRESS")]
    pub(crate) metrics: Option<String>,
    /// Read settings from this TOML file, again at SIGHUP; flags add to its lists and replace its values
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct PingArgs {
    /// A daemon's key, a feed, or the prefix of an ndnping server
    pub(crate) name: PingTarget,
    /// How many Interests to send
    #[arg(short, long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) count: u32,
    /// The pause between them
    #[arg(short, long, value_name = "S", default_value = "0.5", value_parser = parse::seconds)]
    pub(crate) interval: Duration,
    /// How long to wait for each answer
    #[arg(long, value_name = "S", default_value = "2", value_parser = parse::seconds)]
    pub(crate) timeout: Duration,
}

#[derive(Args)]
pub(crate) struct PeekArgs {
    /// The name to ask for, or without a leading / a topic
    #[arg(value_name = "NAME|TOPIC", value_parser = parse::name_or_topic)]
    pub(crate) name: Source,
    /// Take no Data with a longer name
    #[arg(long)]
    pub(crate) exact: bool,
    /// Take no stale Data from a cache
    #[arg(long)]
    pub(crate) fresh: bool,
    /// How long to wait for the answer
    #[arg(long, value_name = "S", default_value = "4", value_parser = parse::seconds)]
    pub(crate) timeout: Duration,
}

#[derive(Args)]
pub(crate) struct SimArgs {
    /// A Mini-NDN topology file
    pub(crate) file: PathBuf,
    /// One seed gives one result
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub(crate) seed: u64,
    /// How long to publish for, in virtual time
    #[arg(long, value_name = "S", default_value = "10", value_parser = parse::seconds)]
    pub(crate) seconds: Duration,
    /// The share of packets that each link loses, from 0 to 1
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = parse::share)]
    pub(crate) loss: f64,
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_is_consistent_and_has_an_example() {
        Cli::command().debug_assert();
        for command in Cli::command().get_subcommands() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.contains(&format!("namecast {}", command.get_name())), "{command}");
        }
    }
}
