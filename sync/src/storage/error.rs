//! Why the store cannot be opened or written.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What the user names to choose a store.
const PLACE: &str = if cfg!(target_family = "wasm") { "database" } else { "home" };

/// A failure of the files in which a node keeps its collections and objects.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// Another node has this home open.
    #[error("another daemon or node already uses {0}; stop it, or choose another home")]
    InUse(PathBuf),
    /// A later version of Namecast wrote the store.
    #[error(
        "the store {path} has format {format}, from a newer Namecast, and was left untouched; \
         upgrade, or choose another {PLACE}"
    )]
    Newer {
        /// The store's file.
        path: PathBuf,
        /// The format that it declares.
        format: u64,
    },
    /// The store fails its checks.
    #[error(
        "the store {path} is damaged ({reason}) and was left untouched; \
         restore a backup, or move it away to start empty and copy from other replicas"
    )]
    Damaged {
        /// The store's file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The system refused a read or a write.
    #[error("cannot use {path}: {cause}; {}", advice(cause))]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: Arc<io::Error>,
    },
    /// A change failed after it may have reached the disk, and so did the attempt to undo it.
    /// The running node goes on without the change, which may yet be there after a restart.
    #[error("the outcome is unknown, and the change may appear after a restart: {0}")]
    OutcomeUnknown(Box<StoreError>),
    /// The node has been shut down.
    #[error("the node has been shut down")]
    Closed,
}

impl StoreError {
    /// For `map_err`.
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause: Arc::new(cause) }
    }
}

impl crate::Error {
    /// A job that comes too late for the store fails as any call does after a shutdown.
    pub(crate) fn or_stopped(self) -> Self {
        if matches!(self, Self::Store(StoreError::Closed)) { Self::Stopped } else { self }
    }
}

pub(super) fn is_full_disk(cause: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge)
}

fn advice(cause: &io::Error) -> &'static str {
    if is_full_disk(cause) {
        "free some space and try again"
    } else if cfg!(target_family = "wasm") {
        "reload the page, and check that the browser lets it store data"
    } else {
        "check the path, its permissions and the disk"
    }
}
