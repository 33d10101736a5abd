//! Routing notices, and their reliable delivery (stop-and-wait) over a link's lossy messages.

use std::collections::BTreeMap;
use std::iter;
use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::{Backoff, Instant, MAX_MESSAGE};
use namecast_names::Name;
use namecast_names::tlv::{Element, Reader, Writer};
use serde::{Deserialize, Serialize, Serializer};
use tracing::{debug, warn};

use super::access::{Credential, LinkRole};
use super::announcement::Announcement;
use super::directory::DirectoryNotice;
use super::features::is_declaration;
use crate::collection::{Definition, SliceHash};
use crate::payload::{self, Extensions, NeedsNewer};
use crate::topic::Pattern;

/// A message takes no further notice once it has this many bytes, so that it is rarely
/// fragmented and a loss costs little.
const BATCH_BYTES: usize = 900;

/// A backlog would take a round trip for every few notices. So while there is one, each batch that
/// arrives at its first try doubles the next, this many times at most.
const MAX_DOUBLINGS: u32 = 3;

/// What fits a message after its header.
const MAX_BATCH: usize = MAX_MESSAGE - 32;

/// The most notices queued for a neighbour. Past that, its link is closed.
const MAX_QUEUED: usize = 1 << 17;

/// How long a batch waits for its acknowledgement, beyond one and a half round trips.
const RETRY: Backoff = Backoff::new(Duration::from_millis(30), Duration::from_secs(1));

/// One routing update for a neighbour.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Notice {
    LinkRole(LinkRole),
    /// The sender serves nobody who has not shown a pass.
    Closed,
    Pass(Credential),
    Announce(Announcement),
    Withdraw(Name),
    Join(Definition),
    Leave(SliceHash),
    /// The receiver's join has reached the root of the tree, by a new path.
    Grafted(SliceHash),
    /// The receiver's pass is good.
    Admitted,
    #[serde(skip_deserializing)]
    Extended(Extension),
}

/// A notice that travels as an extension, and only to a neighbour with the feature for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Extension {
    Direct(DirectNotice),
    Directory(DirectoryNotice),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DirectNotice {
    /// The receiver's packets come from this address.
    Observed(SocketAddr),
    /// Whether the sender takes part in the mesh of direct links.
    Meshing(bool),
    /// The sender is about to close this direct link.
    Retiring,
}

/// The index of a notice with extensions, or of extensions alone.
const EXTENDED: u8 = 9;

/// The types of the extensions.
const OBSERVED: u64 = 128;
const MESHING: u64 = 130;
const RETIRING: u64 = 132;
const DIRECTORY: u64 = 134;

/// What a notice is about. A newer notice replaces an unsent one on the same subject.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Features,
    LinkRole,
    Closed,
    Admitted,
    Extension(u64),
    Pass(Credential),
    Prefix(Name),
    Membership(SliceHash),
    Graft(SliceHash),
    Watch(Pattern),
    Listing(Name),
    /// Last, so that it follows the listings that it speaks of.
    Complete(Pattern),
}

impl Notice {
    fn subject(&self) -> Subject {
        match self {
            Self::LinkRole(_) => Subject::LinkRole,
            Self::Closed => Subject::Closed,
            Self::Admitted => Subject::Admitted,
            Self::Extended(extension) => extension.subject(),
            Self::Pass(pass) => Subject::Pass(pass.clone()),
            Self::Announce(announcement) => Subject::Prefix(announcement.prefix().clone()),
            Self::Withdraw(name) if is_declaration(name) => Subject::Features,
            Self::Withdraw(prefix) => Subject::Prefix(prefix.clone()),
            Self::Join(definition) => Subject::Membership(definition.slice()),
            Self::Leave(slice) => Subject::Membership(*slice),
            Self::Grafted(slice) => Subject::Graft(*slice),
        }
    }

    /// Takes the notice that `bytes` starts with. `None` is one that may be skipped.
    fn take(bytes: &mut &[u8]) -> Result<Option<Self>, NeedsNewer> {
        // After bytes that cannot be read, nothing says where the next notice starts.
        let all = std::mem::take(bytes);
        let [EXTENDED, fields @ ..] = all else {
            let notice;
            (notice, *bytes) = payload::decode_first(all).map_err(|_| NeedsNewer)?;
            return Ok(Some(notice));
        };
        let (notice, extensions): (Bytes, Extensions);
        ((notice, extensions), *bytes) = payload::decode_first(fields).map_err(|_| NeedsNewer)?;
        extensions.check(&[])?;
        if notice.is_empty() {
            return Ok(Extension::find(&extensions).map(Self::Extended));
        }
        payload::decode(&notice).map(Some).map_err(|_| NeedsNewer)
    }
}

impl Extension {
    /// Its type and value.
    fn part(&self) -> (u64, Bytes) {
        match self {
            Self::Direct(DirectNotice::Observed(address)) => (OBSERVED, payload::encode(address)),
            Self::Direct(DirectNotice::Meshing(meshing)) => (MESHING, payload::encode(meshing)),
            Self::Direct(DirectNotice::Retiring) => (RETIRING, Bytes::new()),
            Self::Directory(notice) => (DIRECTORY, payload::encode(notice)),
        }
    }

    fn subject(&self) -> Subject {
        match self {
            Self::Direct(_) => Subject::Extension(self.part().0),
            Self::Directory(DirectoryNotice::Watch(pattern, _)) => Subject::Watch(pattern.clone()),
            Self::Directory(DirectoryNotice::Listing(name, _)) => Subject::Listing(name.clone()),
            Self::Directory(DirectoryNotice::Complete(it, _)) => Subject::Complete(it.clone()),
        }
    }

    fn find(extensions: &Extensions) -> Option<Self> {
        Reader::new(extensions.as_bytes()).flatten().find_map(|Element { kind, value, .. }| {
            Some(match kind {
                OBSERVED => Self::Direct(DirectNotice::Observed(payload::decode(value).ok()?)),
                MESHING => Self::Direct(DirectNotice::Meshing(payload::decode(value).ok()?)),
                RETIRING => Self::Direct(DirectNotice::Retiring),
                DIRECTORY => Self::Directory(payload::decode(value).ok()?),
                _ => return None,
            })
        })
    }
}

impl Serialize for Extension {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, value) = self.part();
        (Bytes::new(), Writer::default().element(kind, &value).finish()).serialize(serializer)
    }
}

impl From<DirectNotice> for Notice {
    fn from(notice: DirectNotice) -> Self {
        Self::Extended(Extension::Direct(notice))
    }
}

impl From<DirectoryNotice> for Notice {
    fn from(notice: DirectoryNotice) -> Self {
        Self::Extended(Extension::Directory(notice))
    }
}

#[derive(Debug, Serialize)]
struct NoticeMessage {
    /// The number of the last batch received.
    received: u64,
    batch: Option<NoticeBatch>,
}

#[derive(Clone, Debug, Serialize)]
struct NoticeBatch {
    /// Counts from 1 for each face.
    number: u64,
    notices: Vec<Notice>,
}

/// One end of a link's notices. It has one batch in flight at a time, and sends nothing when idle.
#[derive(Debug, Default)]
pub(super) struct NoticeExchange {
    queued: BTreeMap<Subject, Notice>,
    in_flight: Option<UnackedBatch>,
    sent: u64,
    received: u64,
    ack_due: bool,
    doublings: u32,
}

#[derive(Debug)]
struct UnackedBatch {
    batch: NoticeBatch,
    tries: u32,
    retry_at: Instant,
}

impl NoticeExchange {
    pub(super) fn queue(&mut self, notice: Notice) {
        self.queued.insert(notice.subject(), notice);
    }

    pub(super) fn is_overflowing(&self) -> bool {
        self.queued.len() > MAX_QUEUED
    }

    /// The notices in `message` that are not duplicates. A batch is acknowledged whatever
    /// it holds, or its sender would repeat it for ever.
    pub(super) fn receive(&mut self, message: &[u8]) -> Vec<Result<Notice, NeedsNewer>> {
        let Ok(((received, batch), mut rest)) =
            payload::decode_first::<(u64, Option<(u64, usize)>)>(message)
        else {
            debug!("dropped a routing message with a malformed header");
            return Vec::new();
        };
        if let Some(acked) = self.in_flight.take_if(|unacked| unacked.batch.number == received) {
            let may_grow = acked.tries == 1 && !self.queued.is_empty();
            self.doublings = if may_grow { MAX_DOUBLINGS.min(self.doublings + 1) } else { 0 };
        }
        self.ack_due |= batch.is_some();
        // Any other number is a retransmission, which only needs acknowledging again.
        let Some((_, count)) = batch.filter(|&(number, _)| number == self.received + 1) else {
            return Vec::new();
        };
        self.received += 1;
        let notices = iter::from_fn(|| (!rest.is_empty()).then(|| Notice::take(&mut rest)));
        notices.take(count).filter_map(Result::transpose).collect()
    }

    /// The message that is due, if any, on a link whose round trip is `rtt`.
    pub(super) fn poll_transmit(&mut self, now: Instant, rtt: Duration) -> Option<Bytes> {
        if self.in_flight.is_none() && !self.queued.is_empty() {
            self.in_flight =
                Some(UnackedBatch { batch: self.next_batch(), tries: 0, retry_at: now });
        }
        let batch = self.in_flight.as_mut().filter(|it| it.retry_at <= now).map(|unacked| {
            unacked.retry_at = now + rtt * 3 / 2 + RETRY.delay(unacked.tries);
            unacked.tries = unacked.tries.saturating_add(1);
            unacked.batch.clone()
        });
        let is_due = std::mem::take(&mut self.ack_due) || batch.is_some();
        is_due.then(|| payload::encode(&NoticeMessage { received: self.received, batch }))
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.in_flight.as_ref().map(|unacked| unacked.retry_at)
    }

    fn next_batch(&mut self) -> NoticeBatch {
        let (mut notices, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES << self.doublings
            && let Some(next) = self.queued.first_entry()
        {
            let len = payload::encoded_len(next.get());
            if len > MAX_BATCH {
                warn!("not sending a notice of {len} bytes, which would block its link");
                next.remove();
            } else if bytes + len > MAX_BATCH {
                break;
            } else {
                bytes += len;
                notices.push(next.remove());
            }
        }
        self.sent += 1;
        NoticeBatch { number: self.sent, notices }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::routing::features::Features;

    #[test]
    fn every_notice_arrives_once_over_a_link_that_loses_and_repeats() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut sender, mut receiver) = (NoticeExchange::default(), NoticeExchange::default());
        let sent: Vec<_> = (0..500).map(|n| Notice::Withdraw(Name::EMPTY.version(n))).collect();
        sent.iter().cloned().for_each(|notice| sender.queue(notice));
        let (mut received, mut now) = (Vec::new(), Instant::ZERO);
        for _ in 0..200 {
            now += RETRY.delay(u32::MAX);
            if let Some(message) = sender.poll_transmit(now, Duration::ZERO) {
                (0..rng.u8(..3)).for_each(|_| {
                    received.extend(receiver.receive(&message).into_iter().flatten())
                });
            }
            if let Some(ack) = receiver.poll_transmit(now, Duration::ZERO).filter(|_| rng.bool()) {
                sender.receive(&ack);
            }
        }
        assert_eq!(received, sent);
        assert_eq!(sender.next_deadline(), None);
    }

    #[test]
    fn a_backlog_goes_in_growing_batches_and_a_loss_shrinks_them() {
        let (mut sender, mut receiver) = (NoticeExchange::default(), NoticeExchange::default());
        let name = Name::from_iter(["x".repeat(90).as_str()]);
        (256..1000).for_each(|n| sender.queue(Notice::Withdraw(name.version(n))));
        let mut now = Instant::ZERO;
        let sizes = [1, 1, 1, 1, 2, 1].map(|tries| {
            let send = |_| {
                now += RETRY.delay(u32::MAX);
                sender.poll_transmit(now, Duration::ZERO).unwrap()
            };
            let message = (0..tries).map(send).collect::<Vec<_>>().pop().unwrap();
            let count = receiver.receive(&message).len();
            sender.receive(&receiver.poll_transmit(now, Duration::ZERO).unwrap());
            count
        });
        assert_eq!(sizes, [10, 19, 37, 74, 74, 10]);
    }

    #[test]
    fn a_notice_too_large_for_a_message_blocks_no_other() {
        let (mut sender, mut receiver) = (NoticeExchange::default(), NoticeExchange::default());
        sender.queue(Notice::Pass(Credential::Invite(vec![0; MAX_MESSAGE].into())));
        sender.queue(Notice::Closed);
        let message = sender.poll_transmit(Instant::ZERO, Duration::ZERO).unwrap();
        assert_eq!(receiver.receive(&message), [Ok(Notice::Closed)]);
    }

    #[test]
    fn the_notices_of_direct_links_are_extensions() {
        let observed = DirectNotice::Observed("192.0.2.1:6367".parse().unwrap());
        for (notice, mut bytes) in [
            (observed, &b"\x09\x00\x0a\x80\x08\x00\xc0\x00\x02\x01\xfb\xdf\x18"[..]),
            (DirectNotice::Meshing(true), b"\x09\x00\x03\x82\x01\x01"),
            (DirectNotice::Retiring, b"\x09\x00\x02\x84\x00"),
        ] {
            assert_eq!(payload::encode(&Notice::from(notice)), bytes);
            assert_eq!(Notice::take(&mut bytes), Ok(Some(Notice::from(notice))));
        }
    }

    #[test]
    fn the_first_message_is_pinned() {
        let mut exchange = NoticeExchange::default();
        exchange.queue(Notice::LinkRole(LinkRole::Mesh));
        exchange.queue(Notice::Withdraw(Features::declare(&Name::from_iter(["nc"]), false)));
        let message = exchange.poll_transmit(Instant::ZERO, Duration::ZERO).unwrap();
        let features = b"\x08\x08localhop\x08\x08namecast\x08\x08features\x08\x0aextensions";
        let notices =
            [&b"\x04\x3b"[..], features, b"\x08\x07symbols\x08\x06topics\x00\x01"].concat();
        assert_eq!(message, [&b"\x00\x01\x01\x02"[..], &notices].concat());
    }
}
