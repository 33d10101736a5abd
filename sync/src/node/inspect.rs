//! Looking inside a running node.

use namecast_forwarder::{Forwarder, Instant};

use super::handle::Node;
use super::tap::Tap;
use crate::core::{Core, Overview};

/// A node's tables at one moment.
pub struct Inspection<'a> {
    /// That moment, on the node's clock.
    pub now: Instant,
    /// Its faces, routes, cache and pending Interests.
    pub forwarder: &'a Forwarder,
    core: &'a Core,
}

impl Inspection<'_> {
    /// The routers and collections that the node knows.
    pub fn overview(&self) -> Overview {
        self.core.overview()
    }
}

impl Node {
    /// Shows `look` the node's tables. The node forwards nothing until it returns.
    pub fn inspect<R>(&self, look: impl FnOnce(Inspection<'_>) -> R) -> R {
        let look =
            |core: &mut Core, now| look(Inspection { now, forwarder: core.forwarder(), core });
        self.engine.driver.with_core(look)
    }

    /// Starts copying the packets that pass.
    pub fn tap(&self) -> Tap {
        Tap::open(&self.engine, &self.shared.taps)
    }
}
