//! Filling an empty home from a backup.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::{BackupError, archive};
use crate::home::{Home, KEY_FOLDER, create_private_folder};
use crate::storage::{OBJECT_FOLDER, STORE_FILE, StoreError, sequence_floor, sync_folder};

/// The start of the name of the folder, inside the home, where files wait to be checked.
const STAGING: &str = ".restoring-";

const FOLDERS: [&str; 2] = [KEY_FOLDER, OBJECT_FOLDER];

type Result<T> = std::result::Result<T, BackupError>;

impl Home {
    /// Fills the new or empty home at `path` from what [`Node::backup`](crate::Node::backup) wrote.
    /// A backup that is damaged or cut off leaves nothing behind. This blocks.
    ///
    /// A node in that home numbers its writes above the present Unix time in microseconds, and so
    /// above any that the original made after the backup. The two have the same keys, so they must
    /// not run together.
    pub fn restore(path: impl AsRef<Path>, backup: impl Read) -> Result<Self> {
        let home = path.as_ref();
        let is_new = !home.exists();
        create_private_folder(home).map_err(StoreError::at(home))?;
        check_empty(home)?;
        let filled = fill(home, backup);
        if filled.is_err() && is_new {
            _ = fs::remove_dir(home);
        }
        filled?;
        Ok(Self::open(home).map_err(crate::Error::from)?)
    }
}

/// Also clears away what a restore that was killed has left.
fn check_empty(home: &Path) -> Result<()> {
    for entry in fs::read_dir(home).map_err(StoreError::at(home))? {
        let entry = entry.map_err(StoreError::at(home))?;
        let (path, name) = (entry.path(), entry.file_name());
        // Merely opening a home makes the first, and a file system of its own has the second.
        let is_blank = name == KEY_FOLDER && path.read_dir().is_ok_and(|it| it.count() == 0);
        if name.to_string_lossy().starts_with(STAGING) {
            fs::remove_dir_all(&path).map_err(StoreError::at(&path))?;
        } else if !is_blank && name != "lost+found" {
            return Err(BackupError::NotEmpty { home: home.into(), found: name.into() });
        }
    }
    Ok(())
}

fn fill(home: &Path, backup: impl Read) -> Result<()> {
    let staging = tempfile::Builder::new().prefix(STAGING).tempdir_in(home);
    let staging = staging.map_err(StoreError::at(home))?;
    let folders = FOLDERS.map(|folder| staging.path().join(folder));
    folders.iter().try_for_each(|it| create_private_folder(it)).map_err(StoreError::at(home))?;
    let made = archive::unpack(backup, |name| create(staging.path(), name))?;
    folders.iter().try_for_each(|it| sync_folder(it)).map_err(StoreError::at(home))?;
    // A clock that is behind the backup's is wrong, as on a new machine that has yet to set it.
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().max(made);
    // The floor comes first, so that no crash leaves the keys without it.
    sequence_floor::write(home, now.as_micros() as u64)?;
    let install = |name: &str| fs::rename(staging.path().join(name), home.join(name));
    let installed = FOLDERS.into_iter().chain([STORE_FILE]).try_for_each(install);
    Ok(installed.and_then(|()| sync_folder(home)).map_err(StoreError::at(home))?)
}

/// Makes a file of the archive, unless a backup would have none of that name.
fn create(staging: &Path, name: &Path) -> Result<(File, PathBuf)> {
    let is_known = match name.components().collect::<Vec<_>>()[..] {
        [Component::Normal(file)] => file == STORE_FILE,
        [Component::Normal(folder), Component::Normal(_)] => FOLDERS.iter().any(|it| folder == *it),
        _ => false,
    };
    if !is_known {
        return Err(BackupError::Damaged);
    }
    let (path, mut options) = (staging.join(name), File::options());
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(&path) {
        Ok(file) => Ok((file, path)),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(BackupError::Damaged),
        Err(error) => Err(StoreError::at(&path)(error).into()),
    }
}
