//! Saying which collections this node knows of.

use namecast_names::{Data, Interest, PublicKey};

use super::Core;
use crate::collection::lookup::{Found, MAX_ROUTERS, Query};

impl Core {
    pub(crate) fn find(&self, query: &Query) -> Found {
        let mut routers: Vec<_> = self.routing.routers().collect();
        routers.sort_by_key(|&(_, round_trip)| round_trip);
        Found {
            definitions: self.routing.find(query).cloned().collect(),
            routers: routers.into_iter().map(|(router, _)| router).take(MAX_ROUTERS).collect(),
        }
    }

    /// The neighbours that may know of collections that this node does not.
    pub(crate) fn neighbours(&self) -> impl Iterator<Item = PublicKey> {
        self.routing.routing_neighbours()
    }

    pub(crate) fn nonce(&mut self) -> u32 {
        self.rng.u32(..)
    }

    pub(super) fn on_lookup(&self, interest: &Interest) -> Option<Data> {
        let query = Query::parse(&self.me.root, self.me.node.public(), interest.name())?;
        self.find(&query).seal(interest.name())
    }
}
