//! `folder`.

use anyhow::Result;

use super::environment::Environment;
use crate::args::FolderCommand;

pub(super) async fn run(_: &Environment, command: FolderCommand) -> Result<()> {
    match command {}
}
