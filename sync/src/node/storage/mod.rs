//! Everything that one node keeps: which collections, and where.

mod disk;
mod keeper;
mod member;
mod mirror;
mod watchers;
mod writer;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use namecast_names::Keypair;
use tokio::sync::mpsc;
use tracing::{info, warn};

use self::disk::{Disk, Membership};
pub(super) use self::member::Member;
pub(super) use self::watchers::News;
use super::blocking::blocking;
use super::engine::Engine;
use super::library::Library;
use super::spawned::AppHandle;
use crate::collection::{Definition, Invite, SliceHash};
use crate::core::{App, Context, Event};
use crate::error::Error;
use crate::store::{Database, Shelf, StoreError};

/// A node that has this many collections keeps no more on its peers' behalf.
const MAX_KEPT: usize = 256;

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
    kept: Option<Arc<Member>>,
}

/// Passes on the collections under some prefixes that neighbours join.
struct Lookout {
    prefixes: Vec<String>,
    offers: mpsc::Sender<Definition>,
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
            disk,
            library: Library::new(engine, node.clone(), shelf),
            members: Mutex::default(),
            changing: Default::default(),
            services: Mutex::default(),
        });
        let mut invites = Vec::new();
        for membership in storage.disk.memberships().await? {
            invites.extend(membership.invite.as_ref().and_then(|text| text.parse::<Invite>().ok()));
            storage.start(membership, true).await?;
        }
        lock(&storage.services).push(Box::new(storage.library.open()?));
        Ok((storage, invites))
    }

    /// Keeps every collection under `prefixes` that a neighbour joins through this node.
    pub(super) fn keep(self: &Arc<Self>, prefixes: Vec<String>) -> Result<(), Error> {
        if prefixes.is_empty() {
            return Ok(());
        }
        let (offers, mut queue) = mpsc::channel(MAX_KEPT);
        let lookout = Lookout { prefixes, offers };
        let lookout = AppHandle::spawn(&self.engine, self.author.clone(), lookout)?;
        lookout.with(|_, cx| cx.watch_joins());
        lock(&self.services).push(Box::new(lookout));
        let storage = Arc::downgrade(self);
        self.engine.run(async move {
            while let Some(definition) = queue.recv().await
                && let Some(storage) = storage.upgrade()
            {
                storage.on_offer(definition).await;
            }
        });
        Ok(())
    }

    pub(super) async fn join(&self, definition: Definition) -> Result<Arc<Member>, Error> {
        definition.check()?;
        let _changing = self.changing.lock().await;
        let slice = definition.slice();
        if let Some(member) = self.members().get(&slice).and_then(|it| it.member.upgrade()) {
            return Ok(member);
        }
        let membership = Membership { definition, invite: None };
        self.disk.keep(&membership).await?;
        self.start(membership, self.disk.is_durable()).await
    }

    pub(super) async fn forget(&self, member: &Member) -> Result<(), Error> {
        let _changing = self.changing.lock().await;
        member.forget().await?;
        self.members().remove(&member.definition.slice());
        Ok(())
    }

    pub(super) fn definitions(&self) -> Vec<Definition> {
        self.joined().iter().map(|member| member.definition.clone()).collect()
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

    async fn start(&self, membership: Membership, keep: bool) -> Result<Arc<Member>, Error> {
        let Self { engine, author, library, disk, .. } = self;
        let member = Arc::new(Member::join(engine, author, library, disk, membership).await?);
        let kept = keep.then(|| Arc::clone(&member));
        let joined = Joined { member: Arc::downgrade(&member), kept };
        self.members().insert(member.definition.slice(), joined);
        Ok(member)
    }

    async fn on_offer(&self, definition: Definition) {
        let (slice, name) = (definition.slice(), definition.name().to_owned());
        if self.members().get(&slice).is_some_and(|joined| joined.kept.is_some()) {
            return;
        }
        if self.members().len() >= MAX_KEPT {
            return warn!("not keeping {name:?}: this node already has {MAX_KEPT} collections");
        }
        match self.join(definition).await {
            Ok(member) => {
                info!("keeping the collection {name:?}");
                self.members().entry(slice).and_modify(|joined| joined.kept = Some(member));
            }
            Err(error) => warn!("cannot keep {name:?}: {error}"),
        }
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

impl App for Lookout {
    fn handle(&mut self, _: &mut Context<'_>, event: Event) {
        if let Event::Offered(definition) = event
            && self.prefixes.iter().any(|prefix| is_under(definition.name(), prefix))
        {
            let _ = self.offers.try_send(definition);
        }
    }
}

fn open_home(home: &Path) -> Result<(Disk, Shelf), StoreError> {
    Ok((Disk::new(Database::open(home)?), Shelf::open(home.join("objects"))?))
}

/// Whole steps count, as in an NDN prefix: `board/shapes` is under `board`, `boardgame` is not.
fn is_under(name: &str, prefix: &str) -> bool {
    let mut steps = name.split('/').filter(|step| !step.is_empty());
    prefix.split('/').filter(|step| !step.is_empty()).all(|step| steps.next() == Some(step))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
