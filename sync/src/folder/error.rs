//! Why a transfer stops, or leaves one path out.

use std::io;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::collection::CollectionError;

/// Why a push or a pull cannot go on. What it has carried so far stays.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FolderError {
    /// The file system refused the folder itself, or its index in the home.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The folder holds the home, or lies among the home's own files.
    #[error(
        "{} overlaps the home {}, which holds secret keys; choose another folder or another home",
        folder.display(),
        home.display()
    )]
    OverlapsHome {
        /// The folder.
        folder: PathBuf,
        /// The home.
        home: PathBuf,
    },
    /// No node has kept its store in this home.
    #[error("{} has no store; give the home that the node was started with", .0.display())]
    NoStore(PathBuf),
    /// The path of a watched folder now leads elsewhere.
    #[error("{} was moved, removed or replaced; start again to use what is there now", .0.display())]
    Replaced(PathBuf),
    /// An empty folder stands where one with files was, as when a disk is not mounted.
    #[error(
        "{} is empty, and is not the folder that was there before, so nothing was removed from \
         the collection; mount its disk, pull it again, or put a file in it",
        .0.display()
    )]
    Emptied(PathBuf),
    /// The replica has stopped fetching, so a pull has only some of the files.
    #[error("this node's replica is at its quota, so files are missing; raise the quota")]
    Full,
    /// The collection was forgotten, or its node shut down.
    #[error("the node has left the collection")]
    Left,
    /// The node or the collection refused.
    #[error(transparent)]
    Node(#[from] Error),
}

/// Why the work on one path failed.
#[derive(Debug)]
pub(super) enum Failure {
    /// The path is left out for this reason, and the rest go on.
    Skip(String),
    Fatal(FolderError),
}

pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> FolderError {
    move |cause| FolderError::Io { path: path.into(), cause }
}

impl From<CollectionError> for FolderError {
    fn from(error: CollectionError) -> Self {
        Self::Node(error.into())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Skip(error.to_string())
    }
}

impl From<&str> for Failure {
    fn from(reason: &str) -> Self {
        Self::Skip(reason.to_owned())
    }
}

impl From<FolderError> for Failure {
    fn from(error: FolderError) -> Self {
        Self::Fatal(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(cause) => cause.into(),
            Error::Download(cause) => Self::Skip(cause.to_string()),
            error => Self::Fatal(error.into()),
        }
    }
}
