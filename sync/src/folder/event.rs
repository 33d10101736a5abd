//! What a transfer reports.

use serde::{Deserialize, Serialize};

/// Something that a push or a pull has done. A path is relative, and a folder's ends with `/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// A file, link or folder was written: to the collection by a push, and to disk by a pull.
    #[non_exhaustive]
    Changed {
        /// Where.
        path: String,
        /// Its size.
        bytes: u64,
    },
    /// One was removed.
    #[non_exhaustive]
    Removed {
        /// Where.
        path: String,
    },
    /// A path has two versions, and neither replaces the other.
    #[non_exhaustive]
    Conflict {
        /// Where.
        path: String,
        /// Where a pull has put the one that did not get the name.
        copy: Option<String>,
    },
    /// A path was left out.
    #[non_exhaustive]
    Skipped {
        /// Where. What is not UTF-8 in it is escaped.
        path: String,
        /// Why.
        reason: String,
    },
    /// All that could be carried has been. A watch says so again after each change.
    Done(Summary),
}

/// Counts since the last [`Done`](Event::Done). Links count as files, and folders do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The files in all: in the folder for a push, and in the collection for a pull.
    pub files: u64,
    /// The files that were written.
    pub changed: u64,
    /// Their size.
    pub bytes: u64,
    /// The files that were removed.
    pub removed: u64,
    /// The files that a pull would have removed if it were let [delete](super::Options::delete).
    pub undeleted: u64,
    /// The conflicts that were found.
    pub conflicts: u64,
    /// The paths that are left out, whenever they were reported.
    pub skipped: u64,
}

/// How far the present step has come, in bytes. A pull fetches large files, and then writes them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is done.
    pub done: u64,
    /// What there is to do, in all.
    pub total: u64,
}

impl Summary {
    pub(super) fn count(&mut self, event: &Event) {
        match event {
            Event::Changed { path, bytes } if !path.ends_with('/') => {
                self.changed += 1;
                self.bytes += bytes;
            }
            Event::Removed { path } if !path.ends_with('/') => self.removed += 1,
            Event::Conflict { .. } => self.conflicts += 1,
            _ => {}
        }
    }
}
