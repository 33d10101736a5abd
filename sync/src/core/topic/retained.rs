//! Following the retained values of topics. Each is in a collection of its own.

use std::collections::{BTreeMap, BTreeSet};

use namecast_names::PublicKey;
use tracing::warn;

use super::Writers;
use crate::collection::{Entry, Replica, SliceHash};
use crate::core::Context;
use crate::feed::Update;
use crate::object::ObjectRef;
use crate::topic::{Keeper, Naming, RETAINED_PATH, retained_collection};

/// The most that one pattern follows: half of what a relay lets one neighbour join.
const MAX_TOPICS: usize = 8192;
/// The most that are asked for at once.
const WINDOW: usize = 64;

#[derive(Default)]
pub(super) struct Retained {
    topics: BTreeMap<SliceHash, KeptTopic>,
    /// Those that wait for their turn, have yet to catch up, and may have a new value.
    queued: BTreeSet<SliceHash>,
    syncing: BTreeSet<SliceHash>,
    changed: BTreeSet<SliceHash>,
    warned: bool,
}

struct KeptTopic {
    name: String,
    keepers: BTreeSet<Keeper>,
    /// The author and sequence of the value that was last reported.
    reported: Option<(PublicKey, u64)>,
}

impl Retained {
    pub(super) fn on_keeper(
        &mut self,
        cx: &mut Context<'_>,
        name: String,
        keeper: Keeper,
        is_live: bool,
    ) {
        let definition = retained_collection(&name);
        let slice = definition.slice();
        if let Some(KeptTopic { keepers, .. }) = self.topics.get_mut(&slice) {
            _ = if is_live { keepers.insert(keeper) } else { keepers.remove(&keeper) };
            if keepers.is_empty() {
                self.topics.remove(&slice);
                for stage in [&mut self.queued, &mut self.syncing, &mut self.changed] {
                    stage.remove(&slice);
                }
                cx.leave(slice);
            }
        } else if self.topics.len() == MAX_TOPICS {
            if !std::mem::replace(&mut self.warned, true) {
                warn!("a pattern follows at most {MAX_TOPICS} retained values, and misses others");
            }
        } else if is_live && definition.check().is_ok() {
            self.topics.insert(slice, KeptTopic { name, keepers: [keeper].into(), reported: None });
            self.queued.insert(slice);
        }
    }

    pub(super) fn on_synced(&mut self, slice: SliceHash) {
        self.syncing.remove(&slice);
        self.on_change(slice);
    }

    pub(super) fn on_change(&mut self, slice: SliceHash) {
        if self.topics.contains_key(&slice) && !self.syncing.contains(&slice) {
            self.changed.insert(slice);
        }
    }

    /// Other authors may count now.
    pub(super) fn look_again(&mut self) {
        self.changed.extend(self.topics.keys().filter(|slice| !self.syncing.contains(slice)));
    }

    pub(super) fn advance(&mut self, cx: &mut Context<'_>) {
        while self.syncing.len() < WINDOW
            && let Some(slice) = self.queued.pop_first()
        {
            self.syncing.insert(cx.join_quietly(retained_collection(&self.topics[&slice].name)));
        }
    }

    /// The next value to report, and the object that holds it if it is large.
    pub(super) fn poll(
        &mut self,
        cx: &Context<'_>,
        writers: &Writers,
    ) -> Option<(Update, Option<ObjectRef>)> {
        loop {
            let slice = self.changed.pop_first()?;
            let admit = |author| writers.admit(cx, author);
            let entry = cx.collection(slice).and_then(|replica| latest(replica, admit));
            let Some((entry, topic)) = entry.zip(self.topics.get_mut(&slice)) else { continue };
            let id = (entry.author(), entry.sequence());
            if topic.reported.replace(id) == Some(id) {
                continue;
            }
            let feed = Naming::new(cx.root(), &topic.name).values(&entry.author(), 0);
            let value = entry.value().cloned().unwrap_or_default();
            let mut update = Update::unsigned(feed, entry.sequence(), value);
            (update.topic, update.retained) = (topic.name.clone(), true);
            // Its author is probably asleep.
            let object = entry.object().zip(topic.keepers.first());
            return Some((
                update,
                object.map(|(object, keeper)| ObjectRef { holder: keeper.node, ..object }),
            ));
        }
    }

    pub(super) fn is_settled(&self) -> bool {
        self.queued.is_empty() && self.syncing.is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.topics.is_empty()
    }
}

/// Anyone can write to the collection, so a stranger's value or removal must not hide a writer's.
fn latest(replica: &Replica, admit: impl Fn(PublicKey) -> bool) -> Option<&Entry> {
    if replica.remover(RETAINED_PATH).is_some_and(&admit) {
        return None;
    }
    replica.merged(RETAINED_PATH).filter(|entry| admit(entry.author())).or_else(|| {
        let values = replica.entries().filter(|it| it.path() == RETAINED_PATH && !it.is_line());
        values.filter(|it| admit(it.author())).max_by_key(|it| (it.sequence(), it.author()))
    })
}
