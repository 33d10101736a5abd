//! Everything that one node keeps: which collections, and where.

mod disk;
mod keeper;
mod member;
mod mirror;
mod offers;
mod watchers;
mod writer;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use namecast_names::Keypair;
use tracing::warn;

use self::disk::{Disk, Membership};
pub(super) use self::member::Member;
pub(super) use self::watchers::News;
use super::blocking::blocking;
use super::engine::Engine;
use super::library::Library;
use crate::collection::{Definition, Invite, SliceHash};
use crate::error::Error;
use crate::store::{Database, Shelf, StoreError};

pub(super) struct Storage {
    engine: Arc<Engine>,
    author: Keypair,
    disk: Disk,
    pub(super) library: Library,
    members: Mutex<BTreeMap<SliceHash, Joined>>,
    /// Held while a collection is joined or forgotten, so that none is joined twice.
    changing: tokio::sync::Mutex<()>,
    /// What runs for as long as the storage does.
    services: Mutex<Vec<Box<dyn Send>>>,
}

struct Joined {
    member: Weak<Member>,
    /// Keeps the collection when it has no handle.
    kept: Option<(Reason, Arc<Member>)>,
}

/// Why a collection is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reason {
    /// It is in the store until it is forgotten.
    Stored,
    /// It lies under a prefix that the node keeps, and goes if it is empty and unused.
    ForOthers,
}

impl Storage {
    /// Opens the store in `home` and joins its collections. Returns the invites that led to them.
    pub(super) async fn open(
        engine: &Arc<Engine>,
        node: &Keypair,
        author: &Keypair,
        home: Option<&Path>,
    ) -> Result<(Arc<Self>, Vec<Invite>), Error> {
        let (disk, shelf) = match home.map(Path::to_owned) {
            Some(home) => blocking(move || open_home(&home)).await?,
            None => Default::default(),
        };
        let storage = Arc::new(Self {
            engine: Arc::clone(engine),
            author: author.clone(),
            library: Library::new(engine, node.clone(), shelf, disk.is_durable()),
            disk,
            members: Mutex::default(),
            changing: Default::default(),
            services: Mutex::default(),
        });
        let mut invites = Vec::new();
        for membership in storage.disk.memberships().await? {
            invites.extend(membership.invite.as_ref().and_then(|text| text.parse::<Invite>().ok()));
            storage.start(membership, Some(Reason::Stored)).await?;
        }
        lock(&storage.services).push(Box::new(storage.library.open()?));
        Ok((storage, invites))
    }

    pub(super) async fn join(&self, definition: Definition) -> Result<Arc<Member>, Error> {
        definition.check()?;
        let _changing = self.changing.lock().await;
        let slice = definition.slice();
        let joined = self.members().get(&slice).and_then(|it| it.member.upgrade());
        let Some(member) = joined else {
            let membership = Membership { definition, invite: None };
            self.disk.keep(&membership).await?;
            return self.start(membership, self.disk.is_durable().then_some(Reason::Stored)).await;
        };
        if self.disk.is_durable() && self.reason(slice) == Some(Reason::ForOthers) {
            member.keep().await?;
            let kept = Some((Reason::Stored, Arc::clone(&member)));
            self.members().entry(slice).and_modify(|joined| joined.kept = kept);
        }
        Ok(member)
    }

    pub(super) async fn forget(&self, member: &Member) -> Result<(), Error> {
        let _changing = self.changing.lock().await;
        member.forget().await?;
        self.members().remove(&member.definition.slice());
        Ok(())
    }

    pub(super) fn definitions(&self) -> Vec<Definition> {
        let mut joined = self.joined();
        // An empty collection that only others have named may be a slip of the keys.
        joined.retain(|it| {
            self.reason(it.definition.slice()) != Some(Reason::ForOthers) || !it.is_empty()
        });
        joined.iter().map(|member| member.definition.clone()).collect()
    }

    /// Stores what is still in memory, and frees the home.
    pub(super) async fn close(&self) {
        for member in self.joined() {
            if let Err(Error::Store(error)) = member.flush().await {
                warn!("entries from other replicas will have to be fetched again: {error}");
            }
        }
        let disk = self.disk.clone();
        blocking(move || disk.close()).await;
    }

    async fn start(
        &self,
        membership: Membership,
        keep: Option<Reason>,
    ) -> Result<Arc<Member>, Error> {
        let Self { engine, author, library, disk, .. } = self;
        let membership = (membership, keep != Some(Reason::ForOthers));
        let member = Arc::new(Member::join(engine, author, library, disk, membership).await?);
        let kept = keep.map(|reason| (reason, Arc::clone(&member)));
        let joined = Joined { member: Arc::downgrade(&member), kept };
        self.members().insert(member.definition.slice(), joined);
        Ok(member)
    }

    fn reason(&self, slice: SliceHash) -> Option<Reason> {
        self.members().get(&slice)?.kept.as_ref().map(|&(reason, _)| reason)
    }

    fn joined(&self) -> Vec<Arc<Member>> {
        self.members().values().filter_map(|joined| joined.member.upgrade()).collect()
    }

    fn members(&self) -> MutexGuard<'_, BTreeMap<SliceHash, Joined>> {
        let mut members = lock(&self.members);
        members.retain(|_, joined| joined.member.strong_count() > 0);
        members
    }
}

impl Drop for Storage {
    /// The writers end a moment later, but the home has to be free as soon as the node is gone.
    fn drop(&mut self) {
        self.disk.close();
    }
}

fn open_home(home: &Path) -> Result<(Disk, Shelf), StoreError> {
    Ok((Disk::new(Database::open(home)?), Shelf::open(home.join("objects"))?))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
