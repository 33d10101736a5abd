//! The `folder` commands.

use clap::Subcommand;

#[derive(Subcommand)]
pub(crate) enum FolderCommand {}
