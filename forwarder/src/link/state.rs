//! What the forwarder knows of one face.

use std::time::Duration;

use namecast_names::{MAX_PACKET, PublicKey};

use super::fragments::MIN_MTU;
use super::hello::{Greeting, Transcript};
use super::liveness::Liveness;
use crate::config::Limits;
use crate::face::{FaceId, FaceRole, FaceSpec, Transport, UplinkState};
use crate::rate_limit::RateLimit;
use crate::report::{FaceInfo, PacketCounts, Traffic};
use crate::time::Instant;

/// How long the far end of a plain face may leave a command unanswered.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(crate) struct Face {
    pub(crate) spec: FaceSpec,
    pub(crate) role: FaceRole,
    /// Whether it may send and be sent more than link messages.
    pub(crate) admitted: bool,
    /// The rate of signature checks that it may cause.
    pub(crate) checks: RateLimit,
    pub(crate) adverts: RateLimit,
    /// How often it has come up. Its far end may have forgotten what it was asked before.
    pub(crate) epoch: u32,
    /// When it was sent the first command since its last frame.
    pub(crate) commanded: Option<Instant>,
    /// Whether its last reply to a command was a Namecast node's refusal.
    pub(crate) needs_quic: bool,
    pub(super) peer: FarEnd,
    /// The key that its far end must prove before anything but the hello is taken from it.
    pub(super) pin: Option<PublicKey>,
    pub(super) traffic: Traffic,
    pub(crate) packets: PacketCounts,
    /// The number of the last piece sent.
    pub(super) sequence: u64,
}

/// What is at the far end.
#[derive(Debug)]
pub(super) enum FarEnd {
    /// An application, or something that speaks only standard NDN.
    Plain,
    /// It has been sent a hello. At `timeout` it is reported as plain, but may yet answer.
    HelloSent {
        ours: Box<Greeting>,
        timeout: Option<Instant>,
    },
    /// It sent a hello, and has yet to prove its key.
    AwaitingProof(Box<Transcript>),
    /// It does not have the key that it must. The face stays until `closes`, carrying nothing, so
    /// that its dialler can learn `why`.
    Rejected {
        why: UplinkState,
        closes: Instant,
    },
    Native {
        key: PublicKey,
        liveness: Liveness,
    },
}

impl Face {
    pub(super) fn new(spec: FaceSpec, limits: &Limits, sequence: u64) -> Self {
        Self {
            pin: spec.pin(),
            role: if spec.dialled { FaceRole::Routed } else { FaceRole::Downstream },
            spec,
            admitted: true,
            checks: RateLimit::per_second(limits.checks_per_second),
            adverts: RateLimit::per_second(limits.adverts_per_second),
            epoch: 0,
            commanded: None,
            needs_quic: false,
            peer: FarEnd::Plain,
            traffic: Traffic::default(),
            packets: PacketCounts::default(),
            sequence,
        }
    }

    pub(crate) fn is_app(&self) -> bool {
        self.spec.transport == Transport::App
    }

    /// Whether it is a program on this machine that has connected to this forwarder.
    pub(crate) fn is_client(&self) -> bool {
        self.spec.local && !self.spec.dialled
    }

    pub(crate) fn is_native(&self) -> bool {
        self.liveness().is_some()
    }

    pub(crate) fn is_up(&self) -> bool {
        self.liveness().is_none_or(Liveness::is_up)
    }

    pub(crate) fn uplink_state(&self, now: Instant) -> UplinkState {
        match &self.peer {
            FarEnd::Rejected { why, .. } => *why,
            _ if !self.spec.is_websocket() => self.plain_state(now),
            FarEnd::HelloSent { timeout: Some(_), .. } => UplinkState::Unheard,
            FarEnd::Native { key, liveness } if liveness.is_up() => UplinkState::Proved(*key),
            FarEnd::Native { .. } => UplinkState::Silent,
            _ => self.plain_state(now),
        }
    }

    /// Whether its far end lacks, so far or for good, the key that it must prove.
    pub(super) fn lacks_key(&self) -> bool {
        matches!(self.peer, FarEnd::Rejected { .. }) || (self.pin.is_some() && !self.is_native())
    }

    fn plain_state(&self, now: Instant) -> UplinkState {
        if self.commanded.is_some_and(|at| now - at >= COMMAND_TIMEOUT) {
            UplinkState::Silent
        } else if self.needs_quic {
            UplinkState::NeedsQuic
        } else if self.spec.transport == Transport::Udp && self.traffic.packets_in == 0 {
            UplinkState::Unheard
        } else {
            UplinkState::Up
        }
    }

    /// The largest frame that it may be sent. Stock software closes a stream on one over
    /// [`MAX_PACKET`], link headers included.
    pub(super) fn mtu(&self) -> usize {
        let mtu = self.spec.mtu.max(MIN_MTU);
        if self.is_native() { mtu } else { mtu.min(MAX_PACKET) }
    }

    /// Whether its far end joins fragments. Stock software does so only on datagram links.
    pub(super) fn reassembles(&self) -> bool {
        self.is_native() || !matches!(self.spec.transport, Transport::Unix | Transport::Tcp)
    }

    /// The retransmission time-out, if the face is native.
    pub(crate) fn rto(&self) -> Option<Duration> {
        self.liveness().map(Liveness::rto)
    }

    pub(crate) fn info(&self, id: FaceId) -> FaceInfo {
        FaceInfo {
            id,
            uri: self.spec.uri.clone(),
            transport: self.spec.transport,
            local: self.spec.local,
            dialled: self.spec.dialled,
            peer: if let FarEnd::Native { key, .. } = self.peer { Some(key) } else { None },
            up: self.is_up(),
            rtt: self.liveness().and_then(Liveness::measured),
            traffic: self.traffic,
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        match &self.peer {
            FarEnd::Plain | FarEnd::AwaitingProof(_) => None,
            FarEnd::HelloSent { timeout, .. } => *timeout,
            FarEnd::Rejected { closes, .. } => Some(*closes),
            FarEnd::Native { liveness, .. } => Some(liveness.next_probe()),
        }
    }

    fn liveness(&self) -> Option<&Liveness> {
        if let FarEnd::Native { liveness, .. } = &self.peer { Some(liveness) } else { None }
    }
}
