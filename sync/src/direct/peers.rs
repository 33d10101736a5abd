//! How far a direct link to each node has got.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use namecast_forwarder::{Backoff, FaceId, Instant};
use namecast_names::{Name, PublicKey};
use tracing::debug;

use super::choice::{self, Contender};
use super::correspondents::Rate;
use super::status::PunchError;

/// The pause after a failure.
const RETRY: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(600));

/// A link that lasted this long was a success, so its loss is retried at once.
const SETTLED: Duration = Duration::from_secs(10);

/// How long a failure is remembered after the node could have been tried again.
const MEMORY: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub(super) struct Peers(BTreeMap<PublicKey, Peer>);

#[derive(Debug)]
pub(super) struct Peer {
    pub(super) stage: Stage,
    /// The traffic with it: measured on its link, and until then what the link was sought for.
    pub(super) rate: Rate,
    failures: u32,
    error: Option<PunchError>,
}

#[derive(Debug)]
pub(super) enum Stage {
    Offered {
        offer: Name,
        deadline: Instant,
    },
    Punching {
        addresses: Vec<SocketAddr>,
        deadline: Instant,
    },
    Linked {
        face: FaceId,
        since: Instant,
        bytes: u64,
    },
    /// Its traffic is moving back to the relay.
    Retiring {
        face: FaceId,
        deadline: Instant,
    },
    Failed {
        retry_at: Instant,
    },
}

impl Peers {
    pub(super) fn stage(&self, node: PublicKey) -> Option<&Stage> {
        self.0.get(&node).map(|peer| &peer.stage)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (PublicKey, &mut Peer)> {
        self.0.iter_mut().map(|(&node, peer)| (node, peer))
    }

    /// Starts an attempt at a link that would carry `node.rate`.
    pub(super) fn attempt(&mut self, node: Contender, stage: Stage) {
        let (failures, error) =
            self.0.remove(&node.key).map_or((0, None), |it| (it.failures, it.error));
        self.0.insert(node.key, Peer { stage, rate: Rate::new(node.rate), failures, error });
    }

    pub(super) fn advance(&mut self, node: PublicKey, stage: Stage) {
        if let Some(peer) = self.0.get_mut(&node) {
            peer.error.take_if(|_| matches!(stage, Stage::Linked { .. }));
            peer.stage = stage;
        }
    }

    pub(super) fn fail(&mut self, now: Instant, node: PublicKey, error: PunchError) {
        let Some(peer) = self.0.get_mut(&node) else { return };
        debug!("no direct link to {node}: {error}");
        let retry_at = match peer.stage {
            Stage::Linked { since, .. } if now - since >= SETTLED => {
                peer.failures = 0;
                now
            }
            _ => now + RETRY.delay(peer.failures),
        };
        peer.failures = peer.failures.saturating_add(1);
        peer.stage = Stage::Failed { retry_at };
        // These two follow from a blocked punch, which says more.
        let is_aftermath = matches!(error, PunchError::Declined | PunchError::NoAddress);
        if !(is_aftermath && matches!(peer.error, Some(PunchError::Blocked(_)))) {
            peer.error = Some(error);
        }
    }

    /// Whether to make `node` an offer. One that had no room may have some for much more traffic.
    pub(super) fn is_due(&self, now: Instant, node: Contender) -> bool {
        self.0.get(&node.key).is_none_or(|peer| {
            let is_busier = || node.rate >= choice::to_displace(peer.rate.get());
            matches!(peer.stage, Stage::Failed { retry_at }
                if retry_at <= now || (peer.error == Some(PunchError::Full) && is_busier()))
        })
    }

    /// The network has changed, so what failed may now succeed.
    pub(super) fn retry_all(&mut self, now: Instant) {
        for peer in self.0.values_mut() {
            if let Stage::Failed { retry_at } = &mut peer.stage {
                (*retry_at, peer.failures) = (now, 0);
            }
        }
    }

    pub(super) fn prune(&mut self, now: Instant) {
        self.0.retain(
            |_, it| !matches!(it.stage, Stage::Failed { retry_at } if now - retry_at > MEMORY),
        );
    }

    /// The nodes at the stages that `pick` takes.
    pub(super) fn at(&self, pick: impl Fn(&Stage) -> bool) -> Vec<Contender> {
        let picked = self.0.iter().filter(|(_, peer)| pick(&peer.stage));
        picked.map(|(&key, peer)| Contender { key, rate: peer.rate.get() }).collect()
    }

    pub(super) fn faces(&self) -> impl Iterator<Item = (PublicKey, FaceId)> {
        self.0.iter().filter_map(|(&node, peer)| match peer.stage {
            Stage::Linked { face, .. } | Stage::Retiring { face, .. } => Some((node, face)),
            _ => None,
        })
    }

    pub(super) fn errors(&self) -> impl Iterator<Item = (PublicKey, PunchError)> {
        self.0.iter().filter_map(|(&node, peer)| Some((node, peer.error.clone()?)))
    }
}
