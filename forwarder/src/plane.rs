//! The faces, routes and content store, which plain Interests and feeds both use.

use std::collections::VecDeque;

use namecast_names::{Component, Data, Interest, Keypair, Name, Packet, Verified, Verifier};
use tracing::debug;

use crate::config::Config;
use crate::face::{FaceId, FaceRole};
use crate::link::{Face, LinkLayer};
use crate::report::{Counters, Usage};
use crate::route::{NextHop, Origin, Strategy};
use crate::table::{ContentStore, Faces, Fib};
use crate::time::Instant;

/// A signature check that fails counts as this many more against its face's rate limit.
const FORGERY_PENALTY: u32 = 9;

/// The most changed prefixes that are told apart. Past that, every route counts as changed.
const MAX_CHANGED: usize = 16;

#[derive(Debug)]
pub(crate) struct Plane {
    pub(crate) config: Config,
    pub(crate) links: LinkLayer,
    pub(crate) fib: Fib,
    pub(crate) store: ContentStore,
    pub(crate) rng: fastrand::Rng,
    /// What has come through other nodes, if that is being reported.
    pub(crate) usage: Option<VecDeque<Usage>>,
    verifier: Verifier,
    /// The prefixes of adverts.
    adverts: [Name; 2],
    /// The prefixes whose routes have changed since Interests were last moved.
    changed: Vec<Name>,
}

/// How far a packet may travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Only over local faces.
    Host,
    /// Never from one non-local face to another.
    Hop,
    Anywhere,
}

impl Scope {
    pub(crate) fn of(name: &Name) -> Self {
        match name.as_bytes() {
            bytes if bytes.starts_with(b"\x08\x09localhost") => Self::Host,
            bytes if bytes.starts_with(b"\x08\x08localhop") => Self::Hop,
            _ => Self::Anywhere,
        }
    }

    fn of_interest(interest: &Interest) -> Self {
        if interest.hop_limit() == Some(0) { Self::Host } else { Self::of(interest.name()) }
    }
}

impl Plane {
    pub(crate) fn new(config: Config, node: Keypair, verifier: Verifier, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let cs_packets = if config.caching { config.limits.cs_packets } else { 0 };
        let bases = [config.root.clone(), Name::from_iter(["localhop", "namecast"])];
        Self {
            links: LinkLayer::new(node, verifier.clone(), rng.u64(..)),
            fib: Fib::new(rng.u64(..)),
            store: ContentStore::new(cs_packets, config.limits.cs_bytes, rng.u64(..)),
            adverts: bases.map(|base| base.child(Component::keyword("sync"))),
            changed: Vec::new(),
            usage: None,
            config,
            rng,
            verifier,
        }
    }

    pub(crate) fn counters(&mut self) -> &mut Counters {
        &mut self.links.outbox.counters
    }

    pub(crate) fn is_advert(&self, name: &Name) -> bool {
        self.config.floors && self.adverts.iter().any(|prefix| name.starts_with(prefix))
    }

    /// Whether an advert is a collection's, and not routing's.
    pub(crate) fn is_tree_advert(&self, name: &Name) -> bool {
        name.starts_with(&self.adverts[0])
    }

    pub(crate) fn strategy(&self, name: &Name) -> Strategy {
        if self.is_advert(name) { Strategy::Multicast } else { self.fib.strategy(name) }
    }

    pub(crate) fn role(&self, face: FaceId) -> Option<FaceRole> {
        self.links.get(face).map(|face| face.role)
    }

    /// Reports a packet that a direct link to its source could have carried.
    pub(crate) fn meter(&mut self, from: FaceId, packet: &Packet) {
        if self.usage.is_some()
            && matches!(self.role(from), Some(FaceRole::Routed | FaceRole::Mesh))
            && let advert = self.is_advert(packet.name())
            && (advert || matches!(packet, Packet::Data(_)))
            && let (Some(key), Some(usage)) = (packet.name().author(), &mut self.usage)
        {
            usage.push_back(Usage { key, bytes: packet.wire().len(), advert });
        }
    }

    /// Whether a request may pass from one face to another.
    pub(crate) fn permits(&self, scope: Scope, from: FaceId, to: FaceId) -> bool {
        let permits = |from: &Face, to: &Face| {
            let in_scope = match scope {
                Scope::Host => to.spec.local,
                Scope::Hop => from.spec.local || to.spec.local,
                Scope::Anywhere => true,
            };
            let may_pass = match (from.role, to.role) {
                (FaceRole::Mesh, FaceRole::Mesh) => true,
                (direct, other) | (other, direct) if direct.is_direct() => {
                    other == FaceRole::Downstream
                }
                _ => self.config.transit || !(from.spec.dialled && to.spec.dialled),
            };
            in_scope && to.admitted && may_pass
        };
        from != to
            && self.links.get(from).zip(self.links.get(to)).is_some_and(|(a, b)| permits(a, b))
    }

    /// Where `interest` may go, and how to choose. A forwarding hint goes before its own name.
    pub(crate) fn route(&self, from: FaceId, interest: &Interest) -> (Strategy, Faces) {
        let (name, scope) = (interest.name(), Scope::of_interest(interest));
        let strategy = self.strategy(name);
        let allowed = |to| self.permits(scope, from, to);
        let hint = interest.forwarding_hint();
        let mut choices = hint.iter().chain([name]).map(|name| match strategy {
            Strategy::BestRoute => self.best_hops(name, allowed),
            Strategy::Multicast => self.fib.all(name, allowed),
        });
        (strategy, choices.find(|faces| !faces.is_empty()).unwrap_or_default())
    }

    /// The allowed next hops for `name`, cheapest first. Silent faces count only if all are.
    pub(crate) fn best_hops(&self, name: &Name, allowed: impl Fn(FaceId) -> bool) -> Faces {
        let mut faces = self.fib.best(name, allowed);
        let is_up = |&face: &FaceId| self.links.get(face).is_some_and(Face::is_up);
        if faces.len() > 1 && faces.iter().any(is_up) {
            faces.retain(|face| is_up(face));
        }
        faces
    }

    pub(crate) fn set_routes(&mut self, prefix: &Name, origin: Origin, hops: &[NextHop]) {
        let open = hops.iter().copied().filter(|hop| self.links.get(hop.face).is_some());
        if self.fib.set(prefix, origin, open) {
            self.note_change(prefix);
        }
    }

    /// Notes that Interests under `prefix` may have to move.
    pub(crate) fn note_change(&mut self, prefix: &Name) {
        if self.is_advert(prefix) {
            return;
        }
        if self.changed.len() == MAX_CHANGED {
            self.changed = vec![Name::EMPTY];
        }
        self.changed.push(prefix.clone());
    }

    pub(crate) fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    pub(crate) fn take_changes(&mut self) -> Vec<Name> {
        std::mem::take(&mut self.changed)
    }

    /// Verifies a version of a feed, within the rate limit of the face that brought it.
    pub(crate) fn verify(&mut self, now: Instant, from: FaceId, data: Data) -> Option<Verified> {
        if !self.links.get_mut(from)?.checks.try_take(now) {
            debug!("dropped {} from face {from}: too many signatures to check", data.name());
            self.counters().over_budget += 1;
            return None;
        }
        let verified = self.verifier.verify(data).ok();
        if verified.is_some() {
            self.counters().verified += 1;
        } else {
            debug!("dropped a version from face {from}: its signature is bad");
            self.counters().forged += 1;
            self.links.get_mut(from)?.checks.charge(now, FORGERY_PENALTY);
        }
        verified
    }
}
