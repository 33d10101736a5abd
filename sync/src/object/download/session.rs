//! The exchange with one holder: what is in flight, and what must count as lost.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use namecast_forwarder::Instant;
use namecast_names::{Name, PublicKey};

use super::window::Window;
use crate::object::tree::Piece;

/// A piece may be lost once one that was asked for this many places later has arrived.
const REORDERING: u64 = 3;

#[derive(Debug)]
pub(super) struct HolderSession {
    pub(super) holder: PublicKey,
    /// The object's name at this holder.
    pub(super) name: Name,
    window: Window,
    /// The pieces in flight by the number of their request, and those numbers by piece.
    in_flight: BTreeMap<u64, PendingPiece>,
    numbers: BTreeMap<Piece, u64>,
    asked: u64,
    last_answer: Instant,
    timeouts: u32,
}

#[derive(Clone, Copy, Debug)]
struct PendingPiece {
    piece: Piece,
    at: Instant,
    /// A retransmission, whose answer is no sample of the round trip (Karn).
    retransmitted: bool,
}

impl HolderSession {
    pub(super) fn new(now: Instant, holder: PublicKey, name: Name) -> Self {
        Self {
            holder,
            name,
            window: Window::new(),
            in_flight: BTreeMap::new(),
            numbers: BTreeMap::new(),
            asked: 0,
            last_answer: now,
            timeouts: 0,
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.in_flight.len() >= self.window.size()
    }

    pub(super) fn awaits(&self, piece: Piece) -> bool {
        self.numbers.contains_key(&piece)
    }

    pub(super) fn ask(&mut self, now: Instant, piece: Piece, lost: bool) {
        // What an earlier holder failed to send is new to this one.
        let retransmitted = lost && self.window.has_shrunk();
        self.asked += 1;
        self.in_flight.insert(self.asked, PendingPiece { piece, at: now, retransmitted });
        self.numbers.insert(piece, self.asked);
    }

    /// Notes a valid piece. Earlier pieces that are overdue by count and by time go into `lost`.
    pub(super) fn on_answer(&mut self, now: Instant, piece: Piece, lost: &mut BTreeSet<Piece>) {
        (self.last_answer, self.timeouts) = (now, 0);
        let Some(number) = self.numbers.remove(&piece) else { return };
        if let Some(PendingPiece { at, retransmitted: false, .. }) = self.in_flight.remove(&number)
        {
            self.window.on_answer(now - at);
        }
        while let Some(oldest) = self.in_flight.first_entry()
            && oldest.key() + REORDERING <= number
            && now - oldest.get().at > self.window.loss_delay()
        {
            let pending = oldest.remove();
            self.numbers.remove(&pending.piece);
            self.window.on_loss(now, pending.at);
            lost.insert(pending.piece);
        }
    }

    /// The retransmission time-out: if nothing arrives by then, all in flight counts as lost.
    pub(super) fn deadline(&self) -> Option<Instant> {
        let (_, oldest) = self.in_flight.first_key_value()?;
        Some(oldest.at.max(self.last_answer) + self.window.timeout())
    }

    /// Notes that the deadline has passed, and says how many have in a row.
    pub(super) fn on_timeout(&mut self, now: Instant) -> u32 {
        self.window.on_timeout(now);
        self.timeouts += 1;
        self.timeouts
    }

    /// Stops waiting, and returns what was awaited.
    pub(super) fn abandon(&mut self) -> impl Iterator<Item = Piece> + use<> {
        self.in_flight.clear();
        mem::take(&mut self.numbers).into_keys()
    }
}
