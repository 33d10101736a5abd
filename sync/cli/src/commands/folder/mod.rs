//! `folder`.

#[cfg(unix)]
mod unix;

#[cfg(unix)]
pub(super) use self::unix::run;

#[cfg(not(unix))]
pub(super) async fn run(
    _: &super::Environment,
    _: crate::args::FolderCommand,
) -> anyhow::Result<()> {
    anyhow::bail!("`folder` is not supported on this system; it needs Linux, macOS or another Unix")
}
