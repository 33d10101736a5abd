//! Writing to the folder what has changed in a collection.

mod pass;
mod writer;

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use self::pass::{Pass, Restore};
use super::error::at;
use super::index::{Index, State};
use super::tree::Tree;
use super::view::View;
use super::worker::Worker;
use super::{FolderError, Options, objects};
use crate::ObjectRef;
use crate::collection::{CollectionError, RootHash};
use crate::payload::NeedsNewer;

/// How long a replica has to be still before it is read. The entries of one write come closer.
const QUIET: Duration = Duration::from_millis(25);

/// The same, before two versions are taken for a conflict: time to send a lost side entry again.
const QUIET_FOR_CONFLICT: Duration = Duration::from_secs(1);

/// How often a pull that waits looks at the replica and at its objects.
const POLL: Duration = Duration::from_millis(50);

/// While objects keep arriving, those that are whole are written this often.
const BETWEEN_PASSES: Duration = Duration::from_secs(3);

/// How long no byte may arrive before files are given up. The store tries again within 30 s.
const STALL: Duration = Duration::from_secs(35);

const STALLED: &str = "no node that holds it has answered for 35 s; check that one is running \
                       and connected, then pull again to resume";

/// The paths whose objects the store has yet to copy.
type Waiting = BTreeMap<String, Vec<ObjectRef>>;

struct Pull<'a> {
    worker: &'a mut Worker,
    options: Options,
    tree: Tree,
    index: Index,
    waiting: Waiting,
    /// The replica's root at the last pass.
    root: Option<RootHash>,
    /// How many bytes of objects were last missing, and since when.
    lacking: (u64, Instant),
}

pub(super) fn run(worker: &mut Worker, options: Options) -> Result<(), FolderError> {
    worker.wait(worker.collection.synced())?;
    fs::create_dir_all(&worker.folder.path).map_err(at(&worker.folder.path))?;
    worker.folder = worker.folder.resolved()?;
    let (tree, index) = (Tree::open(&worker.folder.path)?, Index::of(worker));
    let (waiting, lacking) = (Waiting::new(), (0, Instant::now()));
    let mut pull = Pull { worker, options, tree, index, waiting, root: None, lacking };
    loop {
        pull.pass()?;
        if !pull.waiting.is_empty() && pull.await_objects()? {
            continue;
        }
        pull.sum_up()?;
        if !options.watch {
            return Ok(());
        }
        pull.await_change()?;
    }
}

impl Pull<'_> {
    fn pass(&mut self) -> Result<(), FolderError> {
        let Self { worker, tree, index, .. } = self;
        let is_first = self.root.is_none();
        for quiet in [QUIET, QUIET_FOR_CONFLICT] {
            worker.settle(quiet)?;
            let _turn = index.take_turn(worker)?;
            self.root = Some(worker.collection.root());
            let view = View::read(&worker.collection, index)?;
            if quiet == QUIET && pass::has_new_conflict(&view, index) {
                continue;
            }
            tree.reopen(&worker.folder.path)?;
            index.set_state(State { inode: Some(tree.inode), ..index.state() });
            // Later, a file that is missing here has been removed, and a push may be about to say so.
            let restore = if is_first { Restore::All } else { Restore::Only(&self.waiting) };
            let waiting = Pass::new(worker, index, tree, &view).run(self.options, restore);
            let saved = index.save();
            self.waiting = waiting?;
            return saved;
        }
        Ok(())
    }

    /// Waits until another pass is worth making, and says `false` if the objects stop coming.
    fn await_objects(&mut self) -> Result<bool, FolderError> {
        let mut missing: Vec<_> = self.waiting.values().flatten().copied().collect();
        let size =
            |objects: &[ObjectRef]| objects.iter().map(|it| it.len).fold(0, u64::saturating_add);
        let (count, total, started) = (missing.len(), size(&missing), Instant::now());
        loop {
            let looking = Instant::now();
            missing.retain(|object| !objects::is_stored(self.worker, object));
            let parts = missing.iter().map(|object| objects::fetched(self.worker, object));
            let done = parts.fold(total - size(&missing), u64::saturating_add);
            self.worker.meter.set(done, total);
            if total.saturating_sub(done) != self.lacking.0 {
                self.lacking = (total.saturating_sub(done), Instant::now());
            }
            let is_time = started.elapsed() >= BETWEEN_PASSES;
            if missing.is_empty() || (missing.len() < count && is_time) {
                return Ok(true);
            }
            if self.lacking.1.elapsed() >= STALL {
                return Ok(false);
            }
            if self.has_changed() && (self.options.watch || is_time) {
                return Ok(true);
            }
            self.worker.sleep(POLL.max(looking.elapsed() * 4))?;
        }
    }

    fn await_change(&mut self) -> Result<(), FolderError> {
        loop {
            self.worker.sleep(if self.waiting.is_empty() { POLL } else { BETWEEN_PASSES })?;
            let is_stored = |object| objects::is_stored(self.worker, object);
            if self.has_changed() || self.waiting.values().any(|it| it.iter().all(is_stored)) {
                return Ok(());
            }
        }
    }

    fn has_changed(&self) -> bool {
        self.root != Some(self.worker.collection.root())
    }

    /// Fails afterwards if the replica is known to lack entries.
    fn sum_up(&mut self) -> Result<(), FolderError> {
        if self.waiting.is_empty() {
            self.lacking.0 = 0;
        }
        self.waiting.keys().for_each(|path| self.worker.skip(path, STALLED.to_owned()));
        self.worker.sum_up()?;
        match &self.worker.collection {
            it if it.is_full() => Err(FolderError::Full),
            it if it.needs_newer() => Err(CollectionError::from(NeedsNewer).into()),
            _ => Ok(()),
        }
    }
}
