//! Fetching an object, piece by piece.

mod holders;
mod turn;
mod window;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::Instant;
use namecast_names::{Data, Interest, Name, PublicKey};

use self::holders::Holders;
use self::turn::Turn;
use super::reference::ObjectId;
use super::request::Request;
use super::tree::{Digest, Piece, Tree};

/// The most segments (8 MiB) asked for beyond the one that the reader takes next.
const READ_AHEAD: u64 = 1024;
/// A download fails when no holder has sent anything true for this long.
const PATIENCE: Duration = Duration::from_secs(10);
/// A holder loses its turn after this many time-outs in a row.
const MAX_TIMEOUTS: u32 = 2;
/// The rest after every holder has been tried in vain.
const PAUSE: Duration = Duration::from_millis(250);

/// Fetches an object's segments and hands them over in order, each one verified.
///
/// After any input, call [`poll_interest`](Self::poll_interest) until it returns nothing, and
/// call [`handle_timeout`](Self::handle_timeout) at [`next_deadline`](Self::next_deadline).
/// Taking segments is an input too: a reader that stops, stops the download.
#[derive(Debug)]
pub(crate) struct Download {
    root: Name,
    object: ObjectId,
    tree: Tree,
    rng: fastrand::Rng,
    holders: Holders,
    turn: Option<Turn>,
    /// The next segment to hand over, and the first not yet asked for.
    next_out: u64,
    next_ask: u64,
    /// Verified segments that await the reader, and the pages above those still to come.
    verified: BTreeMap<Piece, Bytes>,
    lost: BTreeSet<Piece>,
    resting_until: Option<Instant>,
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
        PATIENCE.as_secs()
    )]
    Unreachable,
    /// This holder sent false bytes, and no other answered.
    #[error("node {0:.8} sent bytes that are not the object's; try again with another holder")]
    False(PublicKey),
}

impl Download {
    /// Starts at segment `first`, with no holder known.
    pub(crate) fn new(root: Name, object: ObjectId, first: u64, seed: u64) -> Self {
        Self {
            root,
            object,
            tree: Tree::new(object.len),
            rng: fastrand::Rng::with_seed(seed),
            holders: Holders::default(),
            turn: None,
            next_out: first,
            next_ask: first,
            verified: BTreeMap::new(),
            lost: BTreeSet::new(),
            resting_until: None,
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
        let busy = self.turn.as_ref().is_some_and(Turn::is_full);
        if busy || self.resting_until.is_some() || self.outcome().is_some() {
            return None;
        }
        let piece = self.wanted()?;
        self.waiting_since.get_or_insert(now);
        let holder = self.holders.current()?;
        let name = || self.object.at(holder).name(&self.root);
        let turn = self.turn.get_or_insert_with(|| Turn::new(now, holder, name()));
        turn.ask(now, piece, self.lost.remove(&piece));
        self.next_ask += u64::from(piece == Piece::segment(self.next_ask));
        let name = Request::name(&turn.name, piece);
        Interest::builder(&name).must_be_fresh(true).build(self.rng.u32(..)).ok()
    }

    pub(crate) fn on_data(&mut self, now: Instant, data: &Data) {
        let Some(piece) = self.awaited(data.name()) else { return };
        let Some(digest) = self.digest(piece) else { return };
        let content = data.content();
        if self.tree.verify(piece, &content, &digest) {
            self.accept(now, piece, content);
        } else if content.is_empty() {
            self.pass(now);
        } else {
            self.holders.ban();
            self.end_turn();
        }
    }

    /// The network has no route to this name.
    pub(crate) fn on_no_route(&mut self, now: Instant, name: &Name) {
        if self.awaited(name).is_some() {
            self.pass(now);
        }
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        let give_up = self.waiting_since.map(|since| since + PATIENCE);
        let deadlines = [give_up, self.resting_until, self.turn.as_ref().and_then(Turn::deadline)];
        deadlines.into_iter().flatten().min().filter(|_| self.outcome().is_none())
    }

    pub(crate) fn handle_timeout(&mut self, now: Instant) {
        self.resting_until.take_if(|until| *until <= now);
        if self.waiting_since.is_some_and(|since| since + PATIENCE <= now) {
            let liar = self.holders.first_liar();
            self.failure = Some(liar.map_or(DownloadError::Unreachable, DownloadError::False));
        }
        let Some(turn) = &mut self.turn else { return };
        if turn.deadline().is_some_and(|deadline| deadline <= now) {
            let timeouts = turn.on_timeout(now);
            self.lost.extend(turn.abandon());
            // With nobody else to ask, a new turn would only forget how slow this path is.
            if timeouts >= MAX_TIMEOUTS && self.holders.has_choice() {
                self.pass(now);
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
        let asked = |piece| self.turn.as_ref().is_some_and(|turn| turn.awaits(piece));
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

    /// The piece that `name` is, if the current holder owes it.
    fn awaited(&self, name: &Name) -> Option<Piece> {
        let Request { object, piece, .. } = Request::parse(name)?;
        let turn = self.turn.as_ref().filter(|turn| object == self.object.at(turn.holder))?;
        (turn.awaits(piece) || self.lost.contains(&piece)).then_some(piece)
    }

    fn accept(&mut self, now: Instant, piece: Piece, content: Bytes) {
        let Some(turn) = &mut self.turn else { return };
        self.lost.remove(&piece);
        turn.on_answer(now, piece, &mut self.lost);
        self.waiting_since = turn.deadline().map(|_| now);
        self.holders.on_progress();
        if piece.level > 0 {
            self.verified.retain(|piece, _| !piece.ends_before(self.next_out));
        }
        self.verified.insert(piece, content);
    }

    fn pass(&mut self, now: Instant) {
        self.end_turn();
        self.resting_until = self.holders.pass().then(|| now + PAUSE);
    }

    fn end_turn(&mut self) {
        if let Some(mut turn) = self.turn.take() {
            self.lost.extend(turn.abandon());
        }
    }
}

#[cfg(test)]
mod tests;
