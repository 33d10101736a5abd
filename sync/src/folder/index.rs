//! What one folder and one collection last agreed on, kept in the home.
//!
//! Its file is a log of updates, so a transfer that is cut off keeps what it had done. Losing it
//! loses no file: the next transfer compares bytes, and takes each difference for a conflict.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::mem;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use tracing::warn;

use super::FolderError;
use super::error::at;
use super::layout::{Content, Hash};
use super::tree::Stamp;
use super::worker::Worker;
use crate::payload;

/// Where a home keeps them.
pub(super) const FOLDER: &str = "folders";

const FORMAT: u32 = 1;

/// How often a transfer asks whether it is its turn.
const RECHECK: Duration = Duration::from_millis(10);

/// A log is rewritten when it has this many updates, beyond twice those that still count.
const SLACK: usize = 1024;

/// The version of a path that was last pushed or pulled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) content: Content,
    /// Whatever replaces it has a higher sequence than this.
    pub(super) sequence: u64,
    /// A file with this stamp has that content, and need not be read.
    pub(super) stamp: Option<Stamp>,
    /// The conflicting versions that a pull has saved as copies.
    pub(super) copied: Vec<Hash>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct State {
    /// The folder's inode, once it has been pulled or wholly pushed.
    pub(super) inode: Option<u64>,
    /// Another replica has stored this author's entries below this sequence.
    pub(super) confirmed: u64,
}

pub(super) struct Index {
    path: PathBuf,
    contents: Contents,
    unsaved: Vec<u8>,
    /// How many updates the log has.
    updates: usize,
    /// The log's inode and length as this left it. Any others mean that another transfer wrote.
    seen: Option<(u64, u64)>,
}

/// One transfer's turn with an index. Dropping it lets the next one in.
#[must_use]
pub(super) struct Turn(#[expect(dead_code, reason = "it holds the lock")] File);

#[derive(Default)]
struct Contents {
    state: State,
    records: BTreeMap<String, Record>,
    /// The hash of each sealed object's value, by the object's own.
    opened: BTreeMap<Hash, Hash>,
}

#[derive(Serialize, Deserialize)]
enum Update {
    /// First, so that the zeros which a crash can leave read as an unknown format.
    Format(u32),
    State(State),
    Record(String, Option<Record>),
    Opened(Hash, Hash),
}

impl Record {
    pub(super) fn new(content: Content, sequence: u64, stamp: Option<Stamp>) -> Self {
        Self { content, sequence, stamp, copied: Vec::new() }
    }

    /// Whether the folder has had the version with this hash, so that a push may replace it.
    pub(super) fn knows(&self, hash: &Hash) -> bool {
        self.content.hash == *hash || self.copied.contains(hash)
    }
}

impl Index {
    /// It is empty until its first [turn](Self::take_turn).
    pub(super) fn of(worker: &Worker) -> Self {
        let (folder, slice) = (&worker.folder, worker.collection.definition().slice());
        let hash = blake3::keyed_hash(slice.as_bytes(), folder.path.as_os_str().as_bytes());
        Self::at(folder.home.join(FOLDER).join(format!("{:.32}.index", hash.to_hex())))
    }

    fn at(path: PathBuf) -> Self {
        Self { path, contents: Contents::default(), unsaved: Vec::new(), updates: 0, seen: None }
    }

    /// Waits until no other transfer uses the index, and takes in what they wrote.
    pub(super) fn take_turn(&mut self, worker: &mut Worker) -> Result<Turn, FolderError> {
        let (folder, lock) = (self.folder(), self.path.with_extension("lock"));
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(at(folder))?;
        let file = File::create(&lock).map_err(at(&lock))?;
        loop {
            match file.try_lock() {
                Ok(()) => return self.load().map_err(at(&self.path)).map(|()| Turn(file)),
                Err(TryLockError::WouldBlock) => worker.sleep(RECHECK)?,
                Err(TryLockError::Error(error)) => return Err(at(&lock)(error)),
            }
        }
    }

    pub(super) fn state(&self) -> State {
        self.contents.state
    }

    pub(super) fn set_state(&mut self, state: State) {
        if state != self.state() {
            self.update(Update::State(state));
        }
    }

    pub(super) fn records(&self) -> &BTreeMap<String, Record> {
        &self.contents.records
    }

    pub(super) fn get(&self, path: &str) -> Option<&Record> {
        self.records().get(path)
    }

    pub(super) fn set(&mut self, path: &str, record: Option<Record>) {
        if record.as_ref() != self.get(path) {
            self.update(Update::Record(path.to_owned(), record));
        }
    }

    pub(super) fn opened(&self, sealed: &Hash) -> Option<Hash> {
        self.contents.opened.get(sealed).copied()
    }

    /// Notes that the object with one hash holds the value with the other.
    pub(super) fn set_opened(&mut self, object: Hash, value: Hash) {
        if object != value && self.opened(&object).is_none() {
            self.update(Update::Opened(object, value));
        }
    }

    /// Forgets the sealed objects that are not among `objects`.
    pub(super) fn keep_opened(&mut self, objects: BTreeSet<Hash>) {
        self.contents.opened.retain(|object, _| objects.contains(object));
    }

    pub(super) fn save(&mut self) -> Result<(), FolderError> {
        let live = self.contents.records.len() + self.contents.opened.len();
        let saved = match self.unsaved.len() {
            0 => Ok(()),
            _ if self.updates > 2 * live + SLACK => self.rewrite(),
            _ => self.append(),
        };
        saved.map_err(at(&self.path))
    }

    fn folder(&self) -> &Path {
        self.path.parent().expect("it lies in a home")
    }

    fn update(&mut self, update: Update) {
        self.unsaved.extend_from_slice(&payload::encode(&update));
        self.contents.apply(update);
        self.updates += 1;
    }

    fn load(&mut self) -> io::Result<()> {
        let found = match fs::metadata(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.contents = Contents::default();
                return self.rewrite();
            }
            found => found.map(|it| Some((it.ino(), it.len())))?,
        };
        if found == self.seen {
            return Ok(());
        }
        *self = Self { seen: found, ..Self::at(mem::take(&mut self.path)) };
        let log = fs::read(&self.path)?;
        let mut rest = &log[..];
        while let Ok((update, later)) = payload::decode_first(rest)
            && matches!(update, Update::Format(FORMAT)) == (self.updates == 0)
            && !matches!(update, Update::Format(format) if format != FORMAT)
        {
            self.contents.apply(update);
            (rest, self.updates) = (later, self.updates + 1);
        }
        if rest.is_empty() && self.updates > 0 {
            return Ok(());
        }
        warn!(
            "dropping the last {} bytes of {}, which is damaged",
            rest.len(),
            self.path.display()
        );
        self.rewrite()
    }

    fn append(&mut self) -> io::Result<()> {
        let mut log = File::options().append(true).open(&self.path)?;
        log.write_all(&mem::take(&mut self.unsaved))?;
        self.seen = log.metadata().map(|it| Some((it.ino(), it.len())))?;
        Ok(())
    }

    fn rewrite(&mut self) -> io::Result<()> {
        let Contents { state, records, opened } = mem::take(&mut self.contents);
        (self.unsaved, self.updates) = (Vec::new(), 0);
        self.update(Update::Format(FORMAT));
        self.update(Update::State(state));
        records.into_iter().for_each(|(path, it)| self.update(Update::Record(path, Some(it))));
        opened.into_iter().for_each(|(object, value)| self.update(Update::Opened(object, value)));
        let mut log = NamedTempFile::new_in(self.folder())?;
        log.write_all(&mem::take(&mut self.unsaved))?;
        self.seen = log.persist(&self.path)?.metadata().map(|it| Some((it.ino(), it.len())))?;
        Ok(())
    }
}

impl Contents {
    fn apply(&mut self, update: Update) {
        match update {
            Update::Format(_) => {}
            Update::State(state) => self.state = state,
            Update::Record(path, Some(record)) => _ = self.records.insert(path, record),
            Update::Record(path, None) => _ = self.records.remove(&path),
            Update::Opened(object, value) => _ = self.opened.insert(object, value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loaded(path: &Path) -> Index {
        let mut index = Index::at(path.into());
        index.load().unwrap();
        index
    }

    fn add(index: &mut Index, path: &str) {
        index.set(path, Some(Record::new(Content::FOLDER, 0, None)));
        index.save().unwrap();
    }

    #[test]
    fn a_log_that_is_cut_anywhere_keeps_its_whole_updates_and_takes_more() {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join("index");
        let mut index = loaded(&path);
        add(&mut index, "a/");
        let first = fs::read(&path).unwrap().len();
        add(&mut index, "b/");
        let whole = fs::read(&path).unwrap();
        let zeros = [&whole[..first], &[0; 64]].concat();
        for log in (0..whole.len()).map(|len| &whole[..len]).chain([&zeros[..]]) {
            fs::write(&path, log).unwrap();
            add(&mut loaded(&path), "c/");
            let expected: &[_] = if log.len() < first { &["c/"] } else { &["a/", "c/"] };
            assert_eq!(loaded(&path).records().keys().collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn a_log_stays_short_and_shows_what_another_wrote() {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join("index");
        let (mut one, mut other) = (loaded(&path), loaded(&path));
        for _ in 0..2 * SLACK {
            one.set("a/", None);
            add(&mut one, "a/");
        }
        other.load().unwrap();
        assert!(other.get("a/").is_some() && other.updates <= SLACK + 2);
    }
}
