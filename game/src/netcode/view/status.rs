//! The rows of the network view.

use std::time::Duration;

use namecast::{Context, Instant};

use super::View;
use crate::netcode::regions::{BUFFER, JoinedRegion, NEAR};
use crate::netcode::wire::{PlayerId, Profile};
use crate::rules::{Rect, Region};

/// One followed region, for the network view.
#[derive(Clone, Debug)]
pub struct RegionStatus {
    /// Which.
    pub region: Region,
    /// Its square.
    pub rect: Rect,
    /// The player stays in it until all its cells are outside this.
    pub buffer: Rect,
    /// Whether the player is in it.
    pub present: bool,
    /// Who keeps it and in which epoch, if anyone does.
    pub keeper: Option<(PlayerId, Profile, u32)>,
    /// The players that have been in it lately.
    pub members: usize,
    /// Its collection's root hash, as text.
    pub root: String,
}

/// One followed feed, for the network view.
#[derive(Clone, Debug)]
pub struct FeedStatus {
    /// Its writer's name.
    pub writer: String,
    /// The region whose state it kind, or `None` for a player's snapshots.
    pub region: Option<Region>,
    /// The last version verified.
    pub floor: u64,
    /// The time since that version came.
    pub age: Duration,
}

impl RegionStatus {
    pub(crate) fn list(view: &View<'_>, cx: &Context<'_>) -> Vec<Self> {
        let status = |joined: &JoinedRegion| Self {
            region: joined.region,
            rect: view.world.rect(joined.region),
            buffer: view.world.rect(joined.region).grown(NEAR + BUFFER),
            present: joined.is_present(),
            keeper: keeper_of(view, cx.now(), joined),
            members: joined.roster.entries().len() + usize::from(joined.is_present()),
            root: cx.collection(joined.slice).map(|it| it.root().to_string()).unwrap_or_default(),
        };
        view.regions.iter().map(status).collect()
    }
}

impl FeedStatus {
    pub(crate) fn list(view: &View<'_>, now: Instant) -> Vec<Self> {
        let regions = view.regions.iter().filter_map(|joined| {
            let keeper = joined.remote_keeper.as_ref().filter(|it| !it.resigned)?;
            Some(Self {
                writer: joined.roster.get(keeper.id)?.presence.card.profile.name().to_owned(),
                region: Some(joined.region),
                floor: keeper.floor,
                age: now - keeper.heard,
            })
        });
        let players = view.peers.iter().map(|(_, peer)| Self {
            writer: peer.profile.name().to_owned(),
            region: None,
            floor: peer.track.as_ref().map_or(0, |track| track.version),
            age: peer.silence(now),
        });
        regions.chain(players).collect()
    }
}

fn keeper_of(
    view: &View<'_>,
    now: Instant,
    joined: &JoinedRegion,
) -> Option<(PlayerId, Profile, u32)> {
    if let Some(keeper) = &joined.keeper {
        return view.local.map(|local| (local.id, local.card.profile.clone(), keeper.epoch));
    }
    let keeper = joined.remote_keeper.as_ref().filter(|it| it.is_live(now))?;
    let profile = joined.roster.get(keeper.id)?.presence.card.profile.clone();
    Some((keeper.id, profile, keeper.term.epoch))
}
