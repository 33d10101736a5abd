//! The one Interest that a forwarder keeps standing for a feed, and when to send it again.

use std::time::Duration;

use bytes::Bytes;
use namecast_names::{Component, FeedName, Interest, Name, Packet};

use crate::backoff::Backoff;
use crate::face::FaceId;
use crate::link::{Face, Headers};
use crate::plane::Plane;
use crate::time::Instant;

/// The credit of a follower that wants every version. It renews when a third is spent.
const FULL_CREDIT: u64 = 240;

/// The lifetime of an Interest with credit, and the longest time between its renewals.
const LIFETIME: Duration = Duration::from_secs(24);
const RENEWAL: Duration = Duration::from_secs(8);

/// The shortest time between renewals once a feed is known to be quiet.
const QUIET_RENEWAL: Duration = Duration::from_secs(2);

/// The longest wait for a receipt before the Interest is sent again.
const MAX_RETRY: Duration = Duration::from_secs(2);

/// The gap between versions that is assumed until some have come.
const FIRST_BEAT: Duration = Duration::from_millis(200);

/// A longer gap between versions is a silence, and teaches nothing about the feed's rhythm.
const LONGEST_BEAT: Duration = Duration::from_millis(2200);

/// How late a version may be before it is feared lost, on top of a quarter of the usual gap.
const SLACK: Duration = Duration::from_millis(100);

/// A plain face is asked this often, and each Interest lives for two such periods.
const PLAIN_PERIOD: Duration = Duration::from_secs(1);

/// The pause after a Nack or a bad wrapper.
const PLAIN_RETRY: Backoff = Backoff::new(Duration::from_millis(10), PLAIN_PERIOD);

/// What a forwarder's subscribers want between them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Demand {
    pub(super) floor: u64,
    /// If one version at a time will do, when the next is wanted.
    pub(super) paced: Option<Instant>,
}

impl Demand {
    fn credit(self) -> u64 {
        if self.paced.is_some() { 1 } else { FULL_CREDIT }
    }
}

#[derive(Debug)]
pub(super) struct Upstream {
    pub(super) face: FaceId,
    /// On a native face every renewal has this nonce, and its receipt names it.
    pub(super) nonce: u32,
    asked: Option<Asked>,
    /// When the last version came, or else when the asking began.
    heard: Instant,
    /// The longest recent gap between versions, once there has been a version.
    beat: Option<Duration>,
    /// Interests sent since the last one that got through.
    failures: u32,
    /// Makes a name that no cache has a bad wrapper for.
    salt: Option<u32>,
}

/// The last Interest.
#[derive(Debug)]
struct Asked {
    at: Instant,
    /// The face's epoch at the time.
    epoch: u32,
    /// Rises with each version.
    floor: u64,
    credit: u64,
    received: u64,
    outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Unknown,
    /// It stands at a forwarder that then held this version.
    Stands(u64),
    /// A plain face sent a Nack or a bad wrapper at this time.
    Failed(Instant),
}

impl Upstream {
    pub(super) fn new(now: Instant, face: FaceId, nonce: u32) -> Self {
        Self { face, nonce, asked: None, heard: now, beat: None, failures: 0, salt: None }
    }

    /// Sends the Interest if it is due, and returns when it next is.
    pub(super) fn tend(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        request: Request,
        demand: Demand,
    ) -> Option<Instant> {
        let due = self.due(plane.links.get(self.face)?, demand);
        if now < due {
            return Some(due);
        }
        self.ask(plane, now, request, demand);
        Some(self.due(plane.links.get(self.face)?, demand))
    }

    pub(super) fn on_version(&mut self, now: Instant, version: u64) {
        let gap = now - self.heard;
        self.beat = Some(match self.beat {
            None => FIRST_BEAT,
            Some(beat) if gap > LONGEST_BEAT => beat,
            Some(beat) => gap.max(beat - beat / 32),
        });
        (self.heard, self.failures, self.salt) = (now, 0, None);
        if let Some(asked) = &mut self.asked {
            asked.floor = asked.floor.max(version);
            asked.received += 1;
        }
    }

    pub(super) fn on_receipt(&mut self, newest: u64) {
        let Some(asked) = &mut self.asked else { return };
        asked.outcome = Outcome::Stands(newest);
        if newest <= asked.floor {
            self.failures = 0;
        }
    }

    /// Notes that the plain Interest for `floor` drew a Nack, or with a `salt`, a bad wrapper.
    pub(super) fn on_failure(&mut self, now: Instant, floor: u64, salt: Option<u32>) {
        let current =
            |asked: &&mut Asked| asked.floor == floor && asked.outcome == Outcome::Unknown;
        if let Some(asked) = self.asked.as_mut().filter(current) {
            asked.outcome = Outcome::Failed(now);
            self.salt = salt.or(self.salt);
        }
    }

    fn due(&self, face: &Face, demand: Demand) -> Instant {
        let wanted = demand.paced.unwrap_or(Instant::ZERO);
        let Some(asked) = self.asked.as_ref().filter(|asked| asked.epoch == face.epoch) else {
            return wanted;
        };
        if demand.floor < asked.floor || asked.received >= asked.credit.div_ceil(3) {
            return wanted;
        }
        let retries = self.failures.saturating_sub(1);
        match (face.patience(), asked.outcome) {
            (None, Outcome::Failed(at)) => at + PLAIN_RETRY.delay(retries),
            (None, _) => asked.at + PLAIN_PERIOD,
            (Some(_), _) if demand.credit() != asked.credit => wanted,
            (Some(_), Outcome::Stands(newest)) if newest <= asked.floor => self.renewal(asked),
            (Some(_), _) if asked.at - self.heard >= RENEWAL => asked.at + MAX_RETRY,
            (Some(patience), _) => {
                asked.at + Backoff::new(patience + SLACK / 2, MAX_RETRY).delay(retries)
            }
        }
    }

    /// When to renew an Interest that is known to stand: as soon as the next version is overdue,
    /// in case it was lost, and then less and less often.
    fn renewal(&self, asked: &Asked) -> Instant {
        let overdue = self.heard + self.beat.unwrap_or(FIRST_BEAT) * 5 / 4 + SLACK;
        if asked.at < overdue {
            overdue.min(asked.at + RENEWAL)
        } else {
            asked.at + (asked.at - self.heard).clamp(QUIET_RENEWAL, RENEWAL)
        }
    }

    fn ask(&mut self, plane: &mut Plane, now: Instant, request: Request, demand: Demand) {
        let Some(face) = plane.links.get(self.face) else { return };
        let (epoch, floor) = (face.epoch, demand.floor);
        let credit = if face.is_native() { demand.credit() } else { 1 };
        if face.is_native() {
            request.send_standing(plane, self.face, floor, credit, self.nonce);
        } else {
            request.send_plain(plane, self.face, floor, self.salt);
        }
        self.failures = self.failures.saturating_add(1);
        let outcome = Outcome::Unknown;
        self.asked = Some(Asked { at: now, epoch, floor, credit, received: 0, outcome });
    }
}

/// What is asked for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Request<'a> {
    pub(super) feed: &'a FeedName,
    /// Travels as a PitToken unless it is 0, the lane that everyone shares.
    pub(super) lane: u32,
}

impl Request<'_> {
    pub(super) fn withdraw(self, plane: &mut Plane, face: FaceId) {
        plane.links.withdraw(face, self.feed.tag(), self.token());
    }

    fn token(self) -> Option<Bytes> {
        (self.lane != 0).then(|| Bytes::copy_from_slice(&self.lane.to_be_bytes()))
    }

    fn send_standing(self, plane: &mut Plane, face: FaceId, floor: u64, credit: u64, nonce: u32) {
        self.send(plane, face, &self.feed.after(floor), LIFETIME, Some(credit), nonce);
    }

    fn send_plain(self, plane: &mut Plane, face: FaceId, floor: u64, salt: Option<u32>) {
        let mut name = self.feed.after(floor);
        if let Some(salt) = salt {
            name = name.child(Component::generic(&salt.to_be_bytes()));
        }
        let nonce = plane.rng.u32(..);
        self.send(plane, face, &name, PLAIN_PERIOD * 2, None, nonce);
    }

    fn send(
        self,
        plane: &mut Plane,
        face: FaceId,
        name: &Name,
        lifetime: Duration,
        credit: Option<u64>,
        nonce: u32,
    ) {
        let token = self.token();
        let builder = Interest::builder(name).can_be_prefix(true).must_be_fresh(true);
        if let Ok(interest) = builder.lifetime(lifetime).build(nonce) {
            let headers = Headers { token, credit, ..Headers::default() };
            plane.links.send(face, face, Packet::Interest(interest), headers);
        }
    }
}
