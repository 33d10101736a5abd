//! A copy of the signed packets that a player takes in and sends, for a recording.

use namecast::{Instant, PublicKey, Update};

use crate::netcode::wire::Card;

/// Where the copies go, if anywhere.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tap;

impl Tap {
    /// A snapshot or a region's state, this player's own or another's, before any check of the rules.
    pub(crate) fn update(&self, _now: Instant, _update: &Update) {}

    /// The card of this player, or of one that a roster, the board or its party has listed.
    pub(crate) fn card(&self, _now: Instant, _key: PublicKey, _card: &Card) {}
}
