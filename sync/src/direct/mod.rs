//! Direct links: choosing whom to link to, and arranging it through the network.
//!
//! A node watches whose packets reach it through others, looks up the nodes that hold those keys,
//! and offers them its addresses. If the answer is yes, both drivers dial at once, which opens both
//! NATs. What then crosses the link is up to routing.

mod candidates;
mod choice;
mod correspondents;
mod peers;
mod signal;
mod status;

use std::collections::{BTreeSet, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use namecast_forwarder::{FaceId, Forwarder, Instant, RateLimit};
use namecast_names::{Data, Interest, NackReason, Packet, PublicKey};
use tracing::{debug, info, warn};

use self::candidates::{Budget, OwnAddresses};
use self::choice::{Contender, MAX_LINKS, Slots};
use self::correspondents::Correspondents;
use self::peers::{Peers, Stage};
use self::signal::{Answer, Offer, Request};
pub use self::status::{DirectStatus, PunchError};
use crate::routing::{NodeIdentity, Routing};

/// How long a driver dials for a [`DirectAction::Punch`].
pub(crate) const PUNCH_TIME: Duration = Duration::from_secs(2);

/// How often traffic is measured, and the links are reconsidered.
const TICK: Duration = Duration::from_millis(250);

/// How long a link that is given up stays open, for its feeds to be handed over.
const RETIREMENT: Duration = Duration::from_millis(1500);

/// The limits on the lookups that are sent, on the offers that are sent, and on those checked.
const LOOKUPS: RateLimit = RateLimit::new(Duration::from_millis(125), 64);
const OFFERS_OUT: RateLimit = RateLimit::new(Duration::from_millis(250), 16);
const OFFERS_IN: RateLimit = RateLimit::new(Duration::from_millis(20), 64);

/// What the driver must do.
#[derive(Debug)]
pub(crate) enum DirectAction {
    /// Dial `node` at all these addresses, and accept its call, for [`PUNCH_TIME`].
    Punch {
        node: PublicKey,
        addresses: Vec<SocketAddr>,
    },
    Close(FaceId),
}

/// How a node reaches others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reach {
    Relayed,
    DirectOnly,
    CutOff,
}

#[derive(Debug)]
pub(crate) struct Direct {
    me: NodeIdentity,
    /// The application face for lookups and offers.
    pub(crate) face: FaceId,
    own: OwnAddresses,
    correspondents: Correspondents,
    peers: Peers,
    budget: Budget,
    lookups: RateLimit,
    offers_out: RateLimit,
    offers_in: RateLimit,
    reach: Reach,
    next_tick: Instant,
    /// Whether something has happened that should not wait for the next tick.
    urgent: bool,
    rng: fastrand::Rng,
    actions: VecDeque<DirectAction>,
}

impl Direct {
    pub(crate) fn new(now: Instant, me: NodeIdentity, face: FaceId, seed: u64) -> Self {
        Self {
            me,
            face,
            own: OwnAddresses::default(),
            correspondents: Correspondents::default(),
            peers: Peers::default(),
            budget: Budget::default(),
            lookups: LOOKUPS,
            offers_out: OFFERS_OUT,
            offers_in: OFFERS_IN,
            reach: Reach::CutOff,
            next_tick: now,
            urgent: false,
            rng: fastrand::Rng::with_seed(seed),
            actions: VecDeque::new(),
        }
    }

    /// Takes the addresses of the driver's socket on this machine's interfaces.
    #[cfg(all(feature = "node", not(target_family = "wasm")))]
    pub(crate) fn set_local_addresses(&mut self, addresses: Vec<SocketAddr>) {
        self.own.local = addresses;
    }

    /// Whether a link to `node` is being punched.
    pub(crate) fn awaits(&self, node: PublicKey) -> bool {
        matches!(self.peers.stage(node), Some(Stage::Punching { .. }))
    }

    /// Takes the link that was awaited, which leads to `address`.
    pub(crate) fn on_link(
        &mut self,
        now: Instant,
        (node, address): (PublicKey, SocketAddr),
        face: FaceId,
        routing: &mut Routing,
    ) {
        info!("linked directly to {node} at {address}");
        if matches!(self.peers.stage(node), Some(Stage::Punching { addresses, .. }) if addresses.contains(&address))
        {
            self.budget.refund(address);
        }
        self.peers.advance(node, Stage::Linked { face, since: now, bytes: 0 });
        let links = self.peers.at(|stage| matches!(stage, Stage::Linked { .. }));
        if links.len() > MAX_LINKS
            && let Some(Contender { key, .. }) = choice::weakest(self.key(), &links)
            && let Some(&Stage::Linked { face, .. }) = self.peers.stage(key)
        {
            debug!("giving up the direct link to {key}, which has the least traffic");
            routing.retire(now, face);
            self.peers.advance(key, Stage::Retiring { face, deadline: now + RETIREMENT });
        }
    }

    pub(crate) fn on_face_removed(&mut self, now: Instant, face: FaceId) {
        let Some((node, _)) = self.peers.faces().find(|&(_, it)| it == face) else { return };
        let is_retired = matches!(self.peers.stage(node), Some(Stage::Retiring { .. }));
        self.peers.fail(now, node, if is_retired { PunchError::Full } else { PunchError::Lost });
    }

    pub(crate) fn on_packet(
        &mut self,
        now: Instant,
        packet: Packet,
        routing: &Routing,
        fw: &mut Forwarder,
    ) {
        self.observe(now, routing);
        match (Request::parse(&self.me, packet.name()), packet) {
            (request, Packet::Interest(interest)) => {
                let answer =
                    request.and_then(|request| self.answer(now, request, &interest, routing));
                let refusal = Packet::Nack(interest, NackReason::NoRoute);
                fw.submit(now, self.face, answer.map_or(refusal, Packet::Data));
            }
            (Some(Request::Lookup(key)), Packet::Data(data)) => {
                match signal::holder(&self.me, key, &data) {
                    Some(node) => self.correspondents.resolve(key, node),
                    None => return debug!("dropped an answer that does not prove who holds {key}"),
                }
                self.urgent = true;
            }
            (Some(Request::Offer(node)), Packet::Data(data)) => self.on_answer(now, node, &data),
            // A refused request is repeated when a silent one would be.
            (_, packet) => debug!("no direct link comes of {}", packet.name()),
        }
    }

    pub(crate) fn next_deadline(&self) -> Instant {
        self.next_tick
    }

    pub(crate) fn tick(&mut self, now: Instant, routing: &Routing, fw: &Forwarder) {
        (self.next_tick, self.urgent) = (now + TICK, true);
        self.observe(now, routing);
        self.correspondents.tick(now);
        self.budget.prune(now);
        self.peers.prune(now);
        let mut failures = Vec::new();
        for (node, peer) in self.peers.iter_mut() {
            match &mut peer.stage {
                Stage::Offered { deadline, .. } if *deadline <= now => {
                    self.correspondents.unresolve(node);
                    failures.push((node, PunchError::Unanswered));
                }
                Stage::Punching { addresses, deadline } if *deadline <= now => {
                    failures.push((node, PunchError::Blocked(std::mem::take(addresses))));
                }
                Stage::Linked { face, bytes, .. } if let Some(link) = fw.face(*face) => {
                    let total = link.traffic.bytes_in + link.traffic.bytes_out;
                    peer.rate.add(total - std::mem::replace(bytes, total));
                    peer.rate.tick();
                    // Without a relay it could not be punched again, so it may as well revive.
                    if !link.up && routing.has_router() {
                        self.actions.push_back(DirectAction::Close(*face));
                    }
                }
                Stage::Retiring { face, deadline } if *deadline <= now => {
                    self.actions.push_back(DirectAction::Close(*face));
                }
                _ => {}
            }
        }
        failures.into_iter().for_each(|(node, error)| self.peers.fail(now, node, error));
        self.report_reach(now, routing);
    }

    /// Takes in the forwarder's usage, and seeks links. Returns whether it may have sent anything.
    pub(crate) fn advance(&mut self, now: Instant, routing: &Routing, fw: &mut Forwarder) -> bool {
        while let Some(usage) = fw.poll_usage() {
            self.urgent |= self.correspondents.on_usage(now, usage);
        }
        let seeks =
            std::mem::take(&mut self.urgent) && routing.is_connected() && !self.own.is_empty();
        if seeks {
            self.send_lookups(now, routing, fw);
            self.send_offers(now, routing, fw);
        }
        seeks
    }

    pub(crate) fn poll(&mut self) -> Option<DirectAction> {
        self.actions.pop_front()
    }

    pub(crate) fn status(&self, routing: &Routing) -> DirectStatus {
        DirectStatus {
            observed: self.own.observed.clone(),
            faces: self.peers.faces().map(|(_, face)| face).collect(),
            failures: self.peers.errors().collect(),
            mesh: routing.mesh_size(),
        }
    }

    fn key(&self) -> PublicKey {
        self.me.node.public()
    }

    /// Keeps the last addresses when the relay goes, since a NAT keeps its mapping.
    fn observe(&mut self, now: Instant, routing: &Routing) {
        let observed = Vec::from_iter(routing.observed().collect::<BTreeSet<_>>());
        if !observed.is_empty() && observed != self.own.observed {
            self.own.observed = observed;
            self.peers.retry_all(now);
        }
    }

    fn report_reach(&mut self, now: Instant, routing: &Routing) {
        let reach = match (routing.has_router(), routing.direct_links()) {
            (true, _) => Reach::Relayed,
            (false, 0) => Reach::CutOff,
            (false, _) => Reach::DirectOnly,
        };
        match reach {
            _ if std::mem::replace(&mut self.reach, reach) == reach => {}
            Reach::Relayed => {
                self.correspondents.retry_all();
                self.peers.retry_all(now);
            }
            Reach::DirectOnly => warn!("no relay answers; carrying on over direct links"),
            Reach::CutOff => {
                warn!("cut off: no relay answers and there is no direct link; still trying")
            }
        }
    }

    fn send_lookups(&mut self, now: Instant, routing: &Routing, fw: &mut Forwarder) {
        let neighbours: BTreeSet<_> = routing.links().map(|(key, _)| key).collect();
        let mut keys: Vec<_> = self.correspondents.unresolved(now).collect();
        choice::rank(self.key(), &mut keys);
        for Contender { key, .. } in keys {
            if neighbours.contains(&key) && !self.peers.faces().any(|(node, _)| node == key) {
                continue;
            }
            if !self.lookups.try_take(now) {
                break;
            }
            self.correspondents.on_lookup_sent(now, key);
            if let Some(lookup) = signal::lookup(&self.me, key, self.rng.u32(..)) {
                fw.submit(now, self.face, Packet::Interest(lookup));
            }
        }
    }

    fn send_offers(&mut self, now: Instant, routing: &Routing, fw: &mut Forwarder) {
        let nodes =
            self.correspondents.nodes().into_iter().map(|(key, rate)| Contender { key, rate });
        let mut nodes: Vec<_> = nodes.filter(|&node| self.peers.is_due(now, node)).collect();
        nodes.retain(|node| node.key != self.key() && routing.may_link(&node.key));
        choice::rank(self.key(), &mut nodes);
        let mut slots = self.slots();
        for node in nodes {
            if !slots.have_room_for(node) {
                continue;
            }
            if !self.offers_out.try_take(now) {
                break;
            }
            let (from, nonce, candidates) = (self.key(), self.rng.u32(..), self.own.candidates());
            let offer = Offer { from, nonce, rate: node.rate, candidates };
            let Some(interest) = offer.sign(&self.me, node.key) else { continue };
            debug!("offering {} a direct link, for {} bytes a second", node.key, node.rate);
            let (offer, deadline) = (interest.name().clone(), now + signal::LIFETIME);
            self.peers.attempt(node, Stage::Offered { offer, deadline });
            fw.submit(now, self.face, Packet::Interest(interest));
            slots = self.slots();
        }
    }

    fn slots(&self) -> Slots {
        Slots {
            me: self.key(),
            held: self.peers.at(|it| !matches!(it, Stage::Retiring { .. } | Stage::Failed { .. })),
            retiring: self.peers.at(|it| matches!(it, Stage::Retiring { .. })).len(),
        }
    }

    fn answer(
        &mut self,
        now: Instant,
        request: Request,
        interest: &Interest,
        routing: &Routing,
    ) -> Option<Data> {
        match request {
            _ if self.own.is_empty() => None,
            Request::Lookup(key) => {
                signal::lookup_answer(interest.name(), routing.announcement_of(&key)?)
            }
            Request::Offer(node) if node == self.key() && self.offers_in.try_take(now) => {
                let Some(offer) = Offer::verify(&self.me, interest) else {
                    debug!("dropped an offer of a direct link: it is malformed, or not signed");
                    return None;
                };
                let answer = self.on_offer(now, &offer, routing);
                debug!("{} offers a direct link: {answer:?}", offer.from);
                answer.sign(&self.me, interest.name())
            }
            Request::Offer(_) => {
                debug!(
                    "dropped an offer of a direct link: for another node, or over the rate limit"
                );
                None
            }
        }
    }

    fn on_offer(&mut self, now: Instant, offer: &Offer, routing: &Routing) -> Answer {
        let node = Contender { key: offer.from, rate: offer.rate };
        match self.peers.stage(node.key) {
            // Its offer crossed ours.
            Some(Stage::Punching { .. }) => return Answer::Accepted(self.own.candidates()),
            Some(Stage::Offered { .. }) => {}
            Some(Stage::Linked { .. }) => return Answer::Declined,
            Some(Stage::Retiring { .. }) => return Answer::Full,
            _ if node.key == self.key() || !routing.may_link(&node.key) => return Answer::Declined,
            _ if !self.slots().have_room_for(node) => return Answer::Full,
            _ => {}
        }
        let Some(stage) = self.punch(now, node.key, &offer.candidates) else {
            return Answer::Declined;
        };
        // The traffic is its own word, so it gets no more credit than it needed for the link.
        let rate = node.rate.min(self.slots().price());
        self.peers.attempt(Contender { rate, ..node }, stage);
        Answer::Accepted(self.own.candidates())
    }

    fn on_answer(&mut self, now: Instant, node: PublicKey, data: &Data) {
        if !matches!(self.peers.stage(node), Some(Stage::Offered { offer, .. }) if offer == data.name())
        {
            return debug!("dropped an answer from {node}: its offer is no longer open");
        }
        let outcome = match Answer::verify(&self.me, node, data) {
            Some(Answer::Accepted(offered)) => {
                self.punch(now, node, &offered).ok_or(PunchError::NoAddress)
            }
            Some(Answer::Full) => Err(PunchError::Full),
            Some(Answer::Declined) => Err(PunchError::Declined),
            None => Err(PunchError::Unanswered),
        };
        match outcome {
            Ok(stage) => self.peers.advance(node, stage),
            Err(error) => self.peers.fail(now, node, error),
        }
    }

    /// Has the driver dial those of the `offered` addresses that the budget allows, if any.
    fn punch(&mut self, now: Instant, node: PublicKey, offered: &[SocketAddr]) -> Option<Stage> {
        let addresses = self.budget.spend(now, &self.own, offered);
        (!addresses.is_empty()).then(|| {
            debug!("punching through to {node} at {addresses:?}");
            self.actions.push_back(DirectAction::Punch { node, addresses: addresses.clone() });
            Stage::Punching { addresses, deadline: now + PUNCH_TIME + TICK }
        })
    }
}
