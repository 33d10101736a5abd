//! Making things go wrong. No node is told; each has to notice.

use std::time::Duration;

use super::link::Link;
use super::simulator::{LinkId, NodeId, Simulator};

impl Simulator {
    /// Makes a link drop every frame.
    pub fn cut(&mut self, link: LinkId) {
        self.scheduler.wire_mut(link).cut = true;
    }

    /// Makes a cut link carry frames again.
    pub fn mend(&mut self, link: LinkId) {
        self.scheduler.wire_mut(link).cut = false;
    }

    /// Changes how a link treats the frames sent from now on.
    pub fn relink(&mut self, link: LinkId, behaviour: Link) {
        self.scheduler.wire_mut(link).link = behaviour;
    }

    /// Cuts every link between a node of `side` and one outside it.
    pub fn partition(&mut self, side: &[NodeId]) {
        for wire in &mut self.scheduler.wires {
            wire.cut |= side.contains(&wire.ends[0].node) != side.contains(&wire.ends[1].node);
        }
    }

    /// Mends every link.
    pub fn heal(&mut self) {
        self.scheduler.wires.iter_mut().for_each(|wire| wire.cut = false);
    }

    /// Ends a node without warning. Its applications are gone, and so is all but its disk.
    pub fn crash(&mut self, node: NodeId) {
        self.scheduler.crash(node);
    }

    /// Starts a node afresh, with its old key, links and disk, and no applications.
    pub fn restart(&mut self, node: NodeId) {
        self.scheduler.crash(node);
        self.scheduler.boot(node);
    }

    /// Whether a node is running.
    pub fn is_up(&self, node: NodeId) -> bool {
        self.scheduler.host(node).core.is_some()
    }

    /// Freezes a node for `span`. What arrives meanwhile waits for it.
    pub fn stall(&mut self, node: NodeId, span: Duration) {
        self.scheduler.host_mut(node).stalled_until = self.now() + span;
    }

    /// Sets a node's clock `ahead`, and makes it run at `rate` times the true one.
    ///
    /// # Panics
    ///
    /// If `rate` is not above zero.
    pub fn skew(&mut self, node: NodeId, ahead: Duration, rate: f64) {
        assert!(rate > 0.0, "a clock must run forward");
        let now = self.now();
        let host = self.scheduler.host_mut(node);
        host.clock = host.clock.skewed(now, ahead, rate);
        self.scheduler.call(node, |_, _| ());
    }
}
