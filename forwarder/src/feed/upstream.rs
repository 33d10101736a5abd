//! The one long-lived Interest that a forwarder sends for a feed, and when to send it again.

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
const FIRST_GAP: Duration = Duration::from_millis(200);

/// A longer gap between versions is a pause, and is left out of the estimate of the usual gap.
const MAX_GAP: Duration = Duration::from_millis(2200);

/// How late a version may be before it counts as lost, on top of a quarter of the usual gap.
const SLACK: Duration = Duration::from_millis(100);

/// A plain face is asked this often, and each Interest lives for two such periods.
const PLAIN_PERIOD: Duration = Duration::from_secs(1);

/// The pause after a Nack or a bad wrapper.
const PLAIN_RETRY: Backoff = Backoff::new(Duration::from_millis(10), PLAIN_PERIOD);

/// The combined needs of a feed's subscribers.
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
pub(super) struct FeedUpstream {
    pub(super) face: FaceId,
    /// On a native face every renewal has this nonce, and its receipt names it.
    pub(super) nonce: u32,
    sent: Option<SentInterest>,
    /// When the last version came, or else when the first Interest was sent.
    last_version: Instant,
    /// The longest recent gap between versions, once there has been a version.
    usual_gap: Option<Duration>,
    /// Interests sent since the last one that got through.
    failures: u32,
    /// Makes a name that no cache has a bad wrapper for.
    salt: Option<u32>,
}

/// The last Interest.
#[derive(Debug)]
struct SentInterest {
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
    /// A receipt came, from a forwarder that then held this version.
    Acknowledged(u64),
    /// A plain face sent a Nack or a bad wrapper at this time.
    Failed(Instant),
}

impl FeedUpstream {
    pub(super) fn new(now: Instant, face: FaceId, nonce: u32) -> Self {
        Self {
            face,
            nonce,
            sent: None,
            last_version: now,
            usual_gap: None,
            failures: 0,
            salt: None,
        }
    }

    /// Sends the Interest if it is due, and returns when it next is.
    pub(super) fn renew_if_due(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        request: InterestSender,
        demand: Demand,
    ) -> Option<Instant> {
        let due = self.due(plane.links.get(self.face)?, demand);
        if now < due {
            return Some(due);
        }
        self.send_interest(plane, now, request, demand);
        Some(self.due(plane.links.get(self.face)?, demand))
    }

    pub(super) fn on_version(&mut self, now: Instant, version: u64) {
        let gap = now - self.last_version;
        self.usual_gap = Some(match self.usual_gap {
            None => FIRST_GAP,
            Some(usual_gap) if gap > MAX_GAP => usual_gap,
            Some(usual_gap) => gap.max(usual_gap - usual_gap / 32),
        });
        (self.last_version, self.failures, self.salt) = (now, 0, None);
        if let Some(sent) = &mut self.sent {
            sent.floor = sent.floor.max(version);
            sent.received += 1;
        }
    }

    /// How long it has been asked without giving a version.
    pub(super) fn silence(&self, now: Instant) -> Duration {
        now - self.last_version
    }

    pub(super) fn on_receipt(&mut self, newest: u64) {
        let Some(sent) = &mut self.sent else { return };
        sent.outcome = Outcome::Acknowledged(newest);
        if newest <= sent.floor {
            self.failures = 0;
        }
    }

    /// Notes that the plain Interest for `floor` drew a Nack, or with a `salt`, a bad wrapper.
    pub(super) fn on_failure(&mut self, now: Instant, floor: u64, salt: Option<u32>) {
        let current =
            |sent: &&mut SentInterest| sent.floor == floor && sent.outcome == Outcome::Unknown;
        if let Some(sent) = self.sent.as_mut().filter(current) {
            sent.outcome = Outcome::Failed(now);
            self.salt = salt.or(self.salt);
        }
    }

    fn due(&self, face: &Face, demand: Demand) -> Instant {
        let wanted = demand.paced.unwrap_or(Instant::ZERO);
        let Some(sent) = self.sent.as_ref().filter(|sent| sent.epoch == face.epoch) else {
            return wanted;
        };
        // A subscriber needs an older version, or a third of the credit is spent.
        if demand.floor < sent.floor || sent.received >= sent.credit.div_ceil(3) {
            return wanted;
        }
        let retries = self.failures.saturating_sub(1);
        // Only a native face has a time-out. A plain one sends no receipts, and is polled.
        match (face.rto(), sent.outcome) {
            (None, Outcome::Failed(at)) => at + PLAIN_RETRY.delay(retries),
            (None, _) => sent.at + PLAIN_PERIOD,
            (Some(_), _) if demand.credit() != sent.credit => wanted,
            (Some(_), Outcome::Acknowledged(newest)) if newest <= sent.floor => self.renewal(sent),
            (Some(_), _) if sent.at - self.last_version >= RENEWAL => sent.at + MAX_RETRY,
            (Some(rto), _) => sent.at + Backoff::new(rto + SLACK / 2, MAX_RETRY).delay(retries),
        }
    }

    /// When to renew an Interest that has a receipt: as soon as the next version is overdue,
    /// in case it was lost, and then less and less often.
    fn renewal(&self, sent: &SentInterest) -> Instant {
        let overdue = self.last_version + self.usual_gap.unwrap_or(FIRST_GAP) * 5 / 4 + SLACK;
        if sent.at < overdue {
            overdue.min(sent.at + RENEWAL)
        } else {
            sent.at + (sent.at - self.last_version).clamp(QUIET_RENEWAL, RENEWAL)
        }
    }

    fn send_interest(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        request: InterestSender,
        demand: Demand,
    ) {
        let Some(face) = plane.links.get(self.face) else { return };
        let (epoch, floor) = (face.epoch, demand.floor);
        let credit = if face.is_native() { demand.credit() } else { 1 };
        if face.is_native() {
            request.send_with_credit(plane, self.face, floor, credit, self.nonce);
        } else {
            request.send_plain(plane, self.face, floor, self.salt);
        }
        self.failures = self.failures.saturating_add(1);
        let outcome = Outcome::Unknown;
        self.sent = Some(SentInterest { at: now, epoch, floor, credit, received: 0, outcome });
    }
}

/// Builds and sends the Interests for one feed.
#[derive(Clone, Copy, Debug)]
pub(super) struct InterestSender<'a> {
    pub(super) feed: &'a FeedName,
    /// Travels as a PitToken unless it is 0, the flow that everyone shares.
    pub(super) flow: u32,
}

impl InterestSender<'_> {
    pub(super) fn withdraw(self, plane: &mut Plane, face: FaceId) {
        plane.links.withdraw(face, self.feed.tag(), self.token());
    }

    fn token(self) -> Option<Bytes> {
        (self.flow != 0).then(|| Bytes::copy_from_slice(&self.flow.to_be_bytes()))
    }

    fn send_with_credit(
        self,
        plane: &mut Plane,
        face: FaceId,
        floor: u64,
        credit: u64,
        nonce: u32,
    ) {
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
