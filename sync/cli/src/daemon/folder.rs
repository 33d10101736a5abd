//! Pushing and pulling folders.

use anyhow::Result;
use namecast::{Home, Node};
use serde::{Deserialize, Serialize};

use crate::control::Caller;

#[derive(Serialize, Deserialize)]
pub(crate) enum FolderRequest {}

pub(super) async fn perform(
    _: &Node,
    _: &Home,
    request: FolderRequest,
    _: &mut Caller,
) -> Result<()> {
    match request {}
}
