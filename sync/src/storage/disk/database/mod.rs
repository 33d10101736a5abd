//! The collections that a node keeps, in one `redb` file.

mod change;
mod file;
mod last_commit;
mod lock;
mod migration;
mod overlay;
mod read_ahead;
mod reserve;
mod slack;
mod tables;

use std::fs::File;
use std::mem;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use redb::{CompactionMode, ReadTransaction, ReadableDatabase, ReadableTable, WriteTransaction};
use tracing::{debug, warn};

use self::change::Change;
use self::file::{builder, open_overlay, transact};
pub(crate) use self::last_commit::LastCommit;
use self::lock::Lock;
use self::reserve::Reserve;
use self::slack::Slack;
use self::tables::{DEFINITIONS, Slice};
use super::{STORE_FILE, sync_folder};
use crate::storage::{Records, StoreError, Visitor};

/// Opens the file for writing. Tests put a faulty disk here.
type Opener = Box<dyn Fn(&Path) -> Result<redb::Database, redb::DatabaseError> + Send>;

/// The store of one home. Each change is all or nothing, and durable once its call returns.
///
/// The record under the empty key does not survive copying or restoring the store.
pub(crate) struct Database {
    path: PathBuf,
    opener: Opener,
    state: State,
    /// Set only while the file is writable.
    last_commit: LastCommit,
    /// Takes back a failed commit that reached the file. Nothing else is written before it.
    undo: Option<Change>,
    reserve: Reserve,
    slack: Slack,
    /// Last, so that it is held until the file is closed.
    lock: Lock,
}

#[derive(Default)]
enum State {
    /// `redb` recovers from a failure only by opening the file again.
    #[default]
    Closed,
    Writable(redb::Database),
    /// The file cannot be written, so it is read through an [`overlay`].
    ReadOnly(redb::Database),
}

impl Database {
    /// Opens the store in `home`, or makes one. A store that is refused is not written to.
    pub(crate) fn open(home: &Path) -> Result<Self, StoreError> {
        Self::open_with(home, Box::new(|path| builder().open(path)))
    }

    fn open_with(home: &Path, opener: Opener) -> Result<Self, StoreError> {
        let lock = Lock::acquire(home)?;
        let path = home.join(STORE_FILE);
        if !path.try_exists().map_err(StoreError::at(&path))? {
            file::create(&path, |_| Ok(())).map_err(|error| StoreError::from_redb(&path, error))?;
        }
        file::check(&path)?;
        file::restrict(&path);
        let reserve = Reserve::new(home);
        let (state, last_commit, slack) = Default::default();
        let mut database =
            Self { path, opener, state, last_commit, undo: None, reserve, slack, lock };
        match database.reopen() {
            Ok(()) => database.reserve.fill(),
            Err(error) if error.is_full_disk() => warn!("the store can only be read: {error}"),
            Err(error) => return Err(error),
        }
        Ok(database)
    }

    /// Says that a record that was read back makes no sense.
    pub(crate) fn damaged(&self, reason: impl ToString) -> StoreError {
        StoreError::Damaged { path: self.path.clone(), reason: reason.to_string() }
    }

    /// The definitions of the collections that are kept.
    pub(crate) fn definitions(&mut self) -> Result<Vec<Vec<u8>>, StoreError> {
        self.read(|store| {
            let table = store.open_table(DEFINITIONS)?;
            table.iter()?.map(|row| Ok(row?.1.value().to_vec())).collect()
        })
    }

    /// Visits a collection's records, in the order of their keys. One that is not kept has none.
    pub(crate) fn load(&mut self, slice: &Slice, visit: Visitor<'_>) -> Result<(), StoreError> {
        let now = unix_millis();
        let age = |written| Duration::from_millis(now.saturating_sub(written));
        self.read(|store| {
            let Some(table) = tables::records(store, slice)? else { return Ok(()) };
            read_ahead::for_each(&table, |written, value| visit(value, age(written)))
        })
    }

    pub(crate) fn get(&mut self, slice: &Slice, key: &[u8]) -> Result<Option<Bytes>, StoreError> {
        self.read(|store| tables::record(store, slice, key))
    }

    pub(crate) fn last_commit(&self) -> LastCommit {
        self.last_commit.clone()
    }

    /// Changes a collection's records, and with a `definition`, keeps it from now on with that.
    /// Nothing is stored for a collection that is still not kept.
    pub(crate) fn write(
        &mut self,
        slice: &Slice,
        definition: Option<Bytes>,
        records: Records,
    ) -> Result<(), StoreError> {
        let now = unix_millis();
        let records = records.into_iter().map(|(key, value)| (key, value.map(|it| (now, it))));
        let (definition, records) = (definition.map(Some), records.collect());
        self.commit(&Change { slice: *slice, definition, records })?;
        if self.slack.is_excessive(|| self.path.metadata().map_or(0, |file| file.len()))
            && let Err(error) = self.compact()
        {
            warn!("the space of deleted entries stays in the store: {}", self.error(error));
        }
        self.reserve.fill();
        Ok(())
    }

    /// Deletes a collection with all its records, and gives their space back to the system.
    pub(crate) fn forget(&mut self, slice: &Slice) -> Result<(), StoreError> {
        self.reserve.release();
        // Only the definition goes here, which is small to undo. Opening deletes the records.
        let change = Change { slice: *slice, definition: Some(None), records: Vec::new() };
        let mut forgotten = self.commit(&change);
        let mut freed = forgotten.clone().and_then(|()| self.reopen());
        if freed.as_ref().is_err_and(StoreError::is_full_disk)
            && self.rewrite_without(slice).is_ok()
        {
            (forgotten, freed) = (Ok(()), self.reopen());
        }
        if let (Ok(()), Err(error)) = (&forgotten, freed) {
            warn!("a collection is forgotten, but the store cannot be written yet: {error}");
        }
        self.reserve.fill();
        forgotten
    }

    /// Writes a store with the same contents into the empty `file`, and rewinds that.
    pub(crate) fn copy_to(&mut self, file: &File) -> Result<(), StoreError> {
        self.read(|old| file::fill(file, |new| tables::copy_except(None, old, new)))
    }

    /// Gives the room of deleted records back to the system.
    fn compact(&mut self) -> Result<(), redb::Error> {
        debug!("compacting the store after deletions");
        self.slack = Slack::default();
        self.last_commit.clear();
        let mut database = self.take_writable()?;
        database.compact(CompactionMode::Balanced)?;
        self.put_back(database);
        Ok(())
    }

    /// The reserve is no help to a file that has reached a limit on its size. A new file is.
    fn rewrite_without(&mut self, slice: &Slice) -> Result<(), StoreError> {
        debug!("no room to delete within the store; writing a new one");
        let path = self.path.clone();
        self.read(|old| file::create(&path, |new| tables::copy_except(Some(slice), old, new)))
    }

    fn read<T>(
        &mut self,
        read: impl FnOnce(&ReadTransaction) -> Result<T, redb::Error>,
    ) -> Result<T, StoreError> {
        let attempt = || match &self.state {
            State::Writable(database) | State::ReadOnly(database) => read(&database.begin_read()?),
            State::Closed => {
                let database = open_overlay(&self.path, builder())?;
                transact(&database, |store| self.prepare(store))?;
                let result = read(&database.begin_read()?);
                self.state = State::ReadOnly(database);
                result
            }
        };
        let result = attempt();
        result.inspect_err(|_| self.close()).map_err(|error| self.error(error))
    }

    fn commit(&mut self, change: &Change) -> Result<(), StoreError> {
        let database = self.take_writable().map_err(|error| self.error(error))?;
        let mut undo = None;
        match transact(&database, |store| change.apply(store).map(|it| undo = Some(it))) {
            Ok(()) => {
                undo.inspect(|undo| self.slack.note(change, undo));
                self.put_back(database);
                Ok(())
            }
            Err(error) => {
                self.close();
                drop(database);
                let error = self.error(error);
                let is_undone = undo.is_none_or(|undo| self.roll_back(undo));
                Err(if is_undone { error } else { StoreError::OutcomeUnknown(error.into()) })
            }
        }
    }

    /// Makes sure that a failed commit is not in the file, and says whether that worked.
    fn roll_back(&mut self, undo: Change) -> bool {
        // Looking first spares a full disk, where commits fail early, a write that would fail too.
        let look = || undo.is_applied(&open_overlay(&self.path, builder())?.begin_read()?);
        if look().unwrap_or(false) {
            return true;
        }
        debug!("undoing a commit that failed after it reached the file");
        self.undo = Some(undo);
        if let Err(error) = self.reopen() {
            warn!("the store failed again after a failed commit: {error}");
        }
        self.undo.is_none()
    }

    fn reopen(&mut self) -> Result<(), StoreError> {
        self.close();
        let database = self.take_writable().map_err(|error| self.error(error))?;
        self.put_back(database);
        Ok(())
    }

    fn close(&mut self) {
        self.last_commit.clear();
        self.state = State::Closed;
    }

    fn put_back(&mut self, database: redb::Database) {
        self.last_commit.renew(&database);
        self.state = State::Writable(database);
    }

    /// The file, ready for a change. It counts as closed until it is put back.
    fn take_writable(&mut self) -> Result<redb::Database, redb::Error> {
        if let State::Writable(database) = mem::take(&mut self.state) {
            return Ok(database);
        }
        let mut database = (self.opener)(&self.path)?;
        // The file may be new, and no commit is durable before its name is.
        self.path.parent().map_or(Ok(()), sync_folder)?;
        let freed_pages = transact(&database, |store| self.prepare(store))?;
        self.undo = None;
        transact(&database, |store| self.lock.stamp(store))?;
        if freed_pages {
            debug!("compacting the store");
            database.compact(CompactionMode::Balanced)?;
        }
        Ok(database)
    }

    /// Does all that is due before the store is read or changed. Says whether records were freed.
    fn prepare(&self, store: &WriteTransaction) -> Result<bool, redb::Error> {
        migration::migrate(store)?;
        self.undo.as_ref().map(|undo| undo.apply(store)).transpose()?;
        self.lock.adopt(store)?;
        tables::delete_forgotten(store)
    }

    fn error(&self, error: redb::Error) -> StoreError {
        StoreError::from_redb(&self.path, error)
    }
}

impl Drop for Database {
    /// This is the last chance to undo a commit that was reported as failed.
    fn drop(&mut self) {
        if self.undo.is_some()
            && let Err(error) = self.reopen()
        {
            warn!("a change that failed may appear at the next start: {error}");
        }
        self.close();
    }
}

fn unix_millis() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

#[cfg(test)]
mod tests;
