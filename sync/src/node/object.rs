//! Putting and getting objects.

use std::collections::VecDeque;
use std::fmt::{self, Debug, Formatter};
use std::fs::{self, File};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, chown};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use tokio::io::AsyncRead;

use super::blocking::blocking;
use super::handle::Node;
use super::library::{Held, Library, Transfer};
use crate::error::Error;
use crate::object::ObjectRef;
use crate::store::{self, StoreError};

/// An object that stays on its node while this lives, or while an entry refers to it.
pub struct HeldObject {
    object: ObjectRef,
    _held: Held,
}

/// The bytes of an entry, in pieces. Dropping it ends their download.
pub struct ValueReader {
    arrived: VecDeque<Bytes>,
    transfer: Option<Transfer>,
}

impl Node {
    /// Stores all that `reader` gives as an object, and serves it until it is
    /// [removed](Self::remove_object). With a home it is durable on return.
    pub async fn put_object(&self, reader: impl AsyncRead + Unpin) -> Result<ObjectRef, Error> {
        let held = self.library().add(reader).await?;
        let id = held.id();
        self.library().on_shelf(move |shelf| shelf.pin(id)).await?;
        Ok(id.at(self.key()))
    }

    /// Stores all that `reader` gives as an object, for an entry to refer to with
    /// [`Value::Object`](crate::collection::Value::Object). Keep the result until that is written.
    pub async fn hold_object(&self, reader: impl AsyncRead + Unpin) -> Result<HeldObject, Error> {
        let held = self.library().add(reader).await?;
        Ok(HeldObject { object: held.id().at(self.key()), _held: held })
    }

    /// Undoes [`put_object`](Self::put_object). The object stays while an entry refers to it.
    pub async fn remove_object(&self, object: &ObjectRef) -> Result<(), Error> {
        let id = object.id();
        self.library().on_shelf(move |shelf| shelf.unpin(id)).await?;
        self.library().tidy();
        Ok(())
    }

    /// Fetches an object into memory. For one of any size, use [`save_object`](Self::save_object).
    pub async fn get_object(&self, object: &ObjectRef) -> Result<Bytes, Error> {
        self.library().transfer(object, 0, Vec::new)?.collect().await
    }

    /// Fetches an object into the file at `path`, telling `progress` how many bytes it has.
    ///
    /// The file appears only once it is whole. Until then the bytes go to one beside it whose name
    /// ends in `.part`, from which the same call resumes after a failure, a cancellation or a
    /// crash. A file that is replaced keeps its permissions, and a symbolic link to it stays one.
    /// A pipe or device is written directly.
    pub async fn save_object(
        &self,
        object: &ObjectRef,
        path: impl AsRef<Path>,
        mut progress: impl FnMut(u64),
    ) -> Result<(), Error> {
        let (id, path) = (object.id(), path.as_ref());
        let transfer = |first| self.library().transfer(object, first, Vec::new);
        let existing = tokio::fs::metadata(path).await.ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            let device = on_file(path, |path| File::options().write(true).open(path)).await?;
            return copy(transfer(0)?, device, path, &mut progress).await;
        }
        let path = &tokio::fs::canonicalize(path).await.unwrap_or_else(|_| path.into());
        let partial = partial_path(path, object);
        loop {
            if existing.is_some() {
                on_file(&partial, create_private).await?;
            }
            let (file, first) = on_file(&partial, move |path| store::resume(path, id)).await?;
            let copied = copy(transfer(first)?, file, &partial, &mut progress).await;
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

    pub(super) fn library(&self) -> &Library {
        &self.shared.storage.library
    }
}

impl HeldObject {
    /// What an entry refers to it by.
    pub fn reference(&self) -> ObjectRef {
        self.object
    }
}

impl Debug for HeldObject {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HeldObject").field(&self.object).finish()
    }
}

impl ValueReader {
    pub(super) fn new(inline: Option<Bytes>, transfer: Option<Transfer>) -> Self {
        Self { arrived: inline.into_iter().collect(), transfer }
    }

    /// The next verified piece, or `None` after the last. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        if self.arrived.is_empty()
            && let Some(transfer) = &mut self.transfer
        {
            self.arrived.extend(transfer.next().await?.unwrap_or_default());
        }
        Ok(self.arrived.pop_front())
    }
}

impl Debug for ValueReader {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("ValueReader").finish_non_exhaustive()
    }
}

async fn copy(
    transfer: Transfer,
    file: impl Write + Send + 'static,
    path: &Path,
    progress: impl FnMut(u64),
) -> Result<(), Error> {
    transfer.write_to(file, StoreError::at(path), progress).await.map(drop)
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
