//! Why a backup or a restore failed.

use std::io;
use std::path::PathBuf;

use crate::error::Error;
use crate::storage::StoreError;

/// Why a backup cannot be made or restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BackupError {
    /// The node keeps everything in memory.
    #[error("this node has no home to back up")]
    NoHome,
    /// The backup's destination failed.
    #[error("cannot write the backup: {0}")]
    Write(io::Error),
    /// The backup's source failed.
    #[error("cannot read the backup: {0}")]
    Read(io::Error),
    /// The home to restore into has something in it.
    #[error(
        "{} is not empty: it holds {}; restore into a new folder, or move this one away",
        home.display(),
        found.display()
    )]
    NotEmpty {
        /// The home.
        home: PathBuf,
        /// One of the things in it.
        found: PathBuf,
    },
    /// The input does not begin as a backup does.
    #[error("this is not a Namecast backup; if it is compressed, unpack it first")]
    NotABackup,
    /// A later version of Namecast wrote the backup.
    #[error("the backup has format {0}, from a newer Namecast; upgrade to restore it")]
    Newer(u64),
    /// The backup ends too soon.
    #[error("the backup is cut off, and nothing was restored; copy it again")]
    CutOff,
    /// The backup is not as it was written.
    #[error("the backup is damaged, and nothing was restored; use another copy")]
    Damaged,
    /// The node has stopped, or a file of the home cannot be used.
    #[error(transparent)]
    Node(#[from] Error),
}

impl From<StoreError> for BackupError {
    fn from(error: StoreError) -> Self {
        Self::Node(Error::from(error).or_stopped())
    }
}
