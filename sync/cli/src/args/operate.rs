//! The commands that look after a daemon.

use std::path::PathBuf;

use clap::Subcommand;
use namecast::Address;

#[derive(Subcommand)]
pub(crate) enum OperateCommand {
    /// Change whom the running daemon dials
    #[command(
        subcommand,
        after_help = "\
Examples:
  namecast peer add relay.example
  namecast peer ls"
    )]
    Peer(PeerCommand),

    /// Copy the running daemon's keys, collections and objects to a file
    #[command(after_help = "\
Examples:
  namecast backup relay.tar
  namecast backup - | gzip > relay.tar.gz")]
    Backup {
        /// Where to save it, or - for standard output. It holds the secret keys
        file: PathBuf,
    },

    /// Fill an empty home from a backup; needs no daemon
    #[command(after_help = "Example:\n  namecast restore relay.tar --home ./new")]
    Restore {
        /// What `backup` saved, or - for standard input
        file: PathBuf,
    },
}

#[derive(Subcommand)]
pub(crate) enum PeerCommand {
    /// Dial an address until the daemon stops
    Add {
        /// As for --peer
        address: Address,
    },
    /// Close the link to an address, and stop dialling it
    Rm {
        /// As `peer ls` shows it
        address: Address,
    },
    /// List the addresses that are dialled, and how each is doing
    Ls,
}
