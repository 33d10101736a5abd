//! A download on a node: its Interests, its timer and its search for holders.

use std::iter;
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::Instant;
use namecast_names::{NackReason, PublicKey};

use crate::cipher::{ObjectKey, ObjectOpener};
use crate::collection::SliceHash;
use crate::core::{Context, Event, Failure};
use crate::object::{Download, DownloadError, ObjectId};

/// How often a download that is waiting looks for more holders.
const SEARCH: Duration = Duration::from_millis(250);

/// Whom to ask for an object, in order. The node's neighbours come last.
pub(crate) struct Holders {
    pub(crate) first: Vec<PublicKey>,
    /// The replicas of this collection that were heard lately.
    pub(crate) collection: Option<SliceHash>,
}

/// It needs an application of its own, which passes it every event.
pub(crate) struct Transfer {
    download: Download,
    holders: Holders,
    search_at: Instant,
    opener: Option<ObjectOpener>,
}

impl Transfer {
    /// Starts at the segment `first`, with the first event or call.
    pub(crate) fn new(cx: &mut Context<'_>, id: ObjectId, first: u64, holders: Holders) -> Self {
        let (root, seed) = (cx.root().clone(), cx.rng().u64(..));
        Self {
            download: Download::new(root, id, first, seed),
            holders,
            search_at: Instant::ZERO,
            opener: None,
        }
    }

    /// With a `key`, it gives the value of the sealed object `id`. It has to start at segment 0.
    pub(crate) fn opening(self, id: ObjectId, key: Option<ObjectKey>) -> Self {
        Self { opener: key.map(|key| ObjectOpener::new(key, id.len)), ..self }
    }

    /// Returns whether [`take`](Self::take) has anything now.
    pub(crate) fn handle(&mut self, cx: &mut Context<'_>, event: Event) -> bool {
        match event {
            Event::Data(data) => self.download.on_data(cx.now(), &data),
            Event::Failed { name, reason: Failure::Nack(NackReason::NoRoute) } => {
                self.download.on_no_route(cx.now(), &name);
            }
            Event::Timer => self.download.handle_timeout(cx.now()),
            _ => {}
        }
        self.advance(cx);
        self.download.has_news()
    }

    /// The next verified segments, or `None` after the last.
    pub(crate) fn take(
        &mut self,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Option<Vec<Bytes>>, DownloadError>> {
        let segments: Vec<_> = iter::from_fn(|| self.download.poll_segment()).collect();
        self.advance(cx);
        match self.download.outcome() {
            _ if !segments.is_empty() => Poll::Ready(self.open(segments).map(Some)),
            Some(outcome) => Poll::Ready(outcome.map(|()| None)),
            None => Poll::Pending,
        }
    }

    fn open(&mut self, segments: Vec<Bytes>) -> Result<Vec<Bytes>, DownloadError> {
        let Some(opener) = &mut self.opener else { return Ok(segments) };
        segments
            .iter()
            .map(|segment| opener.open(segment).ok_or(DownloadError::Unreadable))
            .collect()
    }

    fn advance(&mut self, cx: &mut Context<'_>) {
        if self.search_at <= cx.now() {
            self.search_at = cx.now() + SEARCH;
            let replica = self.holders.collection.and_then(|slice| cx.core.replicas.get(slice));
            let members = replica.into_iter().flat_map(|replica| replica.peers());
            let holders = self.holders.first.iter().copied().chain(members);
            holders
                .chain(cx.links().map(|(key, _)| key))
                .for_each(|it| self.download.add_holder(it));
        }
        while let Some(interest) = self.download.poll_interest(cx.now()) {
            cx.express(interest);
        }
        let search = (!self.download.has_news()).then_some(self.search_at);
        if let Some(deadline) = self.download.next_deadline().into_iter().chain(search).min() {
            cx.wake_at(deadline);
        }
    }
}
