//! Pushing and pulling folders.

#[cfg(unix)]
mod message;
#[cfg(unix)]
mod unix;

#[cfg(unix)]
pub(crate) use self::message::{Direction, FolderRequest, Place, Update};
#[cfg(unix)]
pub(super) use self::unix::perform;

/// No command sends one on this system.
#[cfg(not(unix))]
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) enum FolderRequest {}

#[cfg(not(unix))]
pub(super) async fn perform(
    _: &namecast::Node,
    _: &namecast::Home,
    request: FolderRequest,
    _: &mut crate::control::Caller,
) -> anyhow::Result<()> {
    match request {}
}
