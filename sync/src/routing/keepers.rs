//! How a router that stores collections for others (`--keep`) learns which ones exist.
//!
//! A join travels only toward its rendezvous. So a router that keeps collections lists its
//! prefixes in the routers' collection, and any router where a matching one is in use offers it
//! there.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use namecast_forwarder::Instant;
use namecast_names::PublicKey;
use serde::{Deserialize, Serialize};

use super::link_state::LinkStateChange;
use super::{Routing, RoutingEvent};
use crate::collection::{Definition, SliceHash};
use crate::payload;

/// Paths in the routers' collection: of a router's prefixes, and the start of each of its offers.
pub(super) const KEEP: &str = "keep";
const OFFER: &str = "offer/";

/// The most collections that one router offers.
const MAX_OFFERS: usize = 4096;

/// The names under which a node keeps collections for others.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct KeepPrefixes(pub(crate) Vec<String>);

#[derive(Debug, Default)]
pub(super) struct Keepers {
    pub(super) own: KeepPrefixes,
    others: BTreeMap<PublicKey, KeepPrefixes>,
    offered: BTreeSet<SliceHash>,
    /// Other routers' offers that lie under this one's prefixes.
    offers: BTreeSet<(SliceHash, PublicKey)>,
}

impl KeepPrefixes {
    /// Compares whole components, as NDN does: `board` covers `board/shapes`, but not `boardgame`.
    pub(crate) fn cover(&self, definition: &Definition) -> bool {
        self.0.iter().any(|prefix| {
            let mut name = components(definition.name());
            components(prefix).all(|component| name.next() == Some(component))
        })
    }
}

impl Routing {
    /// Looks again at what other routers offer. An offer that was made for another keeper does
    /// not change when this one comes to want it too.
    pub(crate) fn review_offers(&mut self, now: Instant) {
        let Some(state) = &mut self.link_state else { return };
        let others = state.replica.entries().filter(|it| it.author() != self.me.node.public());
        let offers = others.filter(|it| offer_at(it.path()).is_some());
        let offers: Vec<_> = offers.map(|it| (it.author(), it.path().to_owned())).collect();
        for (router, path) in offers {
            if let Some(LinkStateChange::Offered(it)) = state.on_changed(now, router, &path) {
                self.events.push_back(RoutingEvent::Offered(it));
            }
        }
    }
}

impl Keepers {
    /// Another router's list of prefixes is now `value`.
    pub(super) fn on_prefixes(&mut self, router: PublicKey, value: Option<Bytes>) {
        match value.and_then(|value| payload::decode(&value).ok()) {
            Some(prefixes) => self.others.insert(router, prefixes),
            None => self.others.remove(&router),
        };
    }

    /// Another router's offer of `slice` is now `value`. Returns it if this router should keep it.
    pub(super) fn on_offer(
        &mut self,
        router: PublicKey,
        slice: SliceHash,
        value: Option<Bytes>,
    ) -> Option<Definition> {
        self.offers.remove(&(slice, router));
        let definition: Definition = payload::decode(&value?).ok()?;
        let wanted = definition.slice() == slice && self.own.cover(&definition);
        (wanted && self.offers.insert((slice, router))).then_some(definition)
    }

    /// The routers that offer `slice` to this one.
    pub(super) fn offering(&self, slice: SliceHash) -> impl Iterator<Item = PublicKey> {
        let from = self.offers.range((slice, PublicKey::from_bytes([0; 32]))..);
        from.take_while(move |(offered, _)| *offered == slice).map(|&(_, router)| router)
    }

    /// Notes whether a collection is in use here. Returns this router's entry for it, as its path
    /// and value, if that has to change.
    pub(super) fn set_in_use(
        &mut self,
        slice: SliceHash,
        in_use: Option<&Definition>,
    ) -> Option<(String, Option<Bytes>)> {
        let offer = in_use.filter(|it| self.others.values().any(|prefixes| prefixes.cover(it)));
        let changed = match offer {
            Some(_) if self.offered.len() >= MAX_OFFERS && !self.offered.contains(&slice) => {
                tracing::debug!("not offering {slice:.8}: {MAX_OFFERS} are on offer already");
                false
            }
            Some(_) => self.offered.insert(slice),
            None => self.offered.remove(&slice),
        };
        changed.then(|| (format!("{OFFER}{slice}"), offer.map(payload::encode)))
    }
}

/// The collection whose offer lies at `path`.
pub(super) fn offer_at(path: &str) -> Option<SliceHash> {
    path.strip_prefix(OFFER)?.parse().ok()
}

fn components(name: &str) -> impl Iterator<Item = &str> {
    name.split('/').filter(|component| !component.is_empty())
}
