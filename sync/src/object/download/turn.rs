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
pub(super) struct Turn {
    pub(super) holder: PublicKey,
    /// The object's name at this holder.
    pub(super) name: Name,
    window: Window,
    /// What is awaited, by its place in the order of asking, and the other way round.
    flights: BTreeMap<u64, Flight>,
    places: BTreeMap<Piece, u64>,
    asked: u64,
    heard_at: Instant,
    timeouts: u32,
}

#[derive(Clone, Copy, Debug)]
struct Flight {
    piece: Piece,
    at: Instant,
    /// An answer to a repeated question says nothing about the round trip.
    again: bool,
}

impl Turn {
    pub(super) fn new(now: Instant, holder: PublicKey, name: Name) -> Self {
        Self {
            holder,
            name,
            window: Window::new(),
            flights: BTreeMap::new(),
            places: BTreeMap::new(),
            asked: 0,
            heard_at: now,
            timeouts: 0,
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.flights.len() >= self.window.size()
    }

    pub(super) fn awaits(&self, piece: Piece) -> bool {
        self.places.contains_key(&piece)
    }

    pub(super) fn ask(&mut self, now: Instant, piece: Piece, lost: bool) {
        // What an earlier holder failed to send is new to this one.
        let again = lost && self.window.has_shrunk();
        self.asked += 1;
        self.flights.insert(self.asked, Flight { piece, at: now, again });
        self.places.insert(piece, self.asked);
    }

    /// Notes a true piece, and adds to `lost` those that it has long overtaken.
    pub(super) fn on_answer(&mut self, now: Instant, piece: Piece, lost: &mut BTreeSet<Piece>) {
        (self.heard_at, self.timeouts) = (now, 0);
        let Some(place) = self.places.remove(&piece) else { return };
        if let Some(Flight { at, again: false, .. }) = self.flights.remove(&place) {
            self.window.on_answer(now - at);
        }
        while let Some(oldest) = self.flights.first_entry()
            && oldest.key() + REORDERING <= place
            && now - oldest.get().at > self.window.patience_when_overtaken()
        {
            let flight = oldest.remove();
            self.places.remove(&flight.piece);
            self.window.on_loss(now, flight.at);
            lost.insert(flight.piece);
        }
    }

    /// When silence means that all in flight is lost.
    pub(super) fn deadline(&self) -> Option<Instant> {
        let (_, oldest) = self.flights.first_key_value()?;
        Some(oldest.at.max(self.heard_at) + self.window.timeout())
    }

    /// Notes that the deadline has passed, and says how many have in a row.
    pub(super) fn on_timeout(&mut self, now: Instant) -> u32 {
        self.window.on_timeout(now);
        self.timeouts += 1;
        self.timeouts
    }

    /// Stops waiting, and returns what was awaited.
    pub(super) fn abandon(&mut self) -> impl Iterator<Item = Piece> + use<> {
        self.flights.clear();
        mem::take(&mut self.places).into_keys()
    }
}
