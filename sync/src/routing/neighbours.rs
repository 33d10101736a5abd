//! The nodes at the far ends of this node's links.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::replace;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::{FaceId, Instant};
use namecast_names::{Name, PublicKey};
use tracing::warn;

use super::access::{Offer, Relation};
use super::dialogue::{Dialogue, Notice};
use super::features::{EXTENSIONS, Features};
use crate::collection::{Definition, SliceHash};
use crate::payload::NeedsNewer;
use crate::timers::Timers;

/// Taken for a link's round trip until it has been measured.
const ASSUMED_RTT: Duration = Duration::from_millis(100);

/// A neighbour is heard at one notice in this long, which bounds the signatures that it costs.
const NOTICE_SPACING: Duration = Duration::from_micros(500);

/// How far ahead of that pace a neighbour may get. Beyond it, its messages go unanswered.
const BURST: Duration = Duration::from_secs(1);

/// A Namecast node on a native face.
#[derive(Debug)]
pub(super) struct Neighbour {
    pub(super) key: PublicKey,
    pub(super) dialled: bool,
    pub(super) own_offer: Offer,
    pub(super) features: Features,
    /// Unset until it has made its offer, and for an uplink that may not be a router.
    pub(super) relation: Option<Relation>,
    pub(super) up: bool,
    pub(super) admitted: bool,
    /// Whether it is closed and has asked for passes.
    pub(super) wants_passes: bool,
    /// Whether it has accepted one.
    pub(super) took_pass: bool,
    pub(super) rtt: Option<Duration>,
    pub(super) prefixes: BTreeSet<Name>,
    pub(super) joins: BTreeSet<SliceHash>,
    dialogue: Dialogue,
    busy_until: Instant,
    /// Whether the log says yet that one end of the link is too old for the other.
    mismatch_logged: bool,
}

impl Neighbour {
    pub(super) fn new(key: PublicKey, dialled: bool, own_offer: Offer, admitted: bool) -> Self {
        Self {
            key,
            dialled,
            own_offer,
            features: Features::default(),
            relation: None,
            up: true,
            admitted,
            wants_passes: false,
            took_pass: false,
            rtt: None,
            prefixes: BTreeSet::new(),
            joins: BTreeSet::new(),
            dialogue: Dialogue::default(),
            busy_until: Instant::ZERO,
            mismatch_logged: false,
        }
    }

    /// What it is to this node, if traffic may flow now.
    pub(super) fn in_use(&self) -> Option<Relation> {
        self.relation.filter(|_| self.up && self.admitted)
    }

    /// Whether this node has to tell the routers that keep collections of what it joins. A leaf
    /// cannot, and a router of the first release does not.
    pub(super) fn needs_offering_for(&self) -> bool {
        self.in_use().is_some_and(|it| it == Relation::Downlink || !self.features.has(EXTENSIONS))
    }

    /// The cost of a route through it: its round trip in microseconds.
    pub(super) fn cost(&self) -> u64 {
        self.rtt.unwrap_or(ASSUMED_RTT).as_micros() as u64
    }
}

/// All the neighbours, and the turn of each to be spoken to.
#[derive(Debug, Default)]
pub(super) struct Neighbours {
    by_face: BTreeMap<FaceId, Neighbour>,
    turns: Timers<FaceId>,
}

impl Neighbours {
    pub(super) fn insert(&mut self, face: FaceId, neighbour: Neighbour) {
        self.by_face.insert(face, neighbour);
    }

    pub(super) fn remove(&mut self, face: FaceId) -> Option<Neighbour> {
        self.turns.set(face, None);
        self.by_face.remove(&face)
    }

    pub(super) fn get(&self, face: FaceId) -> Option<&Neighbour> {
        self.by_face.get(&face)
    }

    pub(super) fn get_mut(&mut self, face: FaceId) -> Option<&mut Neighbour> {
        self.by_face.get_mut(&face)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (FaceId, &Neighbour)> {
        self.by_face.iter().map(|(&face, neighbour)| (face, neighbour))
    }

    pub(super) fn is_in_use(&self, face: FaceId) -> bool {
        self.get(face).and_then(Neighbour::in_use).is_some()
    }

    /// Does nothing on a plain face, where nobody would understand.
    pub(super) fn tell(&mut self, face: FaceId, notice: Notice) {
        if let Some(neighbour) = self.by_face.get_mut(&face) {
            neighbour.dialogue.tell(notice);
            self.turns.set(face, Some(Instant::ZERO));
        }
    }

    pub(super) fn hear(&mut self, now: Instant, face: FaceId, message: &[u8]) -> Vec<Notice> {
        let heeded = self.by_face.get_mut(&face).filter(|it| it.busy_until <= now + BURST);
        let Some(neighbour) = heeded else { return Vec::new() };
        let notices = neighbour.dialogue.hear(message);
        let work = NOTICE_SPACING * notices.len() as u32;
        neighbour.busy_until = neighbour.busy_until.max(now) + work;
        self.turns.set(face, Some(Instant::ZERO));
        if notices.iter().any(Result::is_err) && !replace(&mut neighbour.mismatch_logged, true) {
            warn!("skipping a notice from {}: {NeedsNewer}", neighbour.key);
        }
        notices.into_iter().flatten().collect()
    }

    /// Whether a collection may be joined through `face`. A plain forwarder reads no definition.
    pub(super) fn can_join(&mut self, face: FaceId, definition: &Definition) -> bool {
        let Some(neighbour) = self.by_face.get_mut(&face) else { return true };
        let can = definition.extensions().is_empty() || neighbour.features.has(EXTENSIONS);
        if !can && !replace(&mut neighbour.mismatch_logged, true) {
            warn!("{:?} cannot pass the node {}: {NeedsNewer}", definition.name(), neighbour.key);
        }
        can
    }

    /// The messages that are due. A neighbour that has stopped listening gets `None`.
    pub(super) fn speak(&mut self, now: Instant) -> Vec<(FaceId, Option<Bytes>)> {
        let mut messages = Vec::new();
        for face in self.turns.take_due(now) {
            let Some(Neighbour { dialogue, rtt, .. }) = self.by_face.get_mut(&face) else {
                continue;
            };
            if dialogue.is_swamped() {
                messages.push((face, None));
            } else if let Some(message) = dialogue.speak(now, rtt.unwrap_or(ASSUMED_RTT)) {
                messages.push((face, Some(message)));
            }
            self.turns.set(face, dialogue.next_deadline());
        }
        messages
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.turns.next_deadline()
    }
}
