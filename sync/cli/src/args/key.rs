//! The `key` commands.

use std::path::PathBuf;

use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub(crate) enum KeyCommand {
    /// Make a key, and print its public half
    New {
        /// What to call it
        #[arg(default_value = "default")]
        name: String,
    },
    /// List this home's keys
    Ls,
    /// Print a key's public half
    Show {
        /// The key; `default` is the one that signs this home's collection entries
        #[arg(default_value = "default")]
        name: String,
    },
    /// Print a key, sealed with a passphrase, for `key import` in another home
    #[command(after_help = "Example:\n  namecast key export > identity.txt")]
    Export {
        /// The key
        #[arg(default_value = "default")]
        name: String,
        #[command(flatten)]
        passphrase: PassphraseArgs,
    },
    /// Store a key that `key export` printed, and print its public half
    #[command(after_help = "Example:\n  namecast key import identity.txt")]
    Import {
        /// The file, or - for standard input
        file: PathBuf,
        /// What to call it; `default` signs this home's entries once its daemon starts again
        #[arg(default_value = "default")]
        name: String,
        /// If another key has that name, rename that one
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        passphrase: PassphraseArgs,
    },
}

#[derive(Args)]
pub(crate) struct PassphraseArgs {
    /// Take the passphrase from this file's first line, or with - from standard input
    /// [default: $NAMECAST_PASSPHRASE, or ask on the terminal]
    #[arg(long, value_name = "FILE")]
    pub(crate) passphrase_file: Option<PathBuf>,
}
