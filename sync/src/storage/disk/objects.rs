//! A home's objects, one file each.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::sync_folder;
use crate::object::{ObjectId, SEGMENT};
use crate::storage::{Inventory, Result, StoreError, Upload, append_tree};

const WHOLE: &str = "object";
const PARTIAL: &str = "part";
const PINNED: &str = "pin";
const UNNAMED: &str = "new";

#[derive(Clone)]
pub(super) struct ObjectFolder(PathBuf);

struct FileUpload {
    folder: ObjectFolder,
    file: File,
    path: PathBuf,
    /// Deletes the file, if nobody could resume it.
    temporary: Option<TempPath>,
}

impl ObjectFolder {
    pub(super) fn open(path: PathBuf) -> Result<Self> {
        let folder = Self(path);
        folder.attempt(|| {
            fs::create_dir_all(&folder.0)?;
            let unnamed = |path: &&PathBuf| path.extension().is_some_and(|kind| kind == UNNAMED);
            folder.files()?.iter().filter(unnamed).try_for_each(fs::remove_file)
        })?;
        Ok(folder)
    }

    pub(super) fn scan(&self) -> Result<Inventory> {
        let files = self.attempt(|| self.files())?;
        let of_kind = |kind: &str| {
            let files = files.iter().filter(|path| path.extension().is_some_and(|it| it == kind));
            files.filter_map(|path| id_of(path)).collect()
        };
        let [whole, partial, pinned] = [WHOLE, PARTIAL, PINNED].map(of_kind);
        Ok(Inventory { whole, partial, pinned, ..Inventory::default() })
    }

    /// The files of the whole objects, and of their pins.
    pub(super) fn finished(&self) -> Result<Vec<PathBuf>> {
        let Inventory { whole, pinned, .. } = self.scan()?;
        let pins = whole.intersection(&pinned).map(|&id| self.path(id, PINNED));
        Ok(whole.iter().map(|&id| self.path(id, WHOLE)).chain(pins).collect())
    }

    pub(super) fn begin(&self) -> Result<Box<dyn Upload>> {
        let create =
            || tempfile::Builder::new().suffix(&format!(".{UNNAMED}")).tempfile_in(&self.0);
        let (file, temporary) = self.attempt(create)?.into_parts();
        let (folder, path) = (self.clone(), temporary.to_path_buf());
        Ok(Box::new(FileUpload { folder, file, path, temporary: Some(temporary) }))
    }

    pub(super) fn resume(&self, id: ObjectId) -> Result<(Box<dyn Upload>, u64)> {
        let path = self.path(id, PARTIAL);
        let (file, segments) = self.attempt(|| open_partial(&path, id))?;
        Ok((Box::new(FileUpload { folder: self.clone(), file, path, temporary: None }), segments))
    }

    pub(super) fn read(&self, id: ObjectId) -> io::Result<File> {
        File::open(self.path(id, WHOLE))
    }

    pub(super) fn set_pinned(&self, id: ObjectId, pinned: bool) -> Result<()> {
        let path = self.path(id, PINNED);
        let write = |pinned| if pinned { File::create(&path).map(drop) } else { remove(&path) };
        let was_pinned = self.attempt(|| path.try_exists())?;
        self.attempt(|| write(pinned))?;
        self.attempt(|| sync_folder(&self.0)).map_err(|error| {
            let is_undone = write(was_pinned).and_then(|()| sync_folder(&self.0)).is_ok();
            if is_undone { error } else { StoreError::OutcomeUnknown(error.into()) }
        })
    }

    pub(super) fn delete(&self, id: ObjectId) -> Result<()> {
        self.attempt(|| remove(&self.path(id, WHOLE)).and(remove(&self.path(id, PARTIAL))))
    }

    fn files(&self) -> io::Result<Vec<PathBuf>> {
        fs::read_dir(&self.0)?.map(|file| Ok(file?.path())).collect()
    }

    fn path(&self, id: ObjectId, kind: &str) -> PathBuf {
        let hash = blake3::Hash::from_bytes(id.hash);
        self.0.join(format!("{hash}-{}.{kind}", id.len))
    }

    fn attempt<T>(&self, work: impl FnOnce() -> io::Result<T>) -> Result<T> {
        work().map_err(StoreError::at(&self.0))
    }
}

impl Upload for FileUpload {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.folder.attempt(|| self.file.write_all(bytes))
    }

    fn seal(&mut self) -> Result<ObjectId> {
        self.folder.attempt(|| {
            // The file goes on any failure from here on: after a failed sync, the next one may
            // report success for bytes that never reached the disk.
            if self.temporary.is_none() {
                self.temporary = Some(TempPath::try_from_path(&self.path)?);
            }
            let id = append_tree(&mut self.file)?;
            self.file.sync_data().map(|()| id)
        })
    }

    fn publish(self: Box<Self>, id: ObjectId) -> Result<()> {
        let Self { folder, temporary, .. } = *self;
        let sealed = temporary.expect("an object is sealed before it is published");
        folder.attempt(|| {
            sealed.persist(folder.path(id, WHOLE))?;
            sync_folder(&folder.0)
        })
    }
}

/// Opens a partial copy of `id` at the end of its last whole segment, and counts the segments.
pub(crate) fn open_partial(path: &Path, id: ObjectId) -> io::Result<(File, u64)> {
    let mut file =
        File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    let segments = file.metadata()?.len().min(id.len) / SEGMENT;
    file.set_len(segments * SEGMENT)?;
    file.seek(SeekFrom::End(0))?;
    Ok((file, segments))
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

fn id_of(path: &Path) -> Option<ObjectId> {
    let (hash, len) = path.file_stem()?.to_str()?.split_once('-')?;
    Some(ObjectId { hash: blake3::Hash::from_hex(hash).ok()?.into(), len: len.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_pins_and_partial_copies_outlast_a_restart_and_unnamed_files_do_not() {
        let home = tempfile::tempdir().unwrap();
        let folder = ObjectFolder::open(home.path().into()).unwrap();
        let mut upload = folder.begin().unwrap();
        upload.append(b"pinned").unwrap();
        let pinned = upload.seal().unwrap();
        upload.publish(pinned).unwrap();
        folder.set_pinned(pinned, true).unwrap();
        let partial = ObjectId { hash: [1; 32], len: 9 * SEGMENT };
        folder.resume(partial).unwrap().0.append(&[0; 2 * SEGMENT as usize + 9]).unwrap();
        std::mem::forget(folder.begin().unwrap());

        let folder = ObjectFolder::open(home.path().into()).unwrap();
        let found = folder.scan().unwrap();
        assert_eq!(
            [found.whole, found.pinned, found.partial],
            [pinned, pinned, partial].map(|id| [id].into())
        );
        assert_eq!(folder.resume(partial).unwrap().1, 2);

        folder.set_pinned(pinned, false).unwrap();
        [pinned, partial].into_iter().for_each(|id| folder.delete(id).unwrap());
        assert!(folder.files().unwrap().is_empty());
    }
}
