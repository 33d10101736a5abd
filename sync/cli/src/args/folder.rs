//! The `folder` commands.

use std::path::PathBuf;
use std::time::Duration;

use clap::Subcommand;

use super::parse;

#[derive(Subcommand)]
#[cfg_attr(not(unix), allow(dead_code))]
pub(crate) enum FolderCommand {
    /// Write a folder's new and changed files to a collection, and remove those that have gone
    #[command(after_help = "\
Examples:
  namecast folder push ./photos photos --wait 60
  namecast folder push ./notes INVITE --watch")]
    Push {
        /// The folder
        dir: PathBuf,
        /// The collection's name, its slice hash or an invite; a name that nobody uses makes a
        /// public one
        name: String,
        /// Keep running, and push each change
        #[arg(long)]
        watch: bool,
        /// Also wait, for up to S seconds (30 if not given), until another replica has it all
        #[arg(long, value_name = "S", num_args = 0..=1, default_missing_value = "30", value_parser = parse::seconds, conflicts_with = "watch")]
        wait: Option<Duration>,
    },

    /// Write a collection's files into a folder, keeping both sides of each conflict
    #[command(after_help = "\
Examples:
  namecast folder pull photos ./copy
  namecast folder pull INVITE ./notes --watch --delete")]
    Pull {
        /// The collection's name, its slice hash or an invite
        name: String,
        /// The folder, which is made if need be
        dir: PathBuf,
        /// Keep running, and pull each change
        #[arg(long)]
        watch: bool,
        /// Delete the files that were removed from the collection, unless they were edited here
        #[arg(long)]
        delete: bool,
    },
}
