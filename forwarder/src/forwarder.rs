//! The forwarder's calls.
#![allow(unused_variables, missing_docs)]

use std::time::Duration;

use bytes::Bytes;
use namecast_names::{FeedName, Interest, Keypair, Name, Packet, Verified, Verifier};

use crate::*;

/// The most bytes in one message to a neighbour.
pub const MAX_MESSAGE: usize = 8000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Full,
    Every(Duration),
}

pub struct Forwarder(u64);

impl Forwarder {
    pub fn new(config: Config, node: Keypair, verifier: Verifier, seed: u64) -> Self {
        Self(0)
    }
    pub fn add_face(&mut self, now: Instant, spec: FaceSpec) -> Result<FaceId, TooManyFaces> {
        self.0 += 1;
        Ok(FaceId(self.0))
    }
    pub fn set_mtu(&mut self, face: FaceId, mtu: usize) {}
    pub fn remove_face(&mut self, now: Instant, face: FaceId) {}
    pub fn receive(&mut self, now: Instant, face: FaceId, frame: Bytes) {}
    pub fn submit(&mut self, now: Instant, face: FaceId, packet: Packet) {}
    pub fn handle_timeout(&mut self, now: Instant) {}
    pub fn next_deadline(&self) -> Option<Instant> {
        None
    }
    pub fn poll(&mut self) -> Option<Output> {
        None
    }
    pub fn follow(&mut self, now: Instant, face: FaceId, feed: &FeedName, floor: u64, pace: Pace) {}
    pub fn unfollow(&mut self, now: Instant, face: FaceId, feed: &FeedName) {}
    pub fn open_feed(&mut self, now: Instant, feed: &FeedName) {}
    pub fn publish(&mut self, now: Instant, data: Verified) {}
    pub fn close_feed(&mut self, now: Instant, feed: &FeedName) {}
    pub fn set_routes(&mut self, now: Instant, prefix: &Name, origin: Origin, hops: &[NextHop]) {}
    pub fn set_strategy(&mut self, prefix: &Name, strategy: Strategy) {}
    pub fn register_upstream(&mut self, now: Instant, face: FaceId, prefix: &Name) {}
    pub fn unregister_upstream(&mut self, now: Instant, face: FaceId, prefix: &Name) {}
    pub fn set_strategy_upstream(&mut self, now: Instant, face: FaceId, prefix: &Name) {}
    pub fn send_message(&mut self, now: Instant, face: FaceId, message: Bytes) {}
    pub fn send_direct(&mut self, now: Instant, from: FaceId, to: FaceId, interest: Interest) {}
    pub fn status(&self) -> Status {
        Status::default()
    }
    pub fn faces(&self) -> Vec<FaceInfo> {
        Vec::new()
    }
    pub fn face(&self, face: FaceId) -> Option<FaceInfo> {
        None
    }
    pub fn routes(&self) -> Vec<RouteInfo> {
        Vec::new()
    }
    pub fn feeds(&self, prefix: &Name) -> Vec<FeedInfo> {
        Vec::new()
    }
    pub fn cached(&self, now: Instant, prefix: &Name) -> Vec<CachedInfo> {
        Vec::new()
    }
    pub fn pending(&self, prefix: &Name) -> Vec<PendingInfo> {
        Vec::new()
    }
    pub fn explain(&self, now: Instant, name: &Name) -> Explanation {
        Explanation { routes: Vec::new(), cached: None, pending: None, feed: None, floor: None }
    }
    pub fn set_tap(&mut self, on: bool) {}
    pub fn drain_tap(&mut self) -> Capture {
        Capture::default()
    }
}
