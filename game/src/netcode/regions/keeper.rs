//! Publishing the state of a region that this player keeps.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::{Context, FeedName, Instant};
use tracing::{debug, warn};

use super::contents::Contents;
use crate::netcode::local::Local;
use crate::netcode::prediction::Sightings;
use crate::netcode::wire::{
    FeedKind, HEARTBEAT, LONE_HEARTBEAT, MAX_STATE, Message, Origin, PackedPellets, RegionState,
    Sighting, Term,
};
use crate::rules::{Mode, Point, Region, Rules};
use crate::timer::Timer;

/// The most bytes a second of one region's state. Grants wait for the next one.
const MAX_RATE: f64 = 33_000.0;
/// With more players than this in one view's worth of region, some are drawn from sightings.
const CROWD: usize = 20;
/// How often sightings are sent then.
const CROWD_INTERVAL: Duration = Duration::from_millis(100);
/// How often they are sent when only a large view would hold that many.
const BUSY_INTERVAL: Duration = Duration::from_millis(320);

/// A keeper that is alone publishes early once its followers' prediction of it is this far off.
const LONE_DRIFT: f64 = 250.0;

/// This player's term as a region's keeper.
#[derive(Debug)]
pub(crate) struct Keeper {
    pub epoch: u32,
    /// There is news that should not wait for the heartbeat.
    pub(super) has_news: bool,
    /// So many are in the region that handing it over would be felt.
    pub(super) is_busy: bool,
    feed: FeedName,
    region: Region,
    rate_limit: Timer,
    heartbeat: Timer,
    /// While it sights only itself: what its followers predict, and the slower heartbeat.
    alone: Option<(Sightings, Timer)>,
}

impl Keeper {
    pub(super) fn new(cx: &mut Context<'_>, local: &Local, region: Region, epoch: u32) -> Self {
        let feed = cx.create_feed(&local.world.path(FeedKind::State(region)));
        let (rate_limit, heartbeat, alone) = Default::default();
        Self { epoch, has_news: true, is_busy: false, feed, region, rate_limit, heartbeat, alone }
    }

    pub(super) fn term(&self) -> Term {
        Term { epoch: self.epoch, run: self.feed.run() }
    }

    /// Whether a state should go out now, with this player at `eye`.
    pub(super) fn is_due(&self, now: Instant, eye: Point, has_company: bool) -> bool {
        let is_stale = |(predicted, heartbeat): &(Sightings, Timer)| {
            let errors = predicted.extrapolate(now).map(|it| it.position.distance(eye));
            has_company
                || errors.reduce(f64::min).is_some_and(|it| it > LONE_DRIFT)
                || heartbeat.is_due(now)
        };
        let beats = self.heartbeat.is_due(now) && self.alone.as_ref().is_none_or(is_stale);
        self.rate_limit.is_due(now) && (self.has_news || beats)
    }

    /// Publishes the region, with as many of `sightings` as fit. They were true `lag` ago.
    pub(super) fn publish(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        contents: &Contents,
        (mut sightings, lag): (Vec<Sighting>, Duration),
    ) {
        let now = cx.now();
        let state = RegionState {
            clock: clock(now, local),
            lag: lag.as_millis() as u8,
            ..self.state(local, contents)
        };
        // The count of the sightings may take two bytes more.
        let room = MAX_STATE.saturating_sub(state.encode().len() + 2) / Sighting::BYTES;
        if sightings.len() > room {
            debug!(region = ?self.region, count = sightings.len() - room, "dropped sightings");
            sightings.truncate(room);
        }
        sightings.sort_unstable();
        let interval = interval(&sightings);
        self.is_busy = interval < HEARTBEAT;
        let state = RegionState { sightings, ..state };
        let source = (local.id, local.world.rect(self.region).centre());
        let is_alone = state.sightings.iter().all(|it| it.player == local.id.tag());
        let earlier = self.alone.take().map(|(predicted, _)| predicted);
        self.alone = is_alone.then(|| {
            (Sightings::next(earlier, now, source, &state), Timer::at(now + LONE_HEARTBEAT))
        });
        let bytes = self.send(cx, local, &state);
        self.rate_limit = Timer::at(now + Duration::from_secs_f64(bytes as f64 / MAX_RATE));
        (self.has_news, self.heartbeat) = (false, Timer::at(now + interval));
    }

    /// Publishes the last state. The feed should stay open while the term's entry lasts, so that
    /// the next keeper learns what was eaten.
    pub(super) fn resign(
        self,
        cx: &mut Context<'_>,
        local: &Local,
        contents: &Contents,
    ) -> FeedName {
        self.send(
            cx,
            local,
            &RegionState {
                clock: clock(cx.now(), local),
                resigned: true,
                ..self.state(local, contents)
            },
        );
        self.feed
    }

    fn state(&self, local: &Local, contents: &Contents) -> RegionState {
        let mut state = contents.state();
        if local.world.mode != Mode::Classic {
            state.packed =
                Some(PackedPellets::take(&mut state, self.region, local.world.rules.pellet_mass));
        }
        state
    }

    fn send(&self, cx: &mut Context<'_>, local: &Local, state: &RegionState) -> usize {
        let value = local.world.seal(Origin::Feed(&self.feed), state);
        match cx.publish(&self.feed, &value) {
            Ok(update) => local.tap.update(cx.now(), &update),
            Err(error) => warn!(%error, "a region's state was not published"),
        }
        value.len()
    }
}

fn clock(now: Instant, local: &Local) -> u64 {
    (now - local.began).as_millis() as u64
}

/// How soon the sightings need to be fresh again.
fn interval(sightings: &[Sighting]) -> Duration {
    let mut views = BTreeMap::<_, usize>::new();
    for player in sightings.chunk_by(|one, next| one.player == next.player) {
        let (at, view) = (player[0].offset(), Rules::BASE_VIEW);
        *views.entry([at.x / view.x, at.y / view.y].map(|it| it.round() as i32)).or_default() += 1;
    }
    match (views.values().max(), views.values().sum::<usize>()) {
        (Some(&most), _) if most > CROWD => CROWD_INTERVAL,
        (_, all) if all > CROWD => BUSY_INTERVAL,
        _ => HEARTBEAT,
    }
}
