//! Saving an object to a file, so that a failure can be resumed and leaves no half file.

use std::fs::{self, File};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, chown};
use std::path::{Path, PathBuf};

use super::download::DownloadHandle;
use super::store::StoreHandle;
use crate::driver::blocking;
use crate::error::Error;
use crate::object::{ObjectId, ObjectRef};
use crate::storage::{StoreError, open_partial};

pub(super) async fn to_file(
    store: &StoreHandle,
    object: &ObjectRef,
    path: &Path,
    mut progress: impl FnMut(u64),
) -> Result<(), Error> {
    let key = store.object_key(object);
    // An opened object cannot be checked against its hash, so none of it counts as already there.
    let id = ObjectId { len: key.map_or(object.len, |_| 0), ..object.id() };
    let download = |first| store.download(object, first, key);
    let existing = tokio::fs::metadata(path).await.ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        let device = on_file(path, |path| File::options().write(true).open(path)).await?;
        return copy(download(0)?, device, path, &mut progress).await;
    }
    let path = &tokio::fs::canonicalize(path).await.unwrap_or_else(|_| path.into());
    let partial = partial_path(path, object);
    loop {
        if existing.is_some() {
            on_file(&partial, create_private).await?;
        }
        let (file, first) = on_file(&partial, move |path| open_partial(path, id)).await?;
        let copied = copy(download(first)?, file, &partial, &mut progress).await;
        if let Err(error) = copied {
            on_file(&partial, remove_if_empty).await?;
            return Err(error);
        }
        // Only what was there before is unchecked: a crash may have torn it.
        if first == 0 || on_file(&partial, hash_file).await? == id.hash {
            return Ok(on_file(path, move |path| replace(&partial, path)).await?);
        }
        on_file(&partial, |path| fs::remove_file(path)).await?;
    }
}

async fn copy(
    download: DownloadHandle,
    file: impl Write + Send + 'static,
    path: &Path,
    progress: impl FnMut(u64),
) -> Result<(), Error> {
    download.write_to(file, StoreError::at(path), progress).await
}

async fn on_file<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> Result<T, StoreError> {
    let path = path.to_owned();
    blocking(move || work(&path).map_err(StoreError::at(&path))).await
}

/// The hash is in the name, so that one object never resumes from another's bytes.
fn partial_path(path: &Path, object: &ObjectRef) -> PathBuf {
    let hash = blake3::Hash::from_bytes(object.hash).to_hex();
    path.with_added_extension(format!("{hash:.8}.part"))
}

/// The file that it is to replace may be private, so its bytes must be from the start.
fn create_private(path: &Path) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600);
    options.append(true).create(true).open(path).map(drop)
}

/// Moves `new` to `path`, with the owner and permissions of any file that is there.
fn replace(new: &Path, path: &Path) -> io::Result<()> {
    if let Ok(old) = fs::metadata(path) {
        // Only root may give a file away, and some file systems have no owners or modes.
        #[cfg(unix)]
        if let Err(error) = chown(new, None, Some(old.gid())).and(chown(new, Some(old.uid()), None))
        {
            tracing::info!("{} changes its owner: {error}", path.display());
        }
        if let Err(error) = fs::set_permissions(new, old.permissions()) {
            tracing::info!("{} changes its permissions: {error}", path.display());
        }
    }
    fs::rename(new, path)
}

fn remove_if_empty(path: &Path) -> io::Result<()> {
    if fs::metadata(path)?.len() == 0 { fs::remove_file(path) } else { Ok(()) }
}

fn hash_file(path: &Path) -> io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize())
}

impl DownloadHandle {
    async fn write_to<W: Write + Send + 'static>(
        mut self,
        mut writer: W,
        explain: impl Fn(io::Error) -> StoreError,
        mut progress: impl FnMut(u64),
    ) -> Result<(), Error> {
        progress(self.done);
        while let Some(segments) = self.next().await? {
            // A file system takes one long write in far less time than many short ones.
            let write = move || writer.write_all(&segments.concat()).map(|()| writer);
            writer = blocking(write).await.map_err(&explain)?;
            progress(self.done);
        }
        Ok(())
    }
}
