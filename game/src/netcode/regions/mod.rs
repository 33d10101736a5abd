//! The regions that a player has joined: their rosters, their keepers and their contents.

mod area;
mod contents;
mod joined;
mod keeper;
mod remote_keeper;
mod requests;
mod roster;
mod surroundings;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use namecast::{Context, FeedName, Instant, PublicKey, SliceHash};

pub(crate) use self::area::{AreaOfInterest, BUFFER, NEAR, VIEW_MARGIN};
pub(crate) use self::contents::{Contents, MAX_RESTING};
pub(crate) use self::joined::JoinedRegion;
use self::joined::PING_TIMEOUT;
pub(crate) use self::requests::Requests;
use self::requests::Served;
pub(crate) use self::roster::RosterEntry;
use self::surroundings::Surroundings;
use crate::netcode::avatar::Avatar;
use crate::netcode::local::Local;
use crate::netcode::peers::Peers;
use crate::netcode::transfers::Projectiles;
use crate::netcode::wire::{Card, Namespace, PlayerId, Presence, ROSTER_RETENTION, RegionState};
use crate::rules::Region;
use crate::timer::Timer;

/// The most that sightings are said to lag.
const MAX_LAG: Duration = Duration::from_millis(250);
/// The most players remembered as having been listed.
const MAX_EVER_LISTED: usize = 1024;

#[derive(Debug, Default)]
pub(crate) struct Regions {
    /// The player may be frozen at any moment, so it keeps no region.
    pub in_background: bool,
    joined: BTreeMap<Region, JoinedRegion>,
    /// The feeds of past terms, and when to close each.
    retired: VecDeque<(Timer, FeedName)>,
    /// The players and nodes in the rosters that were left, and when to forget them.
    left: VecDeque<(Timer, Vec<(PublicKey, PlayerId)>)>,
    /// The first players that any roster listed, each with its node.
    ever_listed: BTreeMap<PublicKey, PlayerId>,
}

impl Regions {
    pub(crate) fn get(&self, region: Region) -> Option<&JoinedRegion> {
        self.joined.get(&region)
    }

    #[cfg(test)]
    pub(crate) fn get_mut(&mut self, region: Region) -> Option<&mut JoinedRegion> {
        self.joined.get_mut(&region)
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &JoinedRegion> {
        self.joined.values()
    }

    /// The regions that this player keeps.
    pub(crate) fn kept(&self) -> impl Iterator<Item = Region> {
        self.iter().filter(|it| it.keeper.is_some()).map(|it| it.region)
    }

    /// The region whose state is followed at `feed`.
    pub(crate) fn of_feed(&self, feed: &FeedName) -> Option<&JoinedRegion> {
        self.iter().find(|it| it.remote_keeper.as_ref().is_some_and(|keeper| keeper.feed == *feed))
    }

    /// The player `id`, if any roster lists it.
    pub(crate) fn entry(&self, id: PlayerId) -> Option<&RosterEntry> {
        self.iter().filter_map(|it| it.roster.get(id)).max_by_key(|entry| entry.pinged)
    }

    /// Everyone that the rosters list, some more than once.
    pub(crate) fn entries(&self) -> impl Iterator<Item = &RosterEntry> {
        self.iter().flat_map(|it| it.roster.entries())
    }

    /// Everyone that a roster lists, or did when it was left a short while ago, each with its node.
    pub(crate) fn lately_listed(&self) -> BTreeMap<PublicKey, PlayerId> {
        let left = self.left.iter().flat_map(|(_, listed)| listed).copied();
        left.chain(self.entries().map(RosterEntry::key_and_node)).collect()
    }

    pub(crate) fn ever_listed(&self) -> impl Iterator<Item = (PublicKey, PlayerId)> {
        self.ever_listed.iter().map(|(&player, &node)| (player, node))
    }

    /// Joins, updates and leaves regions to suit `area`.
    pub(crate) fn update(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        area: &AreaOfInterest<'_>,
    ) {
        let now = cx.now();
        for region in area.regions() {
            self.joined.entry(region).or_insert_with(|| JoinedRegion::join(cx, local, region));
        }
        let expiry = Timer::at(now + ROSTER_RETENTION);
        for (_, joined) in self.joined.extract_if(.., |&region, _| area.excludes(region)) {
            let listed = joined.roster.entries().map(RosterEntry::key_and_node).collect();
            self.left.push_back((expiry, listed));
            self.retired.extend(joined.leave(cx, local).map(|feed| (expiry, feed)));
        }
        for joined in self.joined.values_mut() {
            joined.update(cx, local, area.needs(joined, !self.in_background));
        }
        while self.left.pop_front_if(|(expiry, _)| expiry.is_due(now)).is_some() {}
        while let Some((_, feed)) = self.retired.pop_front_if(|(expiry, _)| expiry.is_due(now)) {
            cx.close_feed(&feed);
        }
    }

    /// Hands over every region that the player keeps, and leaves them all.
    pub(crate) fn leave(&mut self, cx: &mut Context<'_>, local: &Local) {
        for joined in std::mem::take(&mut self.joined).into_values() {
            let expiry = Timer::at(cx.now() + ROSTER_RETENTION);
            self.retired.extend(joined.leave(cx, local).map(|feed| (expiry, feed)));
        }
    }

    pub(crate) fn on_synced(&mut self, slice: SliceHash) {
        self.joined.values_mut().filter(|it| it.slice == slice).for_each(JoinedRegion::on_synced);
    }

    /// Replaces or removes the presence of the player with `key` in one roster. Returns its entry.
    pub(crate) fn on_presence(
        &mut self,
        cx: &Context<'_>,
        local: &Local,
        (slice, key): (SliceHash, PublicKey),
        presence: Option<Presence>,
    ) -> Option<&RosterEntry> {
        let joined = self.joined.values_mut().find(|it| it.slice == slice)?;
        let entry = joined.on_presence(cx, local, key, presence)?;
        if self.ever_listed.len() < MAX_EVER_LISTED {
            self.ever_listed.insert(key, entry.presence.card.node);
        }
        Some(entry)
    }

    /// Takes in a checked state from the remote keeper of `region`.
    pub(crate) fn on_state(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        region: Region,
        (version, state): (u64, &RegionState),
    ) {
        if let Some(joined) = self.joined.get_mut(&region) {
            joined.on_state(cx, local, version, state);
        }
    }

    pub(crate) fn remove_player(&mut self, key: &PublicKey) {
        self.joined.values_mut().for_each(|it| it.roster.remove(key));
    }

    /// Settles this player's own claims and offers by what `region` now holds.
    pub(crate) fn settle(
        &self,
        now: Instant,
        local: &Local,
        region: Region,
        avatar: &mut Avatar,
        projectiles: &Projectiles,
    ) {
        let (world, Some(JoinedRegion { contents, .. })) = (&local.world, self.get(region)) else {
            return;
        };
        for reply in contents.replies.list().filter(|reply| reply.to == local.id) {
            avatar.receive(now, &world.rules, reply.item, reply.mass.unwrap_or_default());
        }
        // A state is whole, so what it neither holds nor grants went to someone else.
        avatar.claims.withdraw(|item| {
            let expected =
                projectiles.is_flying(now, &world.rules, item) && !contents.has_adopted(item);
            item.region() == Some(region) && contents.find(world, item).is_none() && !expected
        });
        // An offer is repeated for a few ticks in any case, since others draw its flight from it.
        let least = world.rules.tick() * 3;
        avatar
            .offers
            .retain(|&(offer, made)| !contents.has_adopted(offer.item) || now - made < least);
    }
}

/// The player's work as a keeper.
impl Regions {
    /// The players that have lately asked it to follow them.
    pub(crate) fn take_pings(&mut self, now: Instant) -> Vec<(PublicKey, Card)> {
        let kept = self.joined.values_mut().filter(|it| it.is_undisputed());
        let pings = kept.flat_map(|it| it.roster.entries_mut()).filter_map(|entry| {
            let is_recent = now - entry.pinged.take()? < PING_TIMEOUT * 2;
            is_recent.then(|| (entry.key, entry.presence.card.clone()))
        });
        pings.collect()
    }

    /// Whether it still relies on a former keeper's sightings, and so has players to follow.
    pub(crate) fn has_inherited_sightings(&self) -> bool {
        self.iter().any(|it| it.is_undisputed() && it.sightings.is_some())
    }

    pub(crate) fn expire_inherited_sightings(&mut self, now: Instant) {
        for joined in self.joined.values_mut().filter(|it| it.is_undisputed()) {
            joined.sightings.take_if(|sightings| sightings.is_stale(now));
        }
    }

    /// Grants claims and adopts offers.
    pub(crate) fn serve(&mut self, now: Instant, world: &Namespace, requests: &Requests) -> Served {
        let mut served = Served::default();
        for JoinedRegion { keeper, contents, .. } in self.joined.values_mut() {
            if let Some(keeper) = keeper {
                keeper.has_news |= requests.serve(now, world, contents, &mut served);
            }
        }
        served
    }

    /// Makes the next state of `region` go out without waiting for the heartbeat.
    pub(crate) fn publish_soon(&mut self, region: Region) {
        if let Some(keeper) = self.joined.get_mut(&region).and_then(|it| it.keeper.as_mut()) {
            keeper.has_news = true;
        }
    }

    /// Publishes each state that is due.
    pub(crate) fn publish(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        avatar: &Avatar,
        peers: &Peers,
    ) {
        let around = Surroundings { now: cx.now(), local, avatar, peers };
        for JoinedRegion { region, keeper, contents, sightings, .. } in self.joined.values_mut() {
            let (Some(keeper), rect) = (keeper, local.world.rect(*region)) else { continue };
            if keeper.is_due(around.now, avatar.eye, around.has_company(rect)) {
                // Others' snapshots took their link and this one: about this link's round trip.
                let rtts = cx.links().filter_map(|(_, rtt)| rtt);
                let lag = rtts.min().unwrap_or_default().min(MAX_LAG);
                let sightings = around.sightings(rect, sightings.as_ref(), lag);
                keeper.publish(cx, local, contents, (sightings, lag));
            }
        }
    }
}
