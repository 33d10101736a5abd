//! The commands for requests and replies.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use namecast::PublicKey;

use super::topic::OWN_NODE;
use super::{LinkArgs, parse};

#[derive(Subcommand)]
pub(crate) enum ServiceCommand {
    /// Answer signed requests with the output of a command
    ///
    /// The command gets the request on standard input, never through a shell, and the caller's
    /// key in NAMECAST_CALLER. If it exits with another status than 0, the call fails with the
    /// start of its standard error.
    #[command(after_help = "\
Examples:
  namecast serve shout -- tr a-z A-Z
  namecast serve pump/control --allow KEY -- ./pump.sh")]
    Serve(ServeArgs),

    /// Send a signed request to the nearest server, and print its reply
    #[command(after_help = "\
Examples:
  namecast call shout hello
  namecast call pump/control on --from KEY --timeout 30
  namecast call thumbnail --file photo.jpg > small.jpg")]
    Call(CallArgs),
}

#[derive(Args)]
pub(crate) struct ServeArgs {
    /// The service, such as pump/control
    pub(crate) name: String,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    pub(crate) command: Vec<OsString>,
    /// Take requests only from this key; repeats [default: from anyone]
    #[arg(long, value_name = "KEY")]
    pub(crate) allow: Vec<PublicKey>,
    /// Run the command for at most this many requests at once
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub(crate) jobs: u16,
    /// Sign the replies with this stored key
    #[arg(long, value_name = "NAME", default_value = "default")]
    pub(crate) key: String,
    #[command(flatten, next_help_heading = OWN_NODE)]
    pub(crate) links: LinkArgs,
}

#[derive(Args)]
pub(crate) struct CallArgs {
    /// The service
    pub(crate) name: String,
    /// The request [default: empty]
    #[arg(allow_negative_numbers = true)]
    pub(crate) value: Option<OsString>,
    /// Send this file as the request; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "value")]
    pub(crate) file: Option<PathBuf>,
    /// Trust only a server with this key; repeats [default: any]
    #[arg(long, value_name = "KEY")]
    pub(crate) from: Vec<PublicKey>,
    /// Give up after this many seconds, with exit status 1
    #[arg(long, value_name = "S", default_value = "10", value_parser = parse::seconds)]
    pub(crate) timeout: Duration,
    /// Sign the request with this stored key
    #[arg(long, value_name = "NAME", default_value = "default")]
    pub(crate) key: String,
    #[command(flatten, next_help_heading = OWN_NODE)]
    pub(crate) links: LinkArgs,
}
