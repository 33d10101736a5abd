//! The nodes at the far ends of this node's links.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::replace;
use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::{FaceId, Instant, Timers};
use namecast_names::{Name, PublicKey};
use tracing::{debug, warn};

use super::Refusal;
use super::access::{Credential, LinkRole, Relation};
use super::features::{EXTENSIONS, Features};
use super::notices::{Notice, NoticeExchange};
use crate::collection::{Definition, SliceHash};
use crate::payload::NeedsNewer;
use crate::topic::Pattern;

/// Taken for a link's round trip until it has been measured.
const ASSUMED_RTT: Duration = Duration::from_millis(100);

/// A rate limit of one notice in this time, which bounds the signature checks for one neighbour.
const NOTICE_SPACING: Duration = Duration::from_micros(500);

/// How far a neighbour may run ahead of that rate before its messages are dropped.
const BURST: Duration = Duration::from_secs(1);

/// The least time between two warnings about notices from a later version.
const WARNING_SPACING: Duration = Duration::from_secs(60);

/// A Namecast node on a native face.
#[derive(Debug)]
pub(super) struct Neighbour {
    pub(super) key: PublicKey,
    pub(super) dialled: bool,
    pub(super) own_role: LinkRole,
    pub(super) features: Features,
    /// Unset until it has sent its role, and for a would-be uplink that is not a listed router.
    pub(super) relation: Option<Relation>,
    pub(super) up: bool,
    pub(super) admitted: bool,
    /// What it was admitted by, unless that was its key.
    pub(super) pass: Option<Credential>,
    /// Why its link is of no use, admitted or not.
    pub(super) refusal: Option<Refusal>,
    /// Whether it is closed and has asked for passes.
    pub(super) wants_passes: bool,
    /// Whether it has accepted one of our passes.
    pub(super) accepted_pass: bool,
    pub(super) rtt: Option<Duration>,
    pub(super) prefixes: BTreeSet<Name>,
    pub(super) joins: BTreeSet<SliceHash>,
    /// Its patterns, and how many links each has crossed.
    pub(super) watches: BTreeMap<Pattern, u8>,
    /// The address from which its packets come, on QUIC.
    pub(super) address: Option<SocketAddr>,
    /// The address from which it says that this node's packets come.
    pub(super) observed: Option<SocketAddr>,
    /// Whether it offers to take part in the mesh of direct links.
    pub(super) meshing: bool,
    /// Whether both ends do.
    pub(super) meshed: bool,
    /// Whether its direct link is about to be closed.
    pub(super) retiring: bool,
    exchange: NoticeExchange,
    /// When the notices received so far would have ended, at the rate limit.
    busy_until: Instant,
    /// Whether the log already says that one end of the link is too old for the other.
    mismatch_logged: bool,
}

impl Neighbour {
    pub(super) fn new(key: PublicKey, dialled: bool, own_role: LinkRole, admitted: bool) -> Self {
        Self {
            key,
            dialled,
            own_role,
            features: Features::default(),
            relation: None,
            up: true,
            admitted,
            pass: None,
            refusal: None,
            wants_passes: false,
            accepted_pass: false,
            rtt: None,
            prefixes: BTreeSet::new(),
            joins: BTreeSet::new(),
            watches: BTreeMap::new(),
            address: None,
            observed: None,
            meshing: false,
            meshed: false,
            retiring: false,
            exchange: NoticeExchange::default(),
            busy_until: Instant::ZERO,
            mismatch_logged: false,
        }
    }

    /// What it is to this node, if traffic may flow now.
    pub(super) fn in_use(&self) -> Option<Relation> {
        self.relation.filter(|_| self.up && self.admitted && !self.retiring)
    }

    /// Whether this node must offer keepers the collections that it joins. A leaf cannot make
    /// offers itself, and a router of the first release does not.
    pub(super) fn needs_offering_for(&self) -> bool {
        self.in_use().is_some_and(|it| it == Relation::Downlink || !self.features.has(EXTENSIONS))
    }

    /// Counts `work` against its rate limit.
    pub(super) fn charge(&mut self, now: Instant, work: Duration) {
        self.busy_until = self.busy_until.max(now) + work;
    }

    /// The cost of a route through it: its round trip in microseconds.
    pub(super) fn cost(&self) -> u64 {
        self.rtt.unwrap_or(ASSUMED_RTT).as_micros() as u64
    }
}

/// All the neighbours, and when each is next due a message.
#[derive(Debug, Default)]
pub(super) struct Neighbours {
    by_face: BTreeMap<FaceId, Neighbour>,
    send_timers: Timers<FaceId>,
    next_warning: Instant,
}

impl Neighbours {
    pub(super) fn insert(&mut self, face: FaceId, neighbour: Neighbour) {
        self.by_face.insert(face, neighbour);
    }

    pub(super) fn remove(&mut self, face: FaceId) -> Option<Neighbour> {
        self.send_timers.set(face, None);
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

    /// A direct link carries adverts only as part of the mesh.
    pub(super) fn carries_adverts(&self, face: FaceId) -> bool {
        self.get(face)
            .is_some_and(|it| it.in_use().is_some_and(|is| is != Relation::Direct || it.meshed))
    }

    /// Queues a notice. Does nothing on a plain face, whose far end knows no notices.
    pub(super) fn send(&mut self, face: FaceId, notice: Notice) {
        if let Some(neighbour) = self.by_face.get_mut(&face) {
            neighbour.exchange.queue(notice);
            self.send_timers.set(face, Some(Instant::ZERO));
        }
    }

    pub(super) fn receive(&mut self, now: Instant, face: FaceId, message: &[u8]) -> Vec<Notice> {
        let Some(neighbour) = self.by_face.get_mut(&face) else { return Vec::new() };
        if neighbour.busy_until > now + BURST {
            // It gets no acknowledgement, so the neighbour sends it again later.
            debug!("dropped a routing message from {}: over the rate limit", neighbour.key);
            return Vec::new();
        }
        let notices = neighbour.exchange.receive(message);
        neighbour.charge(now, NOTICE_SPACING * notices.len() as u32);
        self.send_timers.set(face, Some(Instant::ZERO));
        let key = neighbour.key;
        if notices.iter().any(Result::is_err) {
            // Anyone can connect again and again, so the warning has a rate limit too.
            if self.next_warning <= now && !replace(&mut neighbour.mismatch_logged, true) {
                self.next_warning = now + WARNING_SPACING;
                warn!("skipping a notice from {key}: {NeedsNewer}");
            } else {
                debug!("skipping a notice from {key}: {NeedsNewer}");
            }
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

    /// The messages that are due. `None` means that the neighbour's queue has overflowed.
    pub(super) fn poll_transmit(&mut self, now: Instant) -> Vec<(FaceId, Option<Bytes>)> {
        let mut messages = Vec::new();
        for face in self.send_timers.take_due(now) {
            let Some(Neighbour { exchange, rtt, .. }) = self.by_face.get_mut(&face) else {
                continue;
            };
            if exchange.is_overflowing() {
                debug!("closing face {face}: it has stopped acknowledging notices");
                messages.push((face, None));
            } else if let Some(message) = exchange.poll_transmit(now, rtt.unwrap_or(ASSUMED_RTT)) {
                messages.push((face, Some(message)));
            }
            self.send_timers.set(face, exchange.next_deadline());
        }
        messages
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.send_timers.next_deadline()
    }
}
