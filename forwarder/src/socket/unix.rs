//! A listening Unix socket and its file.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tokio::net::{UnixListener, UnixStream};

/// A listener that removes its file when dropped.
#[derive(Debug)]
pub(super) struct SocketFile {
    pub(super) listener: UnixListener,
    path: PathBuf,
}

impl SocketFile {
    /// Listens at `path`, replacing a socket that a killed process left, but nothing else.
    pub(super) async fn bind(path: &Path) -> io::Result<Self> {
        if is_abandoned(path).await {
            fs::remove_file(path)?;
        }
        Ok(Self { listener: UnixListener::bind(path)?, path: path.into() })
    }
}

async fn is_abandoned(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket())
        && UnixStream::connect(path)
            .await
            .is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        // If this fails, the next listener finds the file abandoned.
        let _ = fs::remove_file(&self.path);
    }
}
