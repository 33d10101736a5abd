//! Checking one recorded packet as a player in the game would have.

use namecast::{Bytes, FeedName, PublicKey, Update, Verifier};

use crate::netcode::fair_play::{Offence, Rejection, open_state, read_next_snapshot};
use crate::netcode::peers::Track;
use crate::netcode::wire::{FeedKind, Namespace, RegionState, Snapshot};
use crate::rules::Region;

/// What a packet that has passed holds.
pub(super) enum Content {
    Snapshot(Snapshot),
    /// A snapshot that is no newer than the last. Following a player again can bring one from a cache.
    Repeat,
    State(Region, RegionState),
}

/// Why a packet has not passed.
#[derive(Debug)]
pub(super) enum Refusal {
    BadSignature,
    OtherWorld,
    Illegal(PublicKey, Offence),
    NeedsNewer,
}

/// Checks `packet`. `track_of` gives the last snapshot of a feed, which the next must follow from.
pub(super) fn check<'a>(
    (world, verifier): (&Namespace, &Verifier),
    packet: &Bytes,
    track_of: impl FnOnce(&FeedName) -> Option<&'a Track>,
) -> Result<(Update, Content), Refusal> {
    let update = Update::verify(packet.clone(), verifier).ok_or(Refusal::BadSignature)?;
    let content = match world.kind_of(&update.feed).ok_or(Refusal::OtherWorld)? {
        FeedKind::State(region) => {
            open_state(world, region, &update).map(|state| Content::State(region, state))
        }
        FeedKind::Snapshots => check_snapshot((world, verifier), &update, track_of(&update.feed)),
    };
    match content {
        Ok(content) => Ok((update, content)),
        Err(Rejection::Outdated) => Ok((update, Content::Repeat)),
        Err(Rejection::NeedsNewer(_)) => Err(Refusal::NeedsNewer),
        Err(Rejection::Proves(offence) | Rejection::ProvesAfter(_, offence)) => {
            Err(Refusal::Illegal(update.author(), offence))
        }
    }
}

fn check_snapshot(
    (world, verifier): (&Namespace, &Verifier),
    update: &Update,
    track: Option<&Track>,
) -> Result<Content, Rejection> {
    let rival = track.filter(|it| it.version == update.version && it.packet != update.packet);
    let rival = rival.and_then(|it| Update::verify(it.packet.clone(), verifier));
    if rival.is_some_and(|it| it.value != update.value) {
        return Err(Rejection::Proves(Offence::Equivocation));
    }
    read_next_snapshot(world, update, track).map(Content::Snapshot)
}
