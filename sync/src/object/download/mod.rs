//! Fetching an object, piece by piece.

mod holders;
mod session;
mod window;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::Instant;
use namecast_names::{Data, Interest, Name, PublicKey};
use tracing::debug;

use self::holders::Holders;
use self::session::HolderSession;
use super::reference::ObjectId;
use super::request::PieceRequest;
use super::tree::{Digest, HashTree, Piece};

/// The most segments (8 MiB) asked for beyond the one that the reader takes next.
const READ_AHEAD: u64 = 1024;
/// A download fails when no holder has sent a valid piece for this long.
const STALL_TIMEOUT: Duration = Duration::from_secs(10);
/// After this many time-outs in a row, the next holder is tried.
const MAX_TIMEOUTS: u32 = 2;
/// The wait after every holder has failed, before they are tried again.
const RETRY_DELAY: Duration = Duration::from_millis(250);

/// Fetches an object's segments and hands them over in order, each one verified.
///
/// After any input, call [`poll_interest`](Self::poll_interest) until it returns nothing, and
/// call [`handle_timeout`](Self::handle_timeout) at [`next_deadline`](Self::next_deadline).
/// Taking segments is an input too: a reader that stops, stops the download.
#[derive(Debug)]
pub(crate) struct Download {
    root: Name,
    object: ObjectId,
    tree: HashTree,
    rng: fastrand::Rng,
    holders: Holders,
    session: Option<HolderSession>,
    /// The next segment to hand over, and the first not yet asked for.
    next_out: u64,
    next_ask: u64,
    /// Verified segments that await the reader, and the pages above those still to come.
    verified: BTreeMap<Piece, Bytes>,
    lost: BTreeSet<Piece>,
    retry_at: Option<Instant>,
    waiting_since: Option<Instant>,
    failure: Option<DownloadError>,
}

/// Why an object could not be fetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DownloadError {
    /// No holder sent anything for ten seconds.
    #[error(
        "no node that holds the object answered for {} s; \
         check that one is running and connected, then try again to resume",
        STALL_TIMEOUT.as_secs()
    )]
    Unreachable,
    /// This holder sent false bytes, and no other answered.
    #[error("node {0:.8} sent bytes that are not the object's; try again with another holder")]
    False(PublicKey),
    /// The bytes are the object's, but its author did not seal them with the key that it gave.
    #[error("the object does not open with the key in its entry; its author has to write it again")]
    Unreadable,
}

impl Download {
    /// Starts at segment `first`, with no holder known.
    pub(crate) fn new(root: Name, object: ObjectId, first: u64, seed: u64) -> Self {
        Self {
            root,
            object,
            tree: HashTree::new(object.len),
            rng: fastrand::Rng::with_seed(seed),
            holders: Holders::default(),
            session: None,
            next_out: first,
            next_ask: first,
            verified: BTreeMap::new(),
            lost: BTreeSet::new(),
            retry_at: None,
            waiting_since: None,
            failure: None,
        }
    }

    /// Adds a node to ask when those before it fail.
    pub(crate) fn add_holder(&mut self, holder: PublicKey) {
        self.holders.add(holder);
    }

    /// Whether there is a segment to take, or an outcome.
    pub(crate) fn has_news(&self) -> bool {
        self.verified.contains_key(&Piece::segment(self.next_out)) || self.outcome().is_some()
    }

    /// The next segment, if it has arrived.
    pub(crate) fn poll_segment(&mut self) -> Option<Bytes> {
        let segment = self.verified.remove(&Piece::segment(self.next_out))?;
        self.next_out += 1;
        Some(segment)
    }

    /// How the download has ended: with its last segment handed over, or in failure.
    pub(crate) fn outcome(&self) -> Option<Result<(), DownloadError>> {
        if self.next_out >= self.tree.segments() { Some(Ok(())) } else { self.failure.map(Err) }
    }

    pub(crate) fn poll_interest(&mut self, now: Instant) -> Option<Interest> {
        let busy = self.session.as_ref().is_some_and(HolderSession::is_full);
        if busy || self.retry_at.is_some() || self.outcome().is_some() {
            return None;
        }
        let piece = self.wanted()?;
        self.waiting_since.get_or_insert(now);
        let holder = self.holders.current()?;
        let name = || self.object.at(holder).name(&self.root);
        let session = self.session.get_or_insert_with(|| HolderSession::new(now, holder, name()));
        session.ask(now, piece, self.lost.remove(&piece));
        self.next_ask += u64::from(piece == Piece::segment(self.next_ask));
        let name = PieceRequest::name(&session.name, piece);
        Interest::builder(&name).must_be_fresh(true).build(self.rng.u32(..)).ok()
    }

    pub(crate) fn on_data(&mut self, now: Instant, data: &Data) {
        let Some(piece) = self.awaited(data.name()) else { return };
        let Some(digest) = self.digest(piece) else { return };
        let content = data.content();
        if self.tree.verify(piece, &content, &digest) {
            self.accept(now, piece, content);
        } else if content.is_empty() {
            debug!("the holder of {} does not have it", data.name());
            self.try_next_holder(now);
        } else {
            debug!("banned the holder of {}: its bytes have the wrong hash", data.name());
            self.holders.ban();
            self.end_session();
        }
    }

    /// The network has no route to this name.
    pub(crate) fn on_no_route(&mut self, now: Instant, name: &Name) {
        if self.awaited(name).is_some() {
            debug!("there is no route to {name}");
            self.try_next_holder(now);
        }
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        let give_up = self.waiting_since.map(|since| since + STALL_TIMEOUT);
        let deadlines =
            [give_up, self.retry_at, self.session.as_ref().and_then(HolderSession::deadline)];
        deadlines.into_iter().flatten().min().filter(|_| self.outcome().is_none())
    }

    pub(crate) fn handle_timeout(&mut self, now: Instant) {
        self.retry_at.take_if(|until| *until <= now);
        if self.waiting_since.is_some_and(|since| since + STALL_TIMEOUT <= now) {
            let banned = self.holders.first_banned();
            self.failure = Some(banned.map_or(DownloadError::Unreachable, DownloadError::False));
        }
        let Some(session) = &mut self.session else { return };
        if session.deadline().is_some_and(|deadline| deadline <= now) {
            let timeouts = session.on_timeout(now);
            debug!("fetching {} timed out ({timeouts} in a row)", session.name);
            self.lost.extend(session.abandon());
            // With nobody else to ask, a new session would only forget how slow this path is.
            if timeouts >= MAX_TIMEOUTS && self.holders.has_choice() {
                self.try_next_holder(now);
            }
        }
    }

    /// The piece to ask for next: a lost one, a page that will soon be needed, or a new segment.
    fn wanted(&self) -> Option<Piece> {
        if let Some(&piece) = self.lost.first() {
            return Some(piece);
        }
        let end = self.tree.segments().min(self.next_out + READ_AHEAD);
        let mut soon = (self.next_ask..end).step_by(READ_AHEAD as usize / 4).map(Piece::segment);
        let next = soon.next()?;
        let asked = |piece| self.session.as_ref().is_some_and(|session| session.awaits(piece));
        let pages = soon.map(|segment| self.provable(segment)).filter(|piece| piece.level > 0);
        pages.chain([self.provable(next)]).find(|&piece| !asked(piece))
    }

    /// `piece` if its digest is known, or else the page above it to fetch first.
    fn provable(&self, mut piece: Piece) -> Piece {
        while self.digest(piece).is_none() {
            piece = piece.parent();
        }
        piece
    }

    fn digest(&self, piece: Piece) -> Option<Digest> {
        match self.verified.get(&piece.parent()) {
            Some(page) => piece.digest_in(page),
            None => (piece == self.tree.top()).then_some(self.object.hash),
        }
    }

    /// The piece that `name` is, if the current holder has been asked for it.
    fn awaited(&self, name: &Name) -> Option<Piece> {
        let PieceRequest { object, piece, .. } = PieceRequest::parse(name)?;
        let session =
            self.session.as_ref().filter(|session| object == self.object.at(session.holder))?;
        (session.awaits(piece) || self.lost.contains(&piece)).then_some(piece)
    }

    fn accept(&mut self, now: Instant, piece: Piece, content: Bytes) {
        let Some(session) = &mut self.session else { return };
        self.lost.remove(&piece);
        session.on_answer(now, piece, &mut self.lost);
        self.waiting_since = session.deadline().map(|_| now);
        self.holders.on_progress();
        if piece.level > 0 {
            self.verified.retain(|piece, _| !piece.ends_before(self.next_out));
        }
        self.verified.insert(piece, content);
    }

    fn try_next_holder(&mut self, now: Instant) {
        self.end_session();
        self.retry_at = self.holders.rotate().then(|| now + RETRY_DELAY);
    }

    fn end_session(&mut self) {
        if let Some(mut session) = self.session.take() {
            self.lost.extend(session.abandon());
        }
    }
}

#[cfg(test)]
mod tests;
