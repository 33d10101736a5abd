//! The files on disk. Each is reached by one name from an open folder, and never through a link.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use cap_std::fs::{Dir, DirEntry, Metadata, MetadataExt};
use serde::{Deserialize, Serialize};

use super::FolderError;
use super::error::at;
use super::layout::{self, Content, Kind};
use crate::collection::MAX_VALUE;
use crate::payload;

pub(super) const CHANGING: &str = "it changed while it was being read";

/// Longer than a tick of a file system's clock, and of one that has only whole seconds.
const TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// The folder, for one pass over it.
pub(super) struct Tree {
    root: Arc<Dir>,
    pub(super) inode: u64,
    opened_at: Duration,
    /// The folder that was last used, since paths come in order.
    last: (String, Arc<Dir>),
}

/// What is at a path, without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stat {
    /// `None` for a socket, a device or a pipe.
    pub(super) kind: Option<Kind>,
    pub(super) mode: u32,
    pub(super) stamp: Stamp,
}

/// What changes when a file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    inode: u64,
    pub(super) size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

/// All that is in the folder.
#[derive(Default, PartialEq, Eq)]
pub(super) struct Listing {
    pub(super) found: BTreeMap<String, Stat>,
    /// What cannot be carried or looked into, with the reason.
    pub(super) refused: BTreeMap<String, String>,
}

impl Tree {
    pub(super) fn open(path: &Path) -> Result<Self, FolderError> {
        let opened_at = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let root = Dir::open_ambient_dir(path, cap_std::ambient_authority()).map_err(at(path))?;
        let (inode, root) = (root.dir_metadata().map_err(at(path))?.ino(), Arc::new(root));
        Ok(Self { last: (String::new(), Arc::clone(&root)), root, inode, opened_at })
    }

    /// Starts another pass, if `path` still leads to this folder.
    pub(super) fn reopen(&mut self, path: &Path) -> Result<(), FolderError> {
        // This one stays open meanwhile, so no new folder can have its inode.
        let same = Self::open(path).ok().filter(|tree| tree.inode == self.inode);
        *self = same.ok_or_else(|| FolderError::Replaced(path.into()))?;
        Ok(())
    }

    /// The stamp of a file that this pass has read, if a later write is sure to change it. One in
    /// the same tick of the clock might not.
    pub(super) fn trust(&self, stat: &Stat) -> Option<Stamp> {
        let (seconds, nanos) = stat.stamp.changed;
        let tick = if nanos == 0 { COARSE_TICK } else { TICK };
        let changed = Duration::new(seconds.try_into().unwrap_or(0), nanos.try_into().ok()?);
        (changed + tick < self.opened_at).then_some(stat.stamp)
    }

    /// The folder at `path`, which is empty or ends with `/`, if only folders lead to it.
    pub(super) fn folder(&mut self, path: &str) -> io::Result<Option<Arc<Dir>>> {
        let (mut folder, rest) = match path.strip_prefix(&self.last.0) {
            Some("") => return Ok(Some(Arc::clone(&self.last.1))),
            Some(rest) => (Arc::clone(&self.last.1), rest),
            None => (Arc::clone(&self.root), path),
        };
        for name in rest.split_terminator('/') {
            let Some(found) = metadata(&folder, name)?.filter(Metadata::is_dir) else {
                return Ok(None);
            };
            folder = Arc::new(folder.open_dir(name)?);
            // Opening follows a link that has just taken the folder's place.
            if folder.dir_metadata()?.ino() != found.ino() {
                return Err(io::Error::other(CHANGING));
            }
        }
        self.last = (path.to_owned(), Arc::clone(&folder));
        Ok(Some(folder))
    }

    pub(super) fn stat(&mut self, path: &str) -> io::Result<Option<Stat>> {
        let (folder, name) = layout::split(path);
        let Some(folder) = self.folder(folder)? else { return Ok(None) };
        Ok(metadata(&folder, name)?.as_ref().map(Stat::new))
    }

    /// Opens the file that `stat` describes, and no other.
    pub(super) fn open_file(&mut self, path: &str, stat: &Stat) -> io::Result<fs::File> {
        let (folder, name) = self.parent(path)?;
        let file = folder.open(name)?.into_std();
        stat.check(&file).map(|()| file)
    }

    /// The content of what `stat` describes, and its bytes if they could be an inline value.
    pub(super) fn read(&mut self, path: &str, stat: &Stat) -> io::Result<(Content, Option<Bytes>)> {
        let whole = |kind, bytes: Vec<u8>| {
            (Content { kind, hash: blake3::hash(&bytes).into() }, Some(bytes.into()))
        };
        match stat.kind {
            Some(Kind::Folder) => Ok((Content::FOLDER, Some(Bytes::new()))),
            Some(Kind::Link) => {
                let (folder, name) = self.parent(path)?;
                Ok(whole(Kind::Link, folder.read_link_contents(name)?.into_os_string().into_vec()))
            }
            Some(kind) if stat.stamp.size <= MAX_VALUE as u64 => {
                let (file, size) = (self.open_file(path, stat)?, stat.stamp.size);
                let mut bytes = Vec::with_capacity(size as usize);
                (&file).take(size).read_to_end(&mut bytes)?;
                stat.check(&file).map(|()| whole(kind, bytes))
            }
            Some(kind) => {
                let (file, mut hasher) = (self.open_file(path, stat)?, blake3::Hasher::new());
                hasher.update_reader((&file).take(stat.stamp.size))?;
                stat.check(&file).map(|()| (Content { kind, hash: hasher.finalize().into() }, None))
            }
            None => Ok((stat.unknown_content(), None)),
        }
    }

    /// The folder that holds `path`, and the name within it. That may then be moved or removed.
    pub(super) fn parent<'a>(&mut self, path: &'a str) -> io::Result<(Arc<Dir>, &'a str)> {
        let (folder, name) = layout::split(path);
        Ok((self.folder(folder)?.ok_or_else(|| io::Error::other(CHANGING))?, name))
    }

    /// Only the folder itself can fail this. Anything within it is refused by name.
    pub(super) fn list(&mut self) -> io::Result<Listing> {
        let (mut listing, mut unread) = (Listing::default(), Vec::new());
        self.list_folder("", &mut listing, &mut unread)?;
        while let Some(path) = unread.pop() {
            if let Err(error) = self.list_folder(&path, &mut listing, &mut unread) {
                listing.refused.insert(path, error.to_string());
            }
        }
        Ok(listing)
    }

    fn list_folder(
        &mut self,
        path: &str,
        listing: &mut Listing,
        unread: &mut Vec<String>,
    ) -> io::Result<()> {
        let Some(folder) = self.folder(path)? else { return Ok(()) };
        for entry in folder.entries()? {
            unread.extend(listing.add(path, &entry?));
        }
        Ok(())
    }
}

impl Stat {
    fn new(found: &Metadata) -> Self {
        let kind = match found.file_type() {
            // A folder's times change with what is in it, which says nothing of the folder.
            it if it.is_dir() => {
                return Self { kind: Some(Kind::Folder), mode: 0, stamp: Stamp::default() };
            }
            it if it.is_symlink() => Some(Kind::Link),
            it if it.is_file() && found.mode() & 0o100 != 0 => Some(Kind::Executable),
            it => it.is_file().then_some(Kind::File),
        };
        let stamp = Stamp {
            inode: found.ino(),
            size: found.len(),
            modified: (found.mtime(), found.mtime_nsec()),
            changed: (found.ctime(), found.ctime_nsec()),
        };
        Self { kind, mode: found.mode(), stamp }
    }

    /// Fails unless `file` is still as this describes it.
    pub(super) fn check(&self, file: &fs::File) -> io::Result<()> {
        let is_same = Self::new(&Metadata::from_file(file)?) == *self;
        if is_same { Ok(()) } else { Err(io::Error::other(CHANGING)) }
    }

    /// Stands for what cannot be read, and equals no version's content.
    pub(super) fn unknown_content(&self) -> Content {
        Content { kind: Kind::File, hash: blake3::derive_key("", &payload::encode(&self.stamp)) }
    }
}

impl Listing {
    /// Whether `path` may be there though it was not found.
    pub(super) fn may_hide(&self, path: &str) -> bool {
        let folders = path.match_indices('/').flat_map(|(at, _)| [&path[..at], &path[..=at]]);
        folders.chain([path]).any(|path| self.refused.contains_key(path))
    }

    /// Returns its path if it is a folder.
    fn add(&mut self, folder: &str, entry: &DirEntry) -> Option<String> {
        let name = entry.file_name();
        let Some(name) = name.to_str() else {
            let path = format!("{folder}{}", name.as_bytes().escape_ascii());
            return self.refuse(path, "its name is not UTF-8");
        };
        let stat = match entry.metadata() {
            Ok(found) => Stat::new(&found),
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(error) => return self.refuse(format!("{folder}{name}"), error),
        };
        let is_folder = stat.kind == Some(Kind::Folder);
        let path = [folder, name, if is_folder { "/" } else { "" }].concat();
        match layout::check_path(&path) {
            Err(reason) => self.refuse(path, reason),
            Ok(()) if stat.kind.is_none() => {
                self.refuse(path, "it is a socket, a pipe or a device")
            }
            Ok(()) => {
                let unread = is_folder.then(|| path.clone());
                self.found.insert(path, stat);
                unread
            }
        }
    }

    fn refuse(&mut self, path: String, reason: impl ToString) -> Option<String> {
        self.refused.insert(path, reason.to_string());
        None
    }
}

fn metadata(folder: &Dir, name: &str) -> io::Result<Option<Metadata>> {
    match folder.symlink_metadata(name) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_is_trusted_only_after_its_tick() {
        let folder = tempfile::tempdir().unwrap();
        let mut tree = Tree::open(folder.path()).unwrap();
        tree.opened_at = Duration::from_millis(100_500);
        let is_trusted = |changed| {
            let stamp = Stamp { changed, ..Stamp::default() };
            tree.trust(&Stat { kind: Some(Kind::File), mode: 0, stamp }).is_some()
        };
        assert_eq!([(100, 400_000_000), (98, 0)].map(is_trusted), [true; 2]);
        assert_eq!([(100, 490_000_000), (99, 0), (101, 1)].map(is_trusted), [false; 3]);
    }

    #[test]
    fn a_file_that_changes_or_becomes_a_link_is_not_read() {
        let folder = tempfile::tempdir().unwrap();
        let [file, other] = ["file", "other"].map(|name| folder.path().join(name));
        let mut tree = Tree::open(folder.path()).unwrap();
        fs::write(&file, "one").unwrap();
        fs::write(&other, "two").unwrap();
        let stat = tree.stat("file").unwrap().unwrap();
        assert_eq!(tree.read("file", &stat).unwrap().1.unwrap(), "one");

        fs::write(&file, "longer").unwrap();
        assert_eq!(tree.read("file", &stat).unwrap_err().to_string(), CHANGING);
        fs::remove_file(&file).unwrap();
        std::os::unix::fs::symlink("other", &file).unwrap();
        assert_eq!(tree.read("file", &stat).unwrap_err().to_string(), CHANGING);
    }
}
