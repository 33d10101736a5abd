//! Storage in a browser's IndexedDB, which several tabs may have open at once.
//!
//! IndexedDB cannot block, so it is read once at the start. A job's changes are only staged, and
//! the driver [commits](Storage::commit) them before it lets the core see the job's result.
//! `docs/javascript.md` has the format.

mod change;
mod contents;
mod sys;
mod tab;

use std::io::{self, Cursor};
use std::mem;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use futures_util::future::LocalBoxFuture;
use namecast_names::Keypair;
use tracing::debug;
use wasm_bindgen::JsValue;

use self::change::Change;
use self::contents::Contents;
use self::sys::{Database, Mode};
use self::tab::Tab;
use super::{
    Inventory, Membership, ReadSeek, Records, Result, Storage, StoreError, Upload, Visitor,
};
use crate::collection::{RecordReader, SliceHash};
use crate::object::ObjectId;

/// The database's version. A change to any stored bytes raises it, and needs a migration.
const FORMAT: u64 = 1;

const META: &str = "meta";
const MEMBERSHIPS: &str = "memberships";
const RECORDS: &str = "records";
const OBJECTS: &str = "objects";
const PINS: &str = "pins";
const STORES: [&str; 5] = [META, MEMBERSHIPS, RECORDS, OBJECTS, PINS];

/// Clones share it.
#[derive(Clone)]
pub(crate) struct IndexedDbStorage(Arc<Shared>);

struct Shared {
    name: String,
    database: Database,
    tab: Tab,
    contents: Mutex<Contents>,
    staged: Mutex<Vec<Change>>,
}

struct StagedUpload {
    storage: IndexedDbStorage,
    bytes: Vec<u8>,
}

/// Why the database cannot be used. [`StoreError`] adds which one it is.
enum Failure {
    Exception(JsValue),
    Newer(u64),
    Damaged(&'static str),
}

impl IndexedDbStorage {
    /// Opens this origin's database called `name`, or makes it. One that is refused is not changed.
    pub(crate) async fn open(name: &str) -> Result<Self> {
        let name = format!("namecast/{name}");
        let open = async {
            let database = Database::open(&name, &STORES).await?;
            if database.version() as u64 > FORMAT {
                return Err(Failure::Newer(database.version() as u64));
            }
            // In this order, what another tab writes is either loaded or known to be missing.
            let tab = Tab::register(&name, &database).await?;
            let contents = Contents::load(&database).await?.into();
            Ok(Shared { name: name.clone(), database, tab, contents, staged: Mutex::default() })
        };
        Ok(Self(Arc::new(open.await.map_err(|failure| failure.of(&name))?)))
    }

    /// The author's key, which every tab has.
    pub(crate) fn author_key(&self) -> Keypair {
        self.0.tab.author.clone()
    }

    /// A node key that no other open tab has.
    pub(crate) fn node_key(&self) -> Keypair {
        self.0.tab.node.clone()
    }

    /// Commits that have begun still finish, and later ones fail.
    pub(crate) fn close(&self) {
        self.0.database.close();
        self.0.tab.release();
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn staged(&self) -> MutexGuard<'_, Vec<Change>> {
        self.0.staged.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stage(&self, change: Change) -> Result<()> {
        self.staged().push(change);
        Ok(())
    }

    async fn transact(&self, changes: &[Change]) -> std::result::Result<(), JsValue> {
        let transaction = self.0.database.begin(&STORES, Mode::Write)?;
        for change in changes {
            change.write(&transaction, &self.0.tab).await?;
        }
        transaction.commit().await
    }
}

impl Storage for IndexedDbStorage {
    fn inventory(&self) -> Result<Inventory> {
        Ok(self.contents().inventory())
    }

    fn load(&self, slice: SliceHash, visit: Visitor<'_>) -> Result<()> {
        self.contents().take_records(slice).iter().for_each(|(value, age)| visit(value, *age));
        Ok(())
    }

    /// IndexedDB answers only later, so a page keeps its entries in memory.
    fn reader(&self, _: SliceHash) -> Option<RecordReader> {
        None
    }

    fn write(
        &self,
        slice: SliceHash,
        membership: Option<&Membership>,
        records: Records,
    ) -> Result<()> {
        let change = Change::records(&self.contents(), slice, membership, records);
        change.map_or(Ok(()), |change| self.stage(change))
    }

    fn forget(&self, slice: SliceHash) -> Result<()> {
        self.stage(Change::Forget(slice))
    }

    fn begin_object(&self) -> Result<Box<dyn Upload>> {
        Ok(Box::new(StagedUpload { storage: self.clone(), bytes: Vec::new() }))
    }

    fn resume_object(&self, _: ObjectId) -> Result<(Box<dyn Upload>, u64)> {
        Ok((self.begin_object()?, 0))
    }

    fn read_object(&self, id: ObjectId) -> io::Result<Box<dyn ReadSeek>> {
        let bytes = self.contents().objects.get(&id).cloned().ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(Cursor::new(bytes)))
    }

    fn set_pinned(&self, id: ObjectId, pinned: bool) -> Result<()> {
        self.stage(Change::Pin(id, pinned))
    }

    fn delete_object(&self, id: ObjectId) -> Result<()> {
        self.stage(Change::DeleteObject(id))
    }

    fn commit(&self) -> LocalBoxFuture<'_, Result<()>> {
        let changes = mem::take(&mut *self.staged());
        Box::pin(async move {
            if changes.is_empty() {
                return Ok(());
            }
            let committed = self.transact(&changes).await;
            committed
                .map_err(|exception| Failure::Exception(exception).of(&self.0.name))
                .inspect_err(|error| debug!("a commit failed: {error}"))?;
            changes.into_iter().for_each(|change| change.apply(&mut self.contents()));
            Ok(())
        })
    }
}

impl Upload for StagedUpload {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn seal(&mut self) -> Result<ObjectId> {
        super::append_tree(&mut Cursor::new(&mut self.bytes))
            .map_err(StoreError::at(&path(&self.storage.0.name)))
    }

    fn publish(self: Box<Self>, id: ObjectId) -> Result<()> {
        self.storage.stage(Change::AddObject(id, Bytes::from(self.bytes)))
    }
}

impl Failure {
    fn of(self, database: &str) -> StoreError {
        let path = path(database);
        match self {
            Self::Exception(exception) => StoreError::at(&path)(sys::io_error(&exception)),
            Self::Newer(format) => StoreError::Newer { path, format },
            Self::Damaged(reason) => StoreError::Damaged { path, reason: reason.into() },
        }
    }
}

impl From<JsValue> for Failure {
    fn from(exception: JsValue) -> Self {
        Self::Exception(exception)
    }
}

/// What an error calls the database.
fn path(database: &str) -> PathBuf {
    format!("{database:?} in IndexedDB").into()
}
