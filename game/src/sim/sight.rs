//! Comparing what each player draws with what is true.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use namecast::Instant;

use super::arena::{Arena, Guest, Journal};
use super::samples::Samples;
use crate::netcode::{Player, PlayerId, Record, SeenCell};
use crate::rules::{Body, Cell, Point, Rect, World};

/// How much of each player's past is kept.
const MEMORY: Duration = Duration::from_secs(5);
/// A cell that is drawn when it has been gone for longer is a ghost.
const HAUNTING: Duration = Duration::from_secs(1);
/// The most views examined at each tick. With more players, they take turns.
const VIEWS_PER_TICK: usize = 128;
const NEAREST: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Observer {
    pasts: HashMap<PlayerId, Past>,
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
struct Past {
    /// The true time of its tick 0.
    began: Instant,
    /// Its cells at each tick, with the true time at which they were looked at.
    bodies: VecDeque<(u64, Instant, Body)>,
    /// Its snapshots' versions, with when each was signed.
    signed: VecDeque<(u64, Instant)>,
}

impl Observer {
    pub(super) fn observe(&mut self, arena: &Arena, journals: &[Journal]) {
        let now = arena.sim.now();
        for ((guest, player), journal) in arena.players().zip(journals) {
            let new =
                || Past { began: guest.began.0, bodies: VecDeque::new(), signed: VecDeque::new() };
            self.pasts.entry(guest.id).or_insert_with(new).extend(now, player, journal);
        }
        let owned = arena.players().map(|(guest, player)| (guest.id, &player.body().cells));
        let cells: Vec<_> =
            owned.flat_map(|(id, cells)| cells.iter().map(move |it| (id, *it))).collect();
        let centres = arena.players().filter_map(|(_, player)| player.body().centre());
        let regions: Vec<_> = centres.map(|centre| arena.world.region_at(centre)).collect();
        let turns = arena.guests.len().div_ceil(VIEWS_PER_TICK);
        self.rounds += 1;
        for (place, ((guest, player), journal)) in arena.players().zip(journals).enumerate() {
            self.time_arrivals(&arena.world, guest, player, journal);
            if let Some(centre) =
                player.body().centre().filter(|_| (place + self.rounds).is_multiple_of(turns))
            {
                let own = arena.world.region_at(centre);
                let near = regions
                    .iter()
                    .filter(|it| it.x.abs_diff(own.x) <= 1 && it.y.abs_diff(own.y) <= 1);
                self.neighbours.add(near.count() as f64 - 1.0);
                let (view, drawn) = player.cells_in_view(guest.clock(now));
                self.find_missing(guest.id, view, &drawn, &cells);
                self.measure(&arena.world, now, view, &drawn);
            }
        }
        if self.rounds.is_multiple_of(1024) {
            self.pasts.retain(|_, past| past.bodies.back().is_some_and(|it| now - it.1 < MEMORY));
            self.followed.retain(|_, &mut since| now - since < MEMORY);
        }
    }

    /// A snapshot that was signed before it was asked for says nothing of the network's delay.
    fn time_arrivals(&mut self, world: &World, guest: &Guest, player: &Player, journal: &Journal) {
        let view =
            player.body().centre().map(|it| Rect::around(it, player.body().view(&world.rules)));
        for &(at, record) in journal {
            if let Record::Followed(other) = record {
                self.followed.insert((guest.id, other), at);
            }
            if let (Record::Heard(other, version), Some(view)) = (record, view)
                && let Some(past) = self.pasts.get(&other)
                && let Some(&(_, signed)) = past.signed.iter().rfind(|it| it.0 == version)
                && self.followed.get(&(guest.id, other)).is_none_or(|&since| since <= signed)
                && past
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
            let past = self.pasts.get(&cell.owner);
            self.ghosts.add((!past.is_some_and(|past| past.had(cell.id as u8, now))).into());
            let Some((past, clock)) = past.zip(self.pasts.get(&cell.moment.clock)) else {
                continue;
            };
            let moment = clock.began + tick.mul_f64(cell.moment.tick.max(0.0));
            self.render_delays.add(millis(now - moment));
            if let Some(truth) =
                past.position(cell.id as u8, (moment - past.began).div_duration_f64(tick))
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

impl Past {
    fn extend(&mut self, now: Instant, player: &Player, journal: &Journal) {
        self.bodies.push_back((player.tick(), now, player.body().clone()));
        self.signed.extend(journal.iter().filter_map(|&(at, record)| match record {
            Record::Signed(version) => Some((version, at)),
            _ => None,
        }));
        while self.bodies.pop_front_if(|it| now - it.1 > MEMORY).is_some() {}
        while self.signed.pop_front_if(|it| now - it.1 > MEMORY).is_some() {}
    }

    /// Whether it had the cell within the last second.
    fn had(&self, cell: u8, now: Instant) -> bool {
        let mut recent = self.bodies.iter().rev().take_while(|it| now - it.1 <= HAUNTING);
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
