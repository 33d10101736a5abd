//! Looking inside a running node.

use namecast_forwarder::{Forwarder, Instant};

use crate::core::{Core, Overview};

/// A node's tables at one moment.
pub struct Inspection<'a> {
    /// That moment, on the node's clock.
    pub now: Instant,
    /// Its faces, routes, cache and pending Interests.
    pub forwarder: &'a Forwarder,
    core: &'a Core,
}

impl<'a> Inspection<'a> {
    pub(super) fn new(core: &'a Core, now: Instant) -> Self {
        Self { now, forwarder: core.forwarder(), core }
    }
}

impl Inspection<'_> {
    /// The routers and collections that the node knows.
    pub fn overview(&self) -> Overview {
        self.core.overview_at(self.now)
    }
}
