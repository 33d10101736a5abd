//! The commands for requests and replies.

use clap::Subcommand;

#[derive(Subcommand)]
pub(crate) enum ServiceCommand {}
