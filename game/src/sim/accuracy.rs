//! Comparing what each player draws with what is true.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use namecast::Instant;

use super::samples::Samples;
use super::swarm::{Records, SimPlayer, Swarm};
use crate::netcode::{Player, PlayerId, Record, SeenCell};
use crate::rules::{Body, Cell, Point, Rect, World};

/// How much of each player's history is kept.
const HISTORY: Duration = Duration::from_secs(5);
/// A cell that is drawn when it has been gone for longer is a ghost.
const GHOST_AFTER: Duration = Duration::from_secs(1);
/// The most views examined at each tick. With more players, they take turns.
const VIEWS_PER_TICK: usize = 128;
const NEAREST: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Accuracy {
    histories: HashMap<PlayerId, History>,
    /// When each player began to follow each other one.
    followed: HashMap<(PlayerId, PlayerId), Instant>,
    rounds: usize,
    pub neighbours: Samples,
    pub delays: Samples,
    pub errors: Samples,
    pub near_errors: Samples,
    pub render_delays: Samples,
    /// One sample of 0 or 1 for each cell-tick.
    pub missing: Samples,
    pub ghosts: Samples,
}

/// The recent truth about one player.
#[derive(Debug)]
struct History {
    /// The true time of its tick 0.
    began: Instant,
    /// Its cells at each tick, with the true time at which they were looked at.
    bodies: VecDeque<(u64, Instant, Body)>,
    /// Its snapshots' versions, with when each was signed.
    signed: VecDeque<(u64, Instant)>,
}

impl Accuracy {
    pub(super) fn observe(&mut self, swarm: &Swarm, journals: &[Records]) {
        let now = swarm.sim.now();
        for ((bot, player), journal) in swarm.players().zip(journals) {
            let new =
                || History { began: bot.began.0, bodies: VecDeque::new(), signed: VecDeque::new() };
            self.histories.entry(bot.id).or_insert_with(new).extend(now, player, journal);
        }
        let owned = swarm.players().map(|(bot, player)| (bot.id, &player.body().cells));
        let cells: Vec<_> =
            owned.flat_map(|(id, cells)| cells.iter().map(move |it| (id, *it))).collect();
        let centres = swarm.players().filter_map(|(_, player)| player.body().centre());
        let regions: Vec<_> = centres.map(|centre| swarm.world.region_at(centre)).collect();
        let turns = swarm.slots.len().div_ceil(VIEWS_PER_TICK);
        self.rounds += 1;
        for (slot, ((bot, player), journal)) in swarm.players().zip(journals).enumerate() {
            self.time_arrivals(&swarm.world, bot, player, journal);
            if let Some(centre) =
                player.body().centre().filter(|_| (slot + self.rounds).is_multiple_of(turns))
            {
                let own = swarm.world.region_at(centre);
                let near = regions
                    .iter()
                    .filter(|it| it.x.abs_diff(own.x) <= 1 && it.y.abs_diff(own.y) <= 1);
                self.neighbours.add(near.count() as f64 - 1.0);
                let (view, drawn) = player.cells_in_view(bot.clock(now));
                self.find_missing(bot.id, view, &drawn, &cells);
                self.measure(&swarm.world, now, view, &drawn);
            }
        }
        if self.rounds.is_multiple_of(1024) {
            self.histories
                .retain(|_, history| history.bodies.back().is_some_and(|it| now - it.1 < HISTORY));
            self.followed.retain(|_, &mut since| now - since < HISTORY);
        }
    }

    /// A snapshot that was signed before it was asked for says nothing of the network's delay.
    fn time_arrivals(
        &mut self,
        world: &World,
        bot: &SimPlayer,
        player: &Player,
        journal: &Records,
    ) {
        let view =
            player.body().centre().map(|it| Rect::around(it, player.body().view(&world.rules)));
        for &(at, record) in journal {
            if let Record::Followed(other) = record {
                self.followed.insert((bot.id, other), at);
            }
            if let (Record::Heard(other, version), Some(view)) = (record, view)
                && let Some(history) = self.histories.get(&other)
                && let Some(&(_, signed)) = history.signed.iter().rfind(|it| it.0 == version)
                && self.followed.get(&(bot.id, other)).is_none_or(|&since| since <= signed)
                && history
                    .bodies
                    .back()
                    .is_some_and(|it| it.2.cells.iter().any(|cell| shows(view, cell)))
            {
                self.delays.add(millis(at - signed));
            }
        }
    }

    fn find_missing(
        &mut self,
        viewer: PlayerId,
        view: Rect,
        drawn: &[SeenCell],
        cells: &[(PlayerId, Cell)],
    ) {
        let mut names: Vec<_> =
            drawn.iter().map(|cell| (cell.owner.bits(), cell.id as u8)).collect();
        names.sort_unstable();
        for (owner, cell) in
            cells.iter().filter(|(owner, cell)| shows(view, cell) && *owner != viewer)
        {
            self.missing.add(names.binary_search(&(owner.bits(), cell.id as u8)).is_err().into());
        }
    }

    fn measure(&mut self, world: &World, now: Instant, view: Rect, drawn: &[SeenCell]) {
        let (tick, mut errors) = (world.rules.tick(), Vec::new());
        for cell in drawn.iter().filter(|it| !it.own && view.touches(it.position, it.mass.radius()))
        {
            let history = self.histories.get(&cell.owner);
            self.ghosts
                .add((!history.is_some_and(|history| history.had(cell.id as u8, now))).into());
            let Some((history, clock)) = history.zip(self.histories.get(&cell.moment.clock)) else {
                continue;
            };
            let moment = clock.began + tick.mul_f64(cell.moment.tick.max(0.0));
            self.render_delays.add(millis(now - moment));
            if let Some(truth) =
                history.position(cell.id as u8, (moment - history.began).div_duration_f64(tick))
            {
                errors.push((truth.distance(view.centre()), truth.distance(cell.position)));
            }
        }
        errors.iter().for_each(|&(_, error)| self.errors.add(error));
        if errors.len() > NEAREST {
            errors.select_nth_unstable_by(NEAREST, |one, other| one.0.total_cmp(&other.0));
        }
        errors.iter().take(NEAREST).for_each(|&(_, error)| self.near_errors.add(error));
    }
}

impl History {
    fn extend(&mut self, now: Instant, player: &Player, journal: &Records) {
        self.bodies.push_back((player.tick(), now, player.body().clone()));
        self.signed.extend(journal.iter().filter_map(|&(at, record)| match record {
            Record::Signed(version) => Some((version, at)),
            _ => None,
        }));
        while self.bodies.pop_front_if(|it| now - it.1 > HISTORY).is_some() {}
        while self.signed.pop_front_if(|it| now - it.1 > HISTORY).is_some() {}
    }

    /// Whether it had the cell within the last second.
    fn had(&self, cell: u8, now: Instant) -> bool {
        let mut recent = self.bodies.iter().rev().take_while(|it| now - it.1 <= GHOST_AFTER);
        recent.any(|it| find(&it.2, cell).is_some())
    }

    /// Where the cell was at `tick`, if it was anywhere.
    fn position(&self, cell: u8, tick: f64) -> Option<Point> {
        let index = self.bodies.iter().rposition(|it| it.0 as f64 <= tick)?;
        let ((from, _, before), (to, _, after)) =
            (&self.bodies[index], self.bodies.get(index + 1)?);
        let share = (tick - *from as f64) / (to - from) as f64;
        Some(find(before, cell)?.lerp(find(after, cell)?, share))
    }
}

/// Cells are matched by the low byte of their ids, which is all that a sighting has.
fn find(body: &Body, cell: u8) -> Option<Point> {
    body.cells.iter().find(|it| it.id as u8 == cell).map(|it| it.position)
}

fn shows(view: Rect, cell: &Cell) -> bool {
    view.touches(cell.position, cell.mass.radius())
}

fn millis(span: Duration) -> f64 {
    span.as_secs_f64() * 1000.0
}
