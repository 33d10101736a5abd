//! Announcing this node, and keeping its few links to the LAN's others.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use namecast_forwarder::socket::{Address, PeerState, Sockets};
use namecast_names::{Name, PublicKey};
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;

use super::directory::MAX_OFFER;
use super::mdns::Mdns;
use super::ring;
use crate::driver::Driver;
use crate::error::Error;

/// How often the links are looked over.
const REVIEW: Duration = Duration::from_millis(250);
/// Two nodes may choose each other. The higher key waits this long for the lower to call.
const DEFERENCE: Duration = Duration::from_millis(500);

/// A node's presence on the local network.
pub(crate) struct Lan {
    offer: watch::Sender<String>,
}

impl Lan {
    /// Joins the LAN, and gives the task that stays on it. A node without a `port` only dials.
    pub(crate) fn join(
        own: PublicKey,
        root: Name,
        port: Option<u16>,
        sockets: Sockets,
        driver: Arc<Driver>,
    ) -> Result<(Self, impl Future<Output = ()>), Error> {
        let mesh = Mesh {
            own,
            root,
            port,
            sockets,
            driver,
            mdns: Mdns::start()?,
            neighbours: BTreeMap::new(),
            calls: JoinSet::new(),
        };
        mesh.announce("")?;
        let (offer, offers) = watch::channel(String::new());
        Ok((Self { offer }, mesh.run(offers)))
    }

    pub(crate) fn offer(&self, text: &str) -> Result<(), Error> {
        if text.len() > MAX_OFFER {
            let len = text.len();
            return Err(Error::Lan(format!("an offer is at most {MAX_OFFER} bytes, not {len}")));
        }
        self.offer.send_replace(text.into());
        Ok(())
    }
}

struct Mesh {
    own: PublicKey,
    root: Name,
    port: Option<u16>,
    sockets: Sockets,
    driver: Arc<Driver>,
    mdns: Mdns,
    neighbours: BTreeMap<PublicKey, Neighbour>,
    calls: JoinSet<()>,
}

/// A node that we want a link to, whoever dials it.
struct Neighbour {
    chosen: Instant,
    call: Option<Call>,
    /// Calls that have failed since the last link.
    failures: usize,
}

/// Our own dialling of a neighbour. Dropping it hangs up.
struct Call {
    task: AbortHandle,
    state: watch::Receiver<PeerState>,
    address: Address,
}

impl Mesh {
    async fn run(mut self, mut offers: watch::Receiver<String>) {
        let mut review = tokio::time::interval(REVIEW);
        review.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                Ok(()) = offers.changed() => {
                    if let Err(error) = self.announce(&offers.borrow()) {
                        tracing::warn!("{error}");
                    }
                }
                _ = review.tick() => self.review(),
            }
        }
    }

    fn announce(&self, offer: &str) -> Result<(), Error> {
        self.port.map_or(Ok(()), |port| self.mdns.announce(self.own, port, &self.root, offer))
    }

    fn review(&mut self) {
        while self.calls.try_join_next().is_some() {}
        let others: Vec<_> =
            self.mdns.directory().under(&self.root).filter(|n| *n != self.own).collect();
        let fails = |node| self.neighbours.get(&node).is_some_and(|known| known.failures > 0);
        let chosen = ring::neighbours(self.own, &others, fails);
        let mut known = std::mem::take(&mut self.neighbours);
        for node in chosen {
            let new = || Neighbour { chosen: Instant::now(), call: None, failures: 0 };
            let mut neighbour = known.remove(&node).unwrap_or_else(new);
            self.tend(node, &mut neighbour);
            self.neighbours.insert(node, neighbour);
        }
    }

    /// Works toward exactly one link with `node`.
    fn tend(&mut self, node: PublicKey, neighbour: &mut Neighbour) {
        // It may have left since it was chosen.
        let Some(addresses) = self.addresses(node) else { return };
        // Each failure moves on to the node's next address.
        let address = |failures: usize| addresses[failures % addresses.len()].clone();
        let links = self.driver.links_to(node);
        let defers = self.port.is_some() && node < self.own;
        let Some(call) = &mut neighbour.call else {
            if links == 0 && (!defers || neighbour.chosen.elapsed() >= DEFERENCE) {
                neighbour.call = Some(self.call(address(neighbour.failures)));
            }
            return;
        };
        let news = call.state.has_changed().unwrap_or(false);
        let state = call.state.borrow_and_update().clone();
        match state {
            PeerState::Connected { .. } => {
                neighbour.failures = 0;
                if links > 1 && defers {
                    neighbour.call = None;
                }
            }
            PeerState::Failed { .. } if news => {
                neighbour.failures += 1;
                self.mdns.doubt(node);
                // A link that is only silent may come back, and is not given up for a guess.
                if links == 0 && call.address != address(neighbour.failures) {
                    neighbour.call = None;
                }
            }
            _ => {}
        }
    }

    fn addresses(&self, node: PublicKey) -> Option<Vec<Address>> {
        Some(self.mdns.directory().nodes.get(&node)?.addresses.clone())
    }

    fn call(&mut self, address: Address) -> Call {
        let (report, state) = watch::channel(PeerState::Connecting);
        let report = move |state| drop(report.send_replace(state));
        let task = self.calls.spawn(self.sockets.clone().dial(address.clone(), report));
        Call { task, state, address }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.task.abort();
    }
}
