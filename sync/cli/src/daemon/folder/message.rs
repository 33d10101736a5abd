//! What a `folder` command and the daemon tell each other.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use namecast::folder::Event;
use serde::{Deserialize, Serialize};

/// An [`Update`] each answers it, until the work is done or the command hangs up.
#[derive(Serialize, Deserialize)]
pub(crate) struct FolderRequest {
    pub(crate) place: Place,
    /// The collection's name, its slice hash or an invite.
    pub(crate) name: String,
    pub(crate) watch: bool,
    pub(crate) direction: Direction,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Direction {
    Push { wait: Option<Duration> },
    Pull { delete: bool },
}

/// A folder as a command sees it. A daemon in a container or a sandbox may see another there.
#[derive(Serialize, Deserialize)]
pub(crate) struct Place {
    /// Not a `PathBuf`, which JSON can hold only if it is UTF-8.
    path: OsString,
    /// How many steps up the nearest folder that exists is.
    steps: usize,
    /// That folder's device and inode.
    identity: (u64, u64),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Update {
    /// Nobody used the name, so it is a new public collection's.
    Created {
        name: String,
    },
    /// A pull goes on with what this daemon holds.
    Unanswered,
    Progress {
        done: u64,
        total: u64,
    },
    Events(Vec<Event>),
    Replicated,
}

impl Place {
    pub(crate) fn of(dir: &Path) -> Result<Self> {
        let unusable = || format!("cannot use {}", dir.display());
        let path = std::path::absolute(dir).with_context(unusable)?;
        let is_there = |(_, found): &(_, std::io::Result<_>)| {
            !found.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound)
        };
        let nearest = path.ancestors().map(fs::metadata).enumerate().find(is_there);
        let (steps, found) = nearest.with_context(unusable)?;
        let found = found.with_context(unusable)?;
        ensure!(found.is_dir(), "{} is not a folder", dir.display());
        Ok(Self { path: path.into(), steps, identity: (found.dev(), found.ino()) })
    }

    /// Its path, if that leads this process to the same folder.
    pub(super) fn check(self) -> Result<PathBuf> {
        let path = PathBuf::from(self.path);
        let nearest = path.ancestors().nth(self.steps).unwrap_or(&path);
        let unseen = || {
            format!(
                "the daemon does not see {} as this command does; run both as one user, and in \
                 one container or sandbox",
                nearest.display()
            )
        };
        let found = fs::metadata(nearest).with_context(unseen)?;
        ensure!((found.dev(), found.ino()) == self.identity, unseen());
        Ok(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_folder_at_the_same_path_is_refused() {
        let scratch = tempfile::tempdir().unwrap();
        let [dir, moved] = ["dir", "moved"].map(|name| scratch.path().join(name));
        fs::create_dir(&dir).unwrap();
        let [new, same, other] = [&dir.join("a/b"), &dir, &dir].map(|it| Place::of(it).unwrap());
        assert_eq!((new.check().unwrap(), same.check().unwrap()), (dir.join("a/b"), dir.clone()));

        fs::rename(&dir, moved).unwrap();
        fs::create_dir(&dir).unwrap();
        assert!(other.check().unwrap_err().to_string().contains("does not see"));
    }
}
