//! One joined region: who is in it, who keeps it, and when to take it over.

use std::time::Duration;

use namecast::{Backoff, Context, FeedName, Instant, PublicKey, SliceHash};
use tracing::debug;

use super::contents::Contents;
use super::keeper::Keeper;
use super::remote_keeper::RemoteKeeper;
use super::roster::{Rank, Roster, RosterEntry};
use crate::netcode::local::Local;
use crate::netcode::prediction::Sightings;
use crate::netcode::wire::{PlayerId, Presence, RegionState};
use crate::rules::Region;
use crate::timer::{RetryTimer, Timer};

/// The longest wait for a roster to sync before acting on what it has.
const SYNC_TIMEOUT: Duration = Duration::from_millis(1100);
/// Each better-ranked candidate gets this long to take over first, for up to three of them.
const TAKEOVER_DELAY: Duration = Duration::from_millis(140);
/// How long a ping counts, and how long the keeper has to answer the first one.
pub(super) const PING_TIMEOUT: Duration = Duration::from_millis(1500);
/// Unanswered pings are spaced out.
const PING_BACKOFF: Backoff = Backoff::new(PING_TIMEOUT, Duration::from_secs(12));

/// A region whose roster this player has joined.
#[derive(Debug)]
pub(crate) struct JoinedRegion {
    pub region: Region,
    pub slice: SliceHash,
    pub roster: Roster,
    pub contents: Contents,
    /// The last sightings from another player's term.
    pub sightings: Option<Sightings>,
    /// This player's term, while it keeps the region.
    pub keeper: Option<Keeper>,
    /// The other player whose term is the highest, while the region is watched.
    pub remote_keeper: Option<RemoteKeeper>,
    /// While this player is present: the wait until it pings again, unless the keeper sights it.
    next_ping: Option<RetryTimer>,
    /// The feed of this player's last term, which is still open.
    retired: Option<FeedName>,
    rank: Rank,
    /// The highest epoch that this player has had here.
    own_epoch: u32,
    /// Due once the roster has synced, or is taken to have.
    synced: Timer,
    /// While the region has no keeper: when to take it over.
    takeover: Option<Timer>,
}

/// What the player needs of a region just now.
#[derive(Clone, Copy, Debug)]
pub(super) struct Needs {
    /// It is in or near the view.
    pub watch: bool,
    /// The player is in or near it.
    pub be_present: bool,
    /// The keeper should be following the player, which is inside or has an overdue request.
    pub be_followed: bool,
    /// The player can be relied on to keep it.
    pub may_keep: bool,
}

impl JoinedRegion {
    pub(super) fn join(cx: &mut Context<'_>, local: &Local, region: Region) -> Self {
        debug!(?region, "joined a region");
        Self {
            region,
            slice: cx.join(local.world.roster(region)),
            roster: Roster::default(),
            contents: Contents::untouched(region),
            sightings: None,
            keeper: None,
            remote_keeper: None,
            next_ping: None,
            retired: None,
            rank: rank(local, region, local.id, local.capacity),
            own_epoch: 0,
            synced: Timer::at(cx.now() + SYNC_TIMEOUT),
            takeover: None,
        }
    }

    /// Leaves the region. Returns a feed to close once this player's presence has expired.
    pub(super) fn leave(mut self, cx: &mut Context<'_>, local: &Local) -> Option<FeedName> {
        self.resign(cx, local);
        self.unfollow_keeper(cx);
        cx.leave(self.slice);
        debug!(region = ?self.region, "left a region");
        self.retired
    }

    pub(crate) fn is_present(&self) -> bool {
        self.next_ping.is_some()
    }

    /// Whether this player keeps the region or hears from whoever does.
    pub(crate) fn is_kept(&self, now: Instant) -> bool {
        self.keeper.is_some() || self.remote_keeper.as_ref().is_some_and(|it| it.is_live(now))
    }

    /// Whether its roster, or its keeper's first state, has yet to come.
    pub(crate) fn is_loading(&self, now: Instant) -> bool {
        let unheard = |it: &RemoteKeeper| it.floor == 0 && !it.is_gone(now);
        !self.synced.is_due(now) || self.remote_keeper.as_ref().is_some_and(unheard)
    }

    /// Whether the region's keeper is `player`, who is this one, or has reported it.
    pub(crate) fn has_sighted(&self, player: PlayerId) -> bool {
        let sighted = self.sightings.as_ref().map_or(&[][..], Sightings::last);
        self.keeper.is_some() || sighted.binary_search_by_key(&player.tag(), |it| it.player).is_ok()
    }

    /// Whether this player keeps the region, and no other has a higher term.
    pub(crate) fn is_undisputed(&self) -> bool {
        self.keeper.is_some() && self.rival().is_none()
    }

    pub(super) fn on_synced(&mut self) {
        self.synced = Timer::default();
    }

    /// Replaces or removes the presence of the player with `key`. Returns its entry.
    pub(super) fn on_presence(
        &mut self,
        cx: &Context<'_>,
        local: &Local,
        key: PublicKey,
        presence: Option<Presence>,
    ) -> Option<&RosterEntry> {
        let id = PlayerId::of(&key);
        match presence.filter(|it| local.world.admits(cx, &key, &it.card)) {
            Some(Presence { term, .. }) if key == local.key => {
                self.own_epoch = self.own_epoch.max(term.map_or(0, |term| term.epoch));
            }
            Some(presence) => {
                let rank = rank(local, self.region, id, presence.capacity);
                // A presence from before this player came may be of one that is long gone.
                let pinged = self.synced.is_due(cx.now()).then_some(cx.now());
                self.roster.set(RosterEntry { key, presence, rank, pinged });
            }
            None => self.roster.remove(&key),
        }
        self.roster.get(id)
    }

    /// Takes in a checked state from the remote keeper.
    pub(super) fn on_state(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        version: u64,
        state: &RegionState,
    ) {
        let now = cx.now();
        let Some(remote) = &mut self.remote_keeper else { return };
        (remote.floor, remote.heard, remote.resigned) = (version, now, state.resigned);
        let source = (remote.id, local.world.rect(self.region).centre());
        if state.resigned {
            debug!(region = ?self.region, keeper = ?remote.id, "a keeper resigned");
            cx.unfollow(&remote.feed);
        } else {
            self.resign(cx, local);
            self.sightings = Some(Sightings::next(self.sightings.take(), now, source, state));
        }
        if self.keeper.is_none() {
            self.contents.copy(now, state);
        }
        if let Some(next_ping) = &mut self.next_ping
            && state.sightings.binary_search_by_key(&local.id.tag(), |it| it.player).is_ok()
        {
            *next_ping = RetryTimer::new(now, PING_BACKOFF);
        }
    }

    /// Follows the keeper, pings, takes over or resigns, as `needs` and the time require.
    pub(super) fn update(&mut self, cx: &mut Context<'_>, local: &Local, needs: Needs) {
        let now = cx.now();
        if !needs.be_present || !needs.may_keep {
            self.resign(cx, local);
        }
        if !needs.be_present && self.next_ping.take().is_some() {
            debug!(region = ?self.region, "no longer present in a region");
        }
        let rival = self.rival().filter(|_| needs.watch || needs.be_present).cloned();
        self.follow_keeper(cx, local, rival.as_ref());
        if let Some(remote) = &mut self.remote_keeper {
            remote.relied_on = remote.relied_on.or(Some(now)).filter(|_| needs.be_present);
        }
        if self.keeper.is_some() || !self.is_kept(now) {
            self.contents.age(now, &local.world.rules);
        }
        if !needs.be_present || !self.synced.is_due(now) {
            self.takeover = None;
        } else if self.should_take_over(now, needs) {
            self.take_over(cx, local);
        } else if self.should_ping(now, needs) {
            self.ping(cx, local);
        }
    }

    /// The player with the highest term, unless this player's own is higher.
    fn rival(&self) -> Option<&RosterEntry> {
        let own = self.keeper.as_ref().map(|keeper| (keeper.epoch, self.rank));
        self.roster.highest_term().map(|(entry, _)| entry).filter(|entry| entry.priority() > own)
    }

    fn follow_keeper(&mut self, cx: &mut Context<'_>, local: &Local, keeper: Option<&RosterEntry>) {
        let wanted = keeper.and_then(|entry| Some((entry, entry.presence.term?)));
        let followed = self.remote_keeper.as_ref().map(|it| (it.id, it.term));
        if wanted.map(|(entry, term)| (entry.id(), term)) != followed {
            self.unfollow_keeper(cx);
            self.remote_keeper = wanted.map(|it| RemoteKeeper::follow(cx, local, self.region, it));
        }
    }

    fn unfollow_keeper(&mut self, cx: &mut Context<'_>) {
        if let Some(remote) = self.remote_keeper.take() {
            debug!(region = ?self.region, keeper = ?remote.id, "stopped following a keeper");
            cx.unfollow(&remote.feed);
        }
    }

    /// Whether the region has no keeper, and the better candidates have had their chance.
    fn should_take_over(&mut self, now: Instant, needs: Needs) -> bool {
        let vacant = needs.may_keep
            && self.remote_keeper.as_ref().map_or(self.keeper.is_none(), |it| it.is_gone(now));
        let delayed =
            || Timer::at(now + TAKEOVER_DELAY * self.better_candidates(now).min(3) as u32);
        self.takeover = vacant.then(|| self.takeover.unwrap_or_else(delayed));
        self.takeover.is_some_and(|takeover| takeover.is_due(now))
    }

    /// How many players that seem to be here outrank this one.
    fn better_candidates(&self, now: Instant) -> usize {
        let sighted = self.sightings.as_ref().map_or(&[][..], Sightings::last);
        let last_keeper = self.remote_keeper.as_ref().map(|it| it.id);
        let is_here = |entry: &&RosterEntry| {
            entry.pinged.is_some_and(|when| now - when < PING_TIMEOUT)
                || sighted.binary_search_by_key(&entry.id().tag(), |it| it.player).is_ok()
        };
        let others = self.roster.entries().filter(|it| Some(it.id()) != last_keeper);
        others.filter(|it| it.rank > self.rank && self.keeper.is_none()).filter(is_here).count()
    }

    fn take_over(&mut self, cx: &mut Context<'_>, local: &Local) {
        let Some(epoch) = self.remote_keeper.as_ref().map_or(0, |it| it.term.epoch).checked_add(1)
        else {
            debug!(region = ?self.region, "ignored a term whose epoch no other could follow");
            return self.roster.discard_highest_term();
        };
        self.own_epoch = self.own_epoch.saturating_add(1).max(epoch);
        debug!(region = ?self.region, epoch = self.own_epoch, "became a region's keeper");
        match &mut self.keeper {
            Some(keeper) => keeper.epoch = self.own_epoch,
            None => self.keeper = Some(Keeper::new(cx, local, self.region, self.own_epoch)),
        }
        self.unfollow_keeper(cx);
        self.ping(cx, local);
    }

    fn resign(&mut self, cx: &mut Context<'_>, local: &Local) {
        let Some(keeper) = self.keeper.take() else { return };
        debug!(region = ?self.region, epoch = keeper.epoch, "resigned as a region's keeper");
        if let Some(older) = self.retired.replace(keeper.resign(cx, local, &self.contents)) {
            cx.close_feed(&older);
        }
    }

    fn should_ping(&mut self, now: Instant, needs: Needs) -> bool {
        match &mut self.next_ping {
            // If this player may have to take over, it waits, so that one write does for both.
            None => !self.is_loading(now) && self.takeover.is_none(),
            Some(wait) if self.keeper.is_none() && needs.be_followed => wait.is_over(now),
            Some(wait) => {
                wait.restart(now);
                false
            }
        }
    }

    /// Writes this player's presence anew, which makes the keeper follow it.
    fn ping(&mut self, cx: &mut Context<'_>, local: &Local) {
        debug!(region = ?self.region, is_repeat = self.is_present(), "wrote a presence");
        let (card, term) = (local.card.clone(), self.keeper.as_ref().map(Keeper::term));
        let presence = Presence { card, nonce: cx.rng().u8(..), capacity: local.capacity, term };
        local.put(cx, self.slice, Presence::PATH, &presence);
        let first = RetryTimer::new(cx.now(), PING_BACKOFF);
        self.next_ping = Some(self.next_ping.map_or(first, |it| it.retried(cx.now())));
    }
}

fn rank(local: &Local, region: Region, player: PlayerId, capacity: u8) -> Rank {
    (capacity, local.world.rank_hash(local.world.hilbert_index(region), player))
}
