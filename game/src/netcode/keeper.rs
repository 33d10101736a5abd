//! Publishing the state of a region that this player keeps.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::{Context, FeedName, Instant, payload};

use super::charter::Carries;
use super::contents::Contents;
use super::glimpses::Glimpses;
use super::seat::Seat;
use super::wire::{HEARTBEAT, LONE_HEARTBEAT, MAX_STATE, RegionState, Sighting, Term};
use crate::rules::{Point, Region, Rules};

/// The most bytes a second of one region's state. Grants wait for the next one.
const MAX_RATE: f64 = 40_000.0;
/// With more players than this in one view's worth of region, some are drawn from sightings.
const THRONG: usize = 20;
/// How often sightings are sent then.
const THRONG_INTERVAL: Duration = Duration::from_millis(100);
/// How often they are sent when only a large view would hold that many.
const BUSY_INTERVAL: Duration = Duration::from_millis(240);

/// A keeper that is alone publishes early once its followers' guess of it is this far off.
const LONE_DRIFT: f64 = 250.0;

/// One term as a region's keeper.
#[derive(Debug)]
pub(super) struct Keeper {
    pub feed: FeedName,
    pub epoch: u32,
    /// There is news that should not wait for the heartbeat.
    pub has_news: bool,
    /// So many are in the region that handing it over would be felt.
    pub is_busy: bool,
    /// The next state goes no sooner than the first of these, and no later than the second.
    next: (Instant, Instant),
    region: Region,
    /// What its followers make of its sightings, while those are only of itself.
    alone: Option<Glimpses>,
}

impl Keeper {
    pub(super) fn new(cx: &mut Context<'_>, seat: &Seat, region: Region, epoch: u32) -> Self {
        let feed = cx.create_feed(&seat.world.path(Carries::State(region)));
        Self {
            feed,
            epoch,
            has_news: true,
            is_busy: false,
            next: (cx.now(), cx.now()),
            region,
            alone: None,
        }
    }

    pub(super) fn term(&self) -> Term {
        Term { epoch: self.epoch, run: self.feed.run() }
    }

    /// Whether a state should go out now, with this player at `eye`.
    pub(super) fn is_due(&self, now: Instant, eye: Point, has_company: bool) -> bool {
        let is_stale = |glimpses: &Glimpses| {
            let strays = glimpses.guess(now).map(|it| it.position.distance(eye)).reduce(f64::min);
            has_company
                || strays.is_some_and(|it| it > LONE_DRIFT)
                || now >= self.next.1 + (LONE_HEARTBEAT - HEARTBEAT)
        };
        let beats = now >= self.next.1 && self.alone.as_ref().is_none_or(is_stale);
        now >= self.next.0 && (self.has_news || beats)
    }

    /// Publishes the region, with as many of `sightings` as fit. They were true `lag` ago.
    pub(super) fn publish(
        &mut self,
        cx: &mut Context<'_>,
        seat: &Seat,
        contents: &Contents,
        (mut sightings, lag): (Vec<Sighting>, Duration),
    ) {
        let state = RegionState { lag: lag.as_millis() as u8, ..contents.state() };
        let room = MAX_STATE.saturating_sub(payload::encode(&state).len());
        sightings.truncate(room / Sighting::BYTES);
        sightings.sort_unstable();
        let interval = interval(&sightings);
        self.is_busy = interval < HEARTBEAT;
        let state = RegionState { clock: clock(cx.now(), seat), sightings, ..state };
        let source = (seat.id, seat.world.rect(self.region).centre());
        let is_alone = state.sightings.iter().all(|it| it.player == seat.id.tag());
        self.alone = is_alone.then(|| Glimpses::next(self.alone.take(), cx.now(), source, &state));
        let bytes = self.send(cx, &state);
        let rest = Duration::from_secs_f64(bytes as f64 / MAX_RATE);
        (self.has_news, self.next) = (false, (cx.now() + rest, cx.now() + interval));
    }

    /// Publishes the last state. The feed should stay open while the term's entry lasts, so that
    /// the next comer learns what was eaten.
    pub(super) fn resign(self, cx: &mut Context<'_>, seat: &Seat, contents: &Contents) -> FeedName {
        self.send(
            cx,
            &RegionState { clock: clock(cx.now(), seat), resigned: true, ..contents.state() },
        );
        self.feed
    }

    fn send(&self, cx: &mut Context<'_>, state: &RegionState) -> usize {
        let value = payload::encode(state);
        if let Err(error) = cx.publish(&self.feed, &value) {
            tracing::warn!(%error, "a region's state was not published");
        }
        value.len()
    }
}

fn clock(now: Instant, seat: &Seat) -> u64 {
    (now - seat.began).as_millis() as u64
}

/// How soon the sightings need to be fresh again.
fn interval(sightings: &[Sighting]) -> Duration {
    let mut views = BTreeMap::<_, usize>::new();
    for player in sightings.chunk_by(|one, next| one.player == next.player) {
        let (at, view) = (player[0].offset(), Rules::BASE_VIEW);
        *views.entry([at.x / view.x, at.y / view.y].map(|it| it.round() as i32)).or_default() += 1;
    }
    match (views.values().max(), views.values().sum::<usize>()) {
        (Some(&most), _) if most > THRONG => THRONG_INTERVAL,
        (_, all) if all > THRONG => BUSY_INTERVAL,
        _ => HEARTBEAT,
    }
}
