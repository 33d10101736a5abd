//! One followed region: who is in it, who keeps it, and when to take it over.

use std::time::Duration;

use namecast::{Context, FeedName, Instant, Pace, PublicKey, SliceHash};

use super::charter::Carries;
use super::contents::Contents;
use super::glimpses::Glimpses;
use super::identity::PlayerId;
use super::keeper::Keeper;
use super::roster::{Member, Rank, Roster};
use super::seat::{self, Seat};
use super::wire::{LONE_HEARTBEAT, Presence, RegionState, Term};
use crate::rules::Region;

/// The path of a presence in a region's collection.
pub(super) const PATH: &str = "p";
/// The longest wait for a roster to catch up before acting on what it has.
const SETTLING: Duration = Duration::from_millis(1100);
/// How long a keeper that has never been heard is waited for.
const FIRST_WORD: Duration = Duration::from_millis(1200);
/// How long a keeper with company may be silent: two heartbeats, and time to ask again.
const LAPSE: Duration = Duration::from_millis(1650);
/// Each better-ranked candidate gets this long to take over first, for up to three of them.
const TURN: Duration = Duration::from_millis(140);
/// How long a knock counts, and how long the keeper has to answer the first one.
pub(super) const KNOCK: Duration = Duration::from_millis(1500);
/// Unanswered knocks are spaced out up to this.
const SLOWEST_KNOCK: Duration = Duration::from_secs(12);

/// A region whose collection this player has joined.
#[derive(Debug)]
pub(super) struct Site {
    pub region: Region,
    pub slice: SliceHash,
    pub roster: Roster,
    pub contents: Contents,
    pub glimpses: Option<Glimpses>,
    /// This player's term, while it keeps the region.
    pub keeper: Option<Keeper>,
    /// The other player whose claim is the highest, while the region is watched.
    pub upstream: Option<Upstream>,
    pub visit: Option<Visit>,
    /// Its last term's feed, which is still open.
    retired: Option<FeedName>,
    rank: Rank,
    /// The highest epoch that this player has claimed here.
    own_epoch: u32,
    /// When its collection caught up, or will be taken to have.
    settles: Instant,
    /// When to take over, if nobody else has by then.
    turn: Option<Instant>,
}

/// Another player's term, and what has been heard of it.
#[derive(Debug)]
pub(super) struct Upstream {
    pub keeper: PlayerId,
    pub term: Term,
    pub feed: FeedName,
    pub floor: u64,
    /// When its last state came, or else when it was asked for.
    pub heard: Instant,
    pub resigned: bool,
    /// Since when this player has been in the region, and so been owed the quicker heartbeat.
    relied_on: Option<Instant>,
}

/// This player's stay in the region.
#[derive(Debug)]
pub(super) struct Visit {
    /// When it last knocked, or was last noticed by the keeper.
    noticed: Instant,
    patience: Duration,
}

/// What the player needs of a region just now.
#[derive(Clone, Copy, Debug)]
pub(super) struct Needs {
    /// It is in or near the view.
    pub watch: bool,
    /// The player is in or near it.
    pub stay: bool,
    /// The player is inside, so the keeper should be sighting it.
    pub inside: bool,
    /// A claim or an offer has gone unanswered.
    pub overlooked: bool,
}

impl Upstream {
    fn is_gone(&self, now: Instant) -> bool {
        let quiet = now - self.heard;
        self.resigned
            || match self.relied_on {
                _ if self.floor == 0 => quiet > FIRST_WORD,
                Some(since) => quiet > LAPSE && now - since > FIRST_WORD,
                None => quiet > LONE_HEARTBEAT * 3,
            }
    }

    pub(super) fn is_live(&self, now: Instant) -> bool {
        self.floor > 0 && !self.is_gone(now)
    }
}

impl Site {
    pub(super) fn join(cx: &mut Context<'_>, seat: &Seat, region: Region) -> Self {
        Self {
            region,
            slice: cx.join(seat.world.roster(region)),
            roster: Roster::default(),
            contents: Contents::untouched(region),
            glimpses: None,
            keeper: None,
            upstream: None,
            visit: None,
            retired: None,
            rank: rank(seat, region, seat.id, seat.capacity),
            own_epoch: 0,
            settles: cx.now() + SETTLING,
            turn: None,
        }
    }

    /// Leaves the region. Returns a feed to close once this player's entry has expired.
    pub(super) fn leave(mut self, cx: &mut Context<'_>, seat: &Seat) -> Option<FeedName> {
        self.resign(cx, seat);
        self.listen(cx, seat, None);
        cx.leave(self.slice);
        self.retired
    }

    pub(super) fn is_settled(&self, now: Instant) -> bool {
        now >= self.settles
    }

    /// Whether this player keeps the region or hears from whoever does.
    pub(super) fn is_kept(&self, now: Instant) -> bool {
        self.keeper.is_some() || self.upstream.as_ref().is_some_and(|it| it.is_live(now))
    }

    /// Whether its keeper, if it has one, has yet to be heard.
    pub(super) fn is_awaited(&self, now: Instant) -> bool {
        let unheard = |it: &Upstream| it.floor == 0 && !it.is_gone(now);
        !self.is_settled(now) || self.upstream.as_ref().is_some_and(unheard)
    }

    /// Whether this player keeps the region, and no other has a better claim.
    pub(super) fn is_undisputed(&self) -> bool {
        self.keeper.is_some() && self.rival().is_none()
    }

    pub(super) fn on_synced(&mut self, now: Instant) {
        self.settles = self.settles.min(now);
    }

    /// Replaces or removes the presence of the player with `key`. Returns it as a member.
    pub(super) fn on_presence(
        &mut self,
        cx: &Context<'_>,
        seat: &Seat,
        key: PublicKey,
        presence: Option<Presence>,
    ) -> Option<&Member> {
        let id = PlayerId::of(&key);
        match presence.filter(|it| seat.world.admits(cx, &key, &it.card)) {
            Some(Presence { term, .. }) if key == seat.key => {
                self.own_epoch = self.own_epoch.max(term.map_or(0, |term| term.epoch));
            }
            Some(presence) => {
                let rank = rank(seat, self.region, id, presence.capacity);
                // What was there before this player came may be long gone.
                let knocked = self.is_settled(cx.now()).then_some(cx.now());
                self.roster.set(Member { key, presence, rank, knocked });
            }
            None => self.roster.remove(&key),
        }
        self.roster.get(id)
    }

    /// Takes in a checked state from the upstream keeper.
    pub(super) fn on_state(
        &mut self,
        cx: &mut Context<'_>,
        seat: &Seat,
        version: u64,
        state: &RegionState,
    ) {
        let now = cx.now();
        let Some(upstream) = &mut self.upstream else { return };
        (upstream.floor, upstream.heard, upstream.resigned) = (version, now, state.resigned);
        let source = (upstream.keeper, seat.world.rect(self.region).centre());
        if state.resigned {
            cx.unfollow(&upstream.feed);
        } else {
            self.resign(cx, seat);
            self.glimpses = Some(Glimpses::next(self.glimpses.take(), now, source, state));
        }
        if self.keeper.is_none() {
            self.contents.copy(now, state);
        }
        if let Some(visit) = &mut self.visit
            && state.sightings.binary_search_by_key(&seat.id.tag(), |it| it.player).is_ok()
        {
            *visit = Visit { noticed: now, patience: KNOCK };
        }
    }

    /// Follows, knocks, takes over or resigns, as `needs` and the time require.
    pub(super) fn tend(&mut self, cx: &mut Context<'_>, seat: &Seat, needs: Needs) {
        let now = cx.now();
        if !needs.stay {
            self.resign(cx, seat);
            self.visit = None;
        }
        let rival = self.rival().filter(|_| needs.watch || needs.stay).cloned();
        self.listen(cx, seat, rival.as_ref());
        if let Some(upstream) = &mut self.upstream {
            upstream.relied_on = upstream.relied_on.or(Some(now)).filter(|_| needs.stay);
        }
        if self.keeper.is_some() || !self.is_kept(now) {
            self.contents.age(now, &seat.world.rules);
        }
        if !needs.stay || !self.is_settled(now) {
            self.turn = None;
        } else if self.is_turn(now) {
            self.take_over(cx, seat);
        } else if self.should_knock(now, needs) {
            self.knock(cx, seat);
        }
    }

    /// The member with the highest claim, unless this player's own is higher.
    fn rival(&self) -> Option<&Member> {
        let own = self.keeper.as_ref().map(|keeper| (keeper.epoch, self.rank));
        self.roster.leader().map(|(member, _)| member).filter(|member| member.standing() > own)
    }

    fn listen(&mut self, cx: &mut Context<'_>, seat: &Seat, to: Option<&Member>) {
        let wanted = to.and_then(|member| Some((member, member.presence.term?)));
        if wanted.map(|(it, term)| (it.id(), term))
            == self.upstream.as_ref().map(|it| (it.keeper, it.term))
        {
            return;
        }
        if let Some(upstream) = self.upstream.take() {
            cx.unfollow(&upstream.feed);
        }
        self.upstream = wanted.map(|(member, term)| {
            let feed =
                seat.world.feed(cx.root(), &member.key, Carries::State(self.region), term.run);
            cx.follow(&feed, 0, Pace::Full);
            Upstream {
                keeper: member.id(),
                term,
                feed,
                floor: 0,
                heard: cx.now(),
                resigned: false,
                relied_on: None,
            }
        });
    }

    /// Whether the seat is empty, and the better candidates have had their chance.
    fn is_turn(&mut self, now: Instant) -> bool {
        let vacant = self.upstream.as_ref().map_or(self.keeper.is_none(), |it| it.is_gone(now));
        if !vacant {
            self.turn = None;
            return false;
        }
        let turn = self.turn.unwrap_or_else(|| now + TURN * self.betters(now).min(3) as u32);
        self.turn = Some(turn);
        now >= turn
    }

    /// How many players that seem to be here outrank this one.
    fn betters(&self, now: Instant) -> usize {
        let sighted = self.glimpses.as_ref().map_or(&[][..], Glimpses::last);
        let last_keeper = self.upstream.as_ref().map(|it| it.keeper);
        let is_here = |member: &&Member| {
            member.knocked.is_some_and(|when| now - when < KNOCK)
                || sighted.binary_search_by_key(&member.id().tag(), |it| it.player).is_ok()
        };
        let others = self.roster.members().filter(|it| Some(it.id()) != last_keeper);
        others.filter(|it| it.rank > self.rank && self.keeper.is_none()).filter(is_here).count()
    }

    fn take_over(&mut self, cx: &mut Context<'_>, seat: &Seat) {
        let Some(epoch) = self.upstream.as_ref().map_or(0, |it| it.term.epoch).checked_add(1)
        else {
            // Nothing could ever follow that epoch, so it must not count.
            return self.roster.depose();
        };
        self.own_epoch = self.own_epoch.saturating_add(1).max(epoch);
        match &mut self.keeper {
            Some(keeper) => keeper.epoch = self.own_epoch,
            None => self.keeper = Some(Keeper::new(cx, seat, self.region, self.own_epoch)),
        }
        self.listen(cx, seat, None);
        self.knock(cx, seat);
    }

    fn resign(&mut self, cx: &mut Context<'_>, seat: &Seat) {
        let Some(keeper) = self.keeper.take() else { return };
        if let Some(older) = self.retired.replace(keeper.resign(cx, seat, &self.contents)) {
            cx.close_feed(&older);
        }
    }

    fn should_knock(&mut self, now: Instant, needs: Needs) -> bool {
        let expects_notice = self.keeper.is_none() && (needs.inside || needs.overlooked);
        match &mut self.visit {
            // One entry does for both, if the seat may turn out to be empty.
            None => !self.is_awaited(now) && self.turn.is_none(),
            Some(visit) if expects_notice => now - visit.noticed > visit.patience,
            Some(visit) => {
                visit.noticed = now;
                false
            }
        }
    }

    /// Writes this player's entry anew, which makes the keeper follow it.
    fn knock(&mut self, cx: &mut Context<'_>, seat: &Seat) {
        let (card, term) = (seat.card.clone(), self.keeper.as_ref().map(Keeper::term));
        let presence = Presence { card, knock: cx.rng().u8(..), capacity: seat.capacity, term };
        seat::put(cx, self.slice, PATH, &presence);
        let patience = self.visit.as_ref().map_or(KNOCK, |it| (it.patience * 2).min(SLOWEST_KNOCK));
        self.visit = Some(Visit { noticed: cx.now(), patience });
    }
}

fn rank(seat: &Seat, region: Region, player: PlayerId, capacity: u8) -> Rank {
    (capacity, seat.world.lot(seat.world.hilbert_index(region), player))
}
