//! Writing to a collection what has changed in the folder.

mod batch;

use std::time::{Duration, Instant};

use bytes::Bytes;

use self::batch::{Batcher, Body, Change};
use super::error::{Failure, at};
use super::index::{Index, Record, State};
use super::layout::{self, Content, Kind, Meta};
use super::tree::{Listing, Stat, Tree};
use super::view::{Version, Versions, View};
use super::worker::Worker;
use super::{Event, FolderError, Options, objects};
use crate::collection::{CollectionError, Value};

/// A watch looks at the folder this often, or less if that would take a tenth of its time.
const POLL: Duration = Duration::from_millis(500);
const REST: u32 = 9;

const OWN_CONFLICT: &str = "this key has written another version from elsewhere, which this one \
                            would destroy; pull first, which keeps both";

/// One pass over the folder.
struct Push<'a> {
    worker: &'a mut Worker,
    index: &'a mut Index,
    tree: &'a mut Tree,
    view: &'a View,
    batcher: Batcher,
    object_quota: u64,
}

pub(super) fn run(worker: &mut Worker, options: Options) -> Result<(), FolderError> {
    worker.folder = worker.folder.resolved()?;
    let path = worker.folder.path.clone();
    let (mut tree, mut index) = (Tree::open(&path)?, Index::of(worker));
    check_writer(worker)?;
    let mut pushed = None;
    loop {
        worker.settle(Duration::ZERO)?;
        let turn = index.take_turn(worker)?;
        let started = Instant::now();
        tree.reopen(&path)?;
        let listing = tree.list().map_err(at(&path))?;
        let pause = POLL.max(started.elapsed() * REST);
        if pushed.as_ref() != Some(&listing) {
            // The files of a folder that is being removed are not to be removed everywhere.
            tree.reopen(&path)?;
            pass(worker, &mut index, &mut tree, &listing)?;
            let is_sure = listing.found.values().all(|stat| tree.trust(stat).is_some());
            pushed = is_sure.then_some(listing);
        }
        drop(turn);
        worker.sum_up()?;
        if !options.watch {
            return Ok(());
        }
        worker.sleep(pause)?;
    }
}

/// Waits until another replica has stored this author's entries and their objects.
pub(super) fn confirm(worker: &mut Worker) -> Result<(), FolderError> {
    worker.folder = worker.folder.resolved()?;
    let (mut index, collection) = (Index::of(worker), worker.collection.clone());
    let from = index.take_turn(worker).map(|_| index.state().confirmed)?;
    let (author, mut objects, mut confirmed) = (collection.author(), Vec::new(), from);
    for listed in collection.scan("") {
        let entry = listed?.entry;
        if entry.author() == author && entry.sequence() >= from {
            confirmed = confirmed.max(entry.sequence().saturating_add(1));
            objects.extend(entry.object());
        }
    }
    worker.wait(collection.receipt_since(from, &objects).replicated())??;
    let _turn = index.take_turn(worker)?;
    index.set_state(State { confirmed, ..index.state() });
    index.save()
}

/// Refuses before any file is read.
fn check_writer(worker: &Worker) -> Result<(), FolderError> {
    let (collection, author) = (&worker.collection, worker.collection.author());
    let may_write = || collection.read(|replica| replica.may_write(author));
    if !may_write() {
        // Its grant may have yet to arrive.
        worker.wait(collection.synced())?;
    }
    if may_write() { Ok(()) } else { Err(CollectionError::NotAWriter(author).into()) }
}

fn pass(
    worker: &mut Worker,
    index: &mut Index,
    tree: &mut Tree,
    listing: &Listing,
) -> Result<(), FolderError> {
    let state = index.state();
    let is_another = state.inode.is_some_and(|inode| inode != tree.inode);
    if is_another && listing.found.is_empty() && !index.records().is_empty() {
        return Err(FolderError::Emptied(worker.folder.path.clone()));
    }
    let view = View::read(&worker.collection, index)?;
    // A collection that was left and made again numbers its entries from the start.
    let confirmed = state.confirmed.min(view.last_own.saturating_add(1));
    index.set_state(State { confirmed, ..state });
    let object_quota = worker.collection.read(|replica| replica.object_quota());
    let mut push =
        Push { worker, index, tree, view: &view, batcher: Batcher::default(), object_quota };
    let pushed = push.all(listing);
    // What is on its way to the store has to be noted, however the pass ends.
    let noted = push.batcher.finish(push.worker, push.index);
    if pushed.is_ok() && noted.is_ok() {
        index.set_state(State { inode: Some(tree.inode), confirmed });
    }
    pushed.and(noted).and(index.save())
}

impl Push<'_> {
    fn all(&mut self, listing: &Listing) -> Result<(), FolderError> {
        self.worker.begin_pass();
        self.worker.summary.files =
            listing.found.keys().filter(|path| !path.ends_with('/')).count() as u64;
        let stamp = |path| self.index.get(path).and_then(|record| record.stamp);
        let unread = listing.found.iter().filter(|(path, stat)| stamp(path) != Some(stat.stamp));
        self.worker.meter.set(0, unread.map(|(_, stat)| stat.stamp.size).sum());
        for (path, reason) in &listing.refused {
            self.worker.skip(path, reason.clone());
        }
        // Removals go first, so that they make room, and no name is both a file and a folder.
        let is_gone =
            |path: &&String| !listing.found.contains_key(*path) && !listing.may_hide(path);
        for path in self.index.records().keys().filter(is_gone).cloned().collect::<Vec<_>>() {
            let outcome = self.remove(&path);
            self.worker.absorb(&path, outcome)?;
        }
        for (path, stat) in &listing.found {
            let outcome = self.put(path, stat);
            self.worker.absorb(path, outcome)?;
        }
        self.batcher.commit(self.worker, self.index, self.tree)
    }

    fn put(&mut self, path: &str, stat: &Stat) -> Result<(), Failure> {
        if stat.stamp.size > self.object_quota {
            return Err(Failure::Skip(CollectionError::ObjectsFull(self.object_quota).to_string()));
        }
        let (old, stamp) = (self.index.get(path).cloned(), self.tree.trust(stat));
        let held = old.as_ref().filter(|old| !self.view.has_lost(path, old));
        let (content, bytes) = match held {
            Some(held) if held.stamp == Some(stat.stamp) => (held.content, None),
            _ => self.tree.read(path, stat)?,
        };
        match held.filter(|held| held.content == content) {
            Some(held) => self.resolve(path, held, Record::new(content, held.sequence, stamp)),
            None => self.write(path, stat, (content, bytes), old),
        }
    }

    /// Writes a file that is new or has changed, unless the collection has it already.
    fn write(
        &mut self,
        path: &str,
        stat: &Stat,
        (content, bytes): (Content, Option<Bytes>),
        old: Option<Record>,
    ) -> Result<(), Failure> {
        let (versions, stamp) =
            (self.versions(path, Some(stat.stamp.size))?, self.tree.trust(stat));
        let is_known = |Version { content: it, .. }: &Version| {
            it.hash == content.hash || old.as_ref().is_some_and(|old| old.knows(&it.hash))
        };
        let mut known = versions.heads.iter().filter(|head| is_known(head));
        if let Some(same) = known.clone().next().filter(|_| known.all(|it| it.content == content)) {
            self.index.set(path, Some(same.record(stamp)));
            return Ok(());
        }
        self.check_rivals(path, versions.heads.iter().filter(|head| !is_known(head)))?;
        let body = self.body(path, stat, content, bytes, &versions)?;
        let kind = if content.kind == Kind::Folder { Kind::File } else { content.kind };
        let meta = Meta { kind, ..self.replacing(path, &versions, is_known) };
        self.stage(path, meta, body, Some(Record::new(content, self.view.last, stamp)))
    }

    fn remove(&mut self, path: &str) -> Result<(), Failure> {
        // An editor may have been about to put it back.
        let is_same_type = |stat: Stat| (stat.kind == Some(Kind::Folder)) == path.ends_with('/');
        if self.tree.stat(path)?.is_some_and(is_same_type) {
            return Ok(());
        }
        let versions = self.versions(path, None)?;
        let is_known =
            |it: &Version| self.index.get(path).is_some_and(|old| old.knows(&it.content.hash));
        // An edit that the folder has not seen beats its removal.
        if versions.heads.is_empty() || !versions.heads.iter().all(is_known) {
            self.index.set(path, None);
            return Ok(());
        }
        let meta =
            Meta { removed: !path.ends_with('/'), ..self.replacing(path, &versions, is_known) };
        self.stage(path, meta, Body::Removed, None)
    }

    /// Ends the conflicts at an unchanged path whose copies a pull has saved. Those are now files
    /// like any other, or were deleted on purpose.
    fn resolve(&mut self, path: &str, old: &Record, new: Record) -> Result<(), Failure> {
        let copied =
            self.view.heads(path).iter().skip(1).filter(|it| old.copied.contains(&it.content.hash));
        let copied: Vec<_> = copied.map(|it| (it.entry.author(), it.entry.sequence())).collect();
        if copied.is_empty() {
            self.index.set(path, Some(new));
            return Ok(());
        }
        let mut meta = self.own_meta(path).cloned().unwrap_or_default();
        meta.replaces.extend(copied);
        self.stage(path, meta, Body::Unchanged, Some(new))
    }

    /// The versions at `path`, ready to be compared with a file of `size` bytes. An object that
    /// cannot be fetched stays opaque, and so counts as another version.
    fn versions(&mut self, path: &str, size: Option<u64>) -> Result<Versions, FolderError> {
        let mut versions = self.view.files.get(path).cloned().unwrap_or_default();
        match objects::identify(self.worker, self.index, &mut versions.heads, size) {
            Err(Failure::Fatal(error)) => Err(error),
            _ => Ok(versions),
        }
    }

    fn own_meta(&self, path: &str) -> Option<&Meta> {
        self.view.files.get(path)?.meta(self.worker.collection.author())
    }

    /// Another author's version stays beside the new one, but an author has only one.
    fn check_rivals<'v>(
        &mut self,
        path: &str,
        rivals: impl Iterator<Item = &'v Version>,
    ) -> Result<(), Failure> {
        let (own, others): (Vec<_>, Vec<_>) =
            rivals.partition(|it| it.entry.author() == self.worker.collection.author());
        // A folder's first push is meant to replace what its author pushed before.
        if !own.is_empty() && self.index.state().inode.is_some() {
            return Err(OWN_CONFLICT.into());
        }
        if !others.is_empty() {
            self.worker.report(Event::Conflict { path: path.to_owned(), copy: None });
        }
        Ok(())
    }

    fn body(
        &self,
        path: &str,
        stat: &Stat,
        content: Content,
        bytes: Option<Bytes>,
        versions: &Versions,
    ) -> Result<Body, Failure> {
        let most = self.worker.collection.definition().max_inline(&layout::entry_path(path));
        if let Some(bytes) = bytes.filter(|bytes| bytes.len() <= most) {
            if content.kind == Kind::Link {
                layout::check_link(path, &bytes)?;
            }
            return Ok(Body::Value(Value::Inline(bytes), stat.stamp.size));
        }
        // Sealing the same bytes again would make a new object, which would have to travel.
        let same = versions.heads.iter().filter(|head| head.content.hash == content.hash);
        let mut stored = same.filter_map(|head| head.entry.object());
        Ok(match stored.find(|object| objects::is_stored(self.worker, object)) {
            Some(object) => Body::Value(Value::Object(object), stat.stamp.size),
            None => Body::File(*stat),
        })
    }

    /// A side entry that replaces the other authors' versions, but for unknown heads.
    fn replacing(
        &self,
        path: &str,
        versions: &Versions,
        is_known: impl Fn(&Version) -> bool,
    ) -> Meta {
        let heads = versions.heads.iter().filter(|head| is_known(head));
        let all = heads.map(|it| (it.entry.author(), it.entry.sequence()));
        let all = all.chain(versions.replaced.iter().copied());
        // Folders cannot differ, so they have no conflicts.
        let others =
            all.filter(|it| it.0 != self.worker.collection.author() && !path.ends_with('/'));
        Meta { replaces: others.collect(), ..Meta::default() }
    }

    fn stage(
        &mut self,
        path: &str,
        mut meta: Meta,
        body: Body,
        record: Option<Record>,
    ) -> Result<(), Failure> {
        let needs_path = meta != Meta::default() || layout::entry_path(path) != path;
        meta.path = (needs_path && layout::is_long(path)).then(|| path.to_owned());
        let change = Change::new(self.worker, path, (self.own_meta(path), meta), body, record)?;
        Ok(self.batcher.add(change, self.worker, self.index, self.tree)?)
    }
}
