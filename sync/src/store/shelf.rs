//! The objects that a node holds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use tempfile::TempPath;

use super::error::StoreError;
use crate::object::{ObjectId, SEGMENT, Tree};

const WHOLE: &str = "object";
const PARTIAL: &str = "part";
const PINNED: &str = "pin";
const UNNAMED: &str = "new";

/// Objects with their trees, in a folder or in memory.
///
/// An object stays while it is pinned or held. Pins last across restarts; holds are counted in
/// memory, so [`sweep`](Self::sweep) must wait until every stored collection has taken its own.
#[derive(Debug, Default)]
pub(crate) struct Shelf {
    folder: Option<PathBuf>,
    state: Mutex<State>,
    /// Held while a pin changes, so that undoing one change cannot undo another.
    pinning: Mutex<()>,
}

#[derive(Debug, Default)]
struct State {
    /// The whole objects. Without a folder, their files are here too.
    whole: BTreeMap<ObjectId, Bytes>,
    holds: BTreeMap<ObjectId, usize>,
    pins: BTreeSet<ObjectId>,
    /// What the next sweep looks at.
    loose: BTreeSet<ObjectId>,
}

/// An object and then its tree, open for reading.
pub(crate) trait Blob: Read + Seek + Send {}

impl<T: Read + Seek + Send> Blob for T {}

/// An object on its way onto the shelf.
#[derive(Debug)]
pub(crate) enum Incoming {
    File(File, PathBuf),
    /// A file that goes when this is dropped, as nobody could resume it.
    Unnamed(tempfile::NamedTempFile),
    Memory(Cursor<Vec<u8>>),
}

impl Shelf {
    pub(crate) fn open(folder: PathBuf) -> Result<Self, StoreError> {
        let state = State::scan(&folder).map_err(StoreError::at(&folder))?;
        Ok(Self { folder: Some(folder), state: Mutex::new(state), pinning: Mutex::default() })
    }

    /// Names the shelf in a failure of its files.
    pub(crate) fn error(&self, cause: io::Error) -> StoreError {
        let folder = self.folder.as_deref().unwrap_or(Path::new("memory"));
        cause.downcast().unwrap_or_else(StoreError::at(folder))
    }

    pub(crate) fn has(&self, id: ObjectId) -> bool {
        self.state().whole.contains_key(&id)
    }

    pub(crate) fn read(&self, id: ObjectId) -> io::Result<Box<dyn Blob>> {
        let bytes = self.state().whole.get(&id).cloned().ok_or(io::ErrorKind::NotFound)?;
        Ok(match self.path(id, WHOLE) {
            Some(path) => Box::new(File::open(path)?),
            None => Box::new(Cursor::new(bytes)),
        })
    }

    /// Starts an object whose hash is not known yet.
    pub(crate) fn begin(&self) -> io::Result<Incoming> {
        let Some(folder) = &self.folder else { return Ok(Incoming::Memory(Cursor::default())) };
        let file = tempfile::Builder::new().suffix(&format!(".{UNNAMED}")).tempfile_in(folder)?;
        Ok(Incoming::Unnamed(file))
    }

    /// Starts or resumes a copy of `id`, and says how many segments it already has.
    pub(crate) fn resume(&self, id: ObjectId) -> io::Result<(Incoming, u64)> {
        let Some(path) = self.path(id, PARTIAL) else { return Ok((self.begin()?, 0)) };
        resume(&path, id).map(|(file, segments)| (Incoming::File(file, path), segments))
    }

    /// Makes an object durable under the hash that it proves to have, and holds it once.
    pub(crate) fn finish(&self, incoming: Incoming) -> io::Result<ObjectId> {
        let (id, path, bytes) = match incoming {
            // Its file goes on any failure: after a failed sync, the next one may report success
            // for bytes that never reached the disk.
            Incoming::File(mut file, path) => {
                let path = TempPath::try_from_path(path)?;
                (seal(&mut file)?, Some(path), Bytes::new())
            }
            Incoming::Unnamed(mut file) => {
                (seal(file.as_file_mut())?, Some(file.into_temp_path()), Bytes::new())
            }
            Incoming::Memory(mut file) => (add_tree(&mut file)?, None, file.into_inner().into()),
        };
        self.hold(id);
        if let Some((from, to)) = path.zip(self.path(id, WHOLE)) {
            let moved = from.persist(to).map_err(io::Error::from).and_then(|()| self.sync_folder());
            moved.inspect_err(|_| self.release(id))?;
        }
        self.state().whole.insert(id, bytes);
        Ok(id)
    }

    /// Keeps `id`, whole or in part, until it has been released as many times.
    pub(crate) fn hold(&self, id: ObjectId) {
        *self.state().holds.entry(id).or_default() += 1;
    }

    pub(crate) fn release(&self, id: ObjectId) {
        let mut state = self.state();
        if let Some(holds @ 2..) = state.holds.get_mut(&id) {
            *holds -= 1;
        } else {
            state.holds.remove(&id);
            state.loose.insert(id);
        }
    }

    /// Keeps `id` across restarts, until it is unpinned.
    pub(crate) fn pin(&self, id: ObjectId) -> io::Result<()> {
        self.set_pinned(id, true)
    }

    pub(crate) fn unpin(&self, id: ObjectId) -> io::Result<()> {
        self.set_pinned(id, false)
    }

    /// Deletes the objects that are neither held nor pinned.
    pub(crate) fn sweep(&self) -> io::Result<()> {
        let loose = mem::take(&mut self.state().loose);
        for id in loose {
            // The forwarding thread takes this lock, and a large file is slow to free. While the
            // files are open, removing them only drops their names.
            let _open = [WHOLE, PARTIAL].map(|kind| self.path(id, kind).map(File::open));
            let mut state = self.state();
            if !state.holds.contains_key(&id) && !state.pins.contains(&id) {
                state.whole.remove(&id);
                self.remove_file(id, WHOLE).and(self.remove_file(id, PARTIAL))?;
            }
        }
        Ok(())
    }

    fn set_pinned(&self, id: ObjectId, pinned: bool) -> io::Result<()> {
        let _pinning = self.pinning.lock().unwrap_or_else(PoisonError::into_inner);
        self.write_pin(id, pinned)?;
        if let Err(cause) = self.sync_folder() {
            let was_pinned = self.state().pins.contains(&id);
            return Err(match self.write_pin(id, was_pinned).and_then(|()| self.sync_folder()) {
                Ok(()) => cause,
                Err(_) => io::Error::other(StoreError::OutcomeUnknown(self.error(cause).into())),
            });
        }
        let mut state = self.state();
        if pinned {
            state.pins.insert(id);
        } else {
            state.pins.remove(&id);
            state.loose.insert(id);
        }
        Ok(())
    }

    fn write_pin(&self, id: ObjectId, pinned: bool) -> io::Result<()> {
        if pinned {
            self.path(id, PINNED).map(File::create).transpose().map(drop)
        } else {
            self.remove_file(id, PINNED)
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn path(&self, id: ObjectId, kind: &str) -> Option<PathBuf> {
        let hash = blake3::Hash::from_bytes(id.hash);
        Some(self.folder.as_ref()?.join(format!("{hash}-{}.{kind}", id.len)))
    }

    fn remove_file(&self, id: ObjectId, kind: &str) -> io::Result<()> {
        match self.path(id, kind).map(fs::remove_file) {
            Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    fn sync_folder(&self) -> io::Result<()> {
        self.folder.as_deref().map_or(Ok(()), sync_folder)
    }
}

impl State {
    fn scan(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let mut state = Self::default();
        for file in fs::read_dir(folder)? {
            let path = file?.path();
            let kind = path.extension().unwrap_or_default();
            if kind == UNNAMED {
                fs::remove_file(&path)?;
            } else if let Some(id) = id_of(&path) {
                state.loose.insert(id);
                state.pins.extend((kind == PINNED).then_some(id));
                state.whole.extend((kind == WHOLE).then_some((id, Bytes::new())));
            }
        }
        Ok(state)
    }
}

impl Incoming {
    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::File(file, _) => file,
            Self::Unnamed(file) => file.as_file_mut(),
            Self::Memory(bytes) => bytes,
        }
    }
}

impl Write for Incoming {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

/// Opens a partial copy of `id` at the end of its last whole segment, and counts the segments.
pub(crate) fn resume(path: &Path, id: ObjectId) -> io::Result<(File, u64)> {
    let mut file =
        File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    let segments = file.metadata()?.len().min(id.len) / SEGMENT;
    file.set_len(segments * SEGMENT)?;
    file.seek(SeekFrom::End(0))?;
    Ok((file, segments))
}

/// Makes the names in a folder durable. Only Unix needs that, or can do it.
pub(super) fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

fn seal(file: &mut File) -> io::Result<ObjectId> {
    let id = add_tree(file)?;
    file.sync_data().map(|()| id)
}

fn add_tree(file: &mut (impl Read + Write + Seek)) -> io::Result<ObjectId> {
    let len = file.seek(SeekFrom::End(0))?;
    Ok(ObjectId { hash: Tree::new(len).append_to(file)?, len })
}

fn id_of(path: &Path) -> Option<ObjectId> {
    let (hash, len) = path.file_stem()?.to_str()?.split_once('-')?;
    Some(ObjectId { hash: blake3::Hash::from_hex(hash).ok()?.into(), len: len.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(shelf: &Shelf, bytes: &[u8]) -> ObjectId {
        let mut incoming = shelf.begin().unwrap();
        incoming.write_all(bytes).unwrap();
        shelf.finish(incoming).unwrap()
    }

    #[test]
    fn an_object_stays_while_it_is_held_or_pinned() {
        let folder = tempfile::tempdir().unwrap();
        for shelf in [Shelf::default(), Shelf::open(folder.path().into()).unwrap()] {
            let (twice, pinned) = (put(&shelf, b"twice"), put(&shelf, b"pinned"));
            shelf.hold(twice);
            shelf.pin(pinned).unwrap();
            [twice, pinned].into_iter().for_each(|id| shelf.release(id));
            shelf.sweep().unwrap();
            assert!(shelf.has(twice) && shelf.has(pinned));

            shelf.release(twice);
            shelf.unpin(pinned).unwrap();
            shelf.sweep().unwrap();
            assert!(!shelf.has(twice) && !shelf.has(pinned));
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn pins_and_partial_copies_outlast_a_restart() {
        let folder = tempfile::tempdir().unwrap();
        let shelf = Shelf::open(folder.path().into()).unwrap();
        let (pinned, forgotten) = (put(&shelf, b"pinned"), put(&shelf, b"forgotten"));
        shelf.pin(pinned).unwrap();
        let partial = ObjectId { hash: [1; 32], len: 9 * SEGMENT };
        shelf.resume(partial).unwrap().0.write_all(&[0; 2 * SEGMENT as usize + 9]).unwrap();

        let shelf = Shelf::open(folder.path().into()).unwrap();
        shelf.hold(partial);
        shelf.sweep().unwrap();
        assert!(shelf.has(pinned) && !shelf.has(forgotten) && !shelf.has(partial));
        assert_eq!(shelf.resume(partial).unwrap().1, 2);
    }
}
