//! One follower of a feed, as its forwarder sees it.

use std::cell::OnceCell;
use std::time::Duration;

use bytes::Bytes;
use namecast_names::{Brief, FeedName, Name, Packet, Verified};

use super::wrapper;
use crate::face::FaceId;
use crate::link::{Face, LinkLayer};
use crate::output::Output;
use crate::time::Instant;

/// A plain follower is gone between an answer and its next Interest. It is counted this long after
/// the answer, so that the feed does not stop and start upstream.
const PLAIN_LINGER: Duration = Duration::from_secs(2);

/// How often an application wants a feed's versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Each one, as it is published.
    Full,
    /// The newest, at most once in this time.
    Every(Duration),
}

/// A verified version.
#[derive(Clone, Debug)]
pub(super) struct Version {
    pub(super) number: u64,
    pub(super) data: Verified,
    pub(super) stale_at: Instant,
    /// Its encoding for native faces, made on first use.
    native: OnceCell<Bytes>,
}

impl Version {
    pub(super) fn new(number: u64, data: Verified, stale_at: Instant) -> Self {
        Self { number, data, stale_at, native: OnceCell::new() }
    }

    fn native(&self) -> Bytes {
        let brief = || Brief::of(&self.data).map_or(self.data.wire().clone(), |it| it.encode());
        self.native.get_or_init(brief).clone()
    }
}

#[derive(Debug)]
pub(super) struct Subscriber {
    pub(super) face: FaceId,
    /// It gets only versions above this.
    pub(super) floor: u64,
    pub(super) kind: SubscriberKind,
    /// The last version that it was sent, and when.
    sent: Option<(u64, Instant)>,
}

#[derive(Debug)]
pub(super) enum SubscriberKind {
    /// An application in this process, which follows until it says otherwise.
    App(Pace),
    /// An Interest that stands for `credit` more versions.
    Credit { credit: u64, token: Option<Bytes>, expires: Instant },
    /// An ordinary Interest for `request`, until it is answered.
    Plain { request: Option<Name>, token: Option<Bytes>, expires: Instant },
}

impl Subscriber {
    pub(super) fn new(face: FaceId, floor: u64, kind: SubscriberKind) -> Self {
        Self { face, floor, kind, sent: None }
    }

    /// Whether `new` is this subscriber asking again.
    pub(super) fn is_renewed_by(&self, new: &Self) -> bool {
        self.face == new.face
            && match (&self.kind, &new.kind) {
                (SubscriberKind::App(_), SubscriberKind::App(_)) => true,
                (
                    SubscriberKind::Credit { token, .. },
                    SubscriberKind::Credit { token: other, .. },
                ) => token == other,
                (
                    SubscriberKind::Plain { request, .. },
                    SubscriberKind::Plain { request: other, .. },
                ) => request.is_none() || request == other,
                _ => false,
            }
    }

    pub(super) fn renew(&mut self, now: Instant, new: Self, links: &LinkLayer) {
        let rto = links.get(self.face).and_then(Face::rto).unwrap_or_default();
        let implied = match (&new.kind, self.sent) {
            (SubscriberKind::App(_), _) => self.floor,
            // A version sent this recently crossed the renewal on the link, and is not lost.
            (SubscriberKind::Credit { .. }, Some((version, at))) if now - at < rto => version,
            _ => 0,
        };
        self.floor = new.floor.max(implied);
        self.kind = new.kind;
    }

    /// When its subscription ends, if it is one from another process.
    pub(super) fn expires(&self) -> Option<Instant> {
        match self.kind {
            SubscriberKind::App(_) => None,
            SubscriberKind::Credit { expires, .. } | SubscriberKind::Plain { expires, .. } => {
                Some(expires)
            }
        }
    }

    /// When it will next take a version, if it has set itself a pace.
    pub(super) fn paced(&self) -> Option<Instant> {
        let SubscriberKind::App(Pace::Every(period)) = self.kind else { return None };
        Some(self.sent.map_or(Instant::ZERO, |(_, at)| at + period))
    }

    /// Sends it `newest`, if that is above its floor and its pace and credit allow.
    pub(super) fn offer(
        &mut self,
        now: Instant,
        feed: &FeedName,
        newest: &Version,
        links: &mut LinkLayer,
    ) {
        let (face, Version { number: version, data, .. }) = (self.face, newest);
        if *version <= self.floor || self.paced().is_some_and(|ready| now < ready) {
            return;
        }
        match &mut self.kind {
            SubscriberKind::App(_) => {
                links.note_delivery(face, data);
                let (feed, data) = (feed.clone(), data.clone());
                links.emit(Output::Version { face, feed, version: *version, data });
            }
            SubscriberKind::Credit { credit: 0, .. } => return,
            SubscriberKind::Credit { credit, token, .. } => {
                *credit -= 1;
                links.send_version(face, data, newest.native(), token.clone());
            }
            SubscriberKind::Plain { request, token, expires } => {
                let Some(request) = request.take() else { return };
                *expires = now + PLAIN_LINGER;
                if let Some(wrapper) = wrapper::wrap(&request, *version, data) {
                    links.reply(face, Packet::Data(wrapper), token.take());
                }
            }
        }
        (self.floor, self.sent) = (*version, Some((*version, now)));
    }
}
