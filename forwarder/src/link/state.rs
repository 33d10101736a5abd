//! What the forwarder knows of one face.

use std::time::Duration;

use namecast_names::PublicKey;

use super::hello::{Greeting, Transcript};
use super::liveness::Liveness;
use crate::config::Limits;
use crate::face::{FaceId, FaceSpec, Transport};
use crate::report::{FaceInfo, Traffic};
use crate::table::Budget;
use crate::time::Instant;

#[derive(Debug)]
pub(crate) struct Face {
    pub(crate) spec: FaceSpec,
    /// Whether it may send and be sent more than link messages.
    pub(crate) admitted: bool,
    pub(crate) checks: Budget,
    pub(crate) adverts: Budget,
    /// How often it has come up. Its far end may have forgotten what it was asked before.
    pub(crate) epoch: u32,
    pub(super) peer: Peer,
    pub(super) traffic: Traffic,
    /// The number of the last piece sent.
    pub(super) sequence: u64,
    pub(super) deadline: Option<Instant>,
}

/// What is at the far end.
#[derive(Debug)]
pub(super) enum Peer {
    /// An application, or something that speaks only standard NDN.
    Plain,
    /// It has been sent a hello. At `patience` it is reported as plain, but may yet answer.
    Greeted {
        ours: Box<Greeting>,
        patience: Option<Instant>,
    },
    /// It sent a hello, and has yet to prove its key.
    Challenged(Box<Transcript>),
    Native {
        key: PublicKey,
        liveness: Liveness,
    },
}

impl Face {
    pub(super) fn new(spec: FaceSpec, limits: &Limits, sequence: u64) -> Self {
        Self {
            spec,
            admitted: true,
            checks: Budget::per_second(limits.checks_per_second),
            adverts: Budget::per_second(limits.adverts_per_second),
            epoch: 0,
            peer: Peer::Plain,
            traffic: Traffic::default(),
            sequence,
            deadline: None,
        }
    }

    pub(crate) fn is_app(&self) -> bool {
        self.spec.transport == Transport::App
    }

    /// Whether it is a program on this machine that came to use this forwarder.
    pub(crate) fn is_client(&self) -> bool {
        self.spec.local && !self.spec.dialled
    }

    pub(crate) fn is_native(&self) -> bool {
        self.liveness().is_some()
    }

    pub(crate) fn is_up(&self) -> bool {
        self.liveness().is_none_or(Liveness::is_up)
    }

    /// How long a frame and its answer may fairly take, if the face is native.
    pub(crate) fn patience(&self) -> Option<Duration> {
        self.liveness().map(Liveness::patience)
    }

    pub(crate) fn info(&self, id: FaceId) -> FaceInfo {
        FaceInfo {
            id,
            uri: self.spec.uri.clone(),
            transport: self.spec.transport,
            local: self.spec.local,
            dialled: self.spec.dialled,
            peer: if let Peer::Native { key, .. } = self.peer { Some(key) } else { None },
            up: self.is_up(),
            rtt: self.liveness().and_then(Liveness::measured),
            traffic: self.traffic,
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        match &self.peer {
            Peer::Plain | Peer::Challenged(_) => None,
            Peer::Greeted { patience, .. } => *patience,
            Peer::Native { liveness, .. } => Some(liveness.next_probe()),
        }
    }

    fn liveness(&self) -> Option<&Liveness> {
        if let Peer::Native { liveness, .. } = &self.peer { Some(liveness) } else { None }
    }
}
