//! One player's cells, and how they move, split and merge.

use std::f64::consts::TAU;

use super::geometry::{Point, Rect};
use super::mass::Mass;
use super::table::Rules;

/// A cell still this far from landing passes over its siblings.
const AIRBORNE: f64 = 200.0;

/// Tells one player's cells apart. It is never used again.
pub type CellId = u32;

/// One cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    /// Which of its player's cells it is.
    pub id: CellId,
    /// Its centre.
    pub position: Point,
    /// Its mass.
    pub mass: Mass,
    /// The rest of its flight.
    pub flight: Point,
    /// Ticks since it split, or `None` once it may merge.
    pub split_for: Option<u64>,
}

/// A player's cells.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    /// The cells, oldest first.
    pub cells: Vec<Cell>,
    /// Counts the cells made and the blobs ejected, and so numbers them.
    pub serial: u32,
}

impl Body {
    /// Siblings push a cell by at most this many times its speed.
    pub const PUSH: f64 = 1.5;

    /// Adds a cell at rest.
    pub fn spawn(&mut self, position: Point, mass: Mass) {
        let id = self.next_serial();
        self.cells.push(Cell { id, position, mass, flight: Point::ZERO, split_for: None });
    }

    /// The cell numbered `id`.
    pub fn cell(&self, id: CellId) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.id == id)
    }

    /// The mass of all cells.
    pub fn mass(&self) -> Mass {
        self.cells.iter().map(|cell| cell.mass).sum()
    }

    /// The centre of mass, if there are cells.
    pub fn centre(&self) -> Option<Point> {
        let (first, total) = (self.cells.first()?.position, self.mass().units());
        let pull = |cell: &Cell| (cell.position - first) * (cell.mass.units() / total);
        Some(self.cells[1..].iter().fold(first, |centre, cell| centre + pull(cell)))
    }

    /// The size of its player's view.
    pub fn view(&self, rules: &Rules) -> Point {
        rules.view(self.cells.iter().map(|cell| cell.mass.radius()).sum())
    }

    /// Moves every cell for one tick toward `cursor`, which is measured from the centre. This is
    /// all that other players predict.
    pub fn glide(&mut self, rules: &Rules, walls: Rect, cursor: Point) {
        let Some(target) = self.centre().map(|centre| centre + cursor) else { return };
        for cell in &mut self.cells {
            let flown = cell.flight * Rules::FLIGHT_SHARE;
            cell.position += (target - cell.position).at_most(rules.speed_of(cell.mass)) + flown;
            cell.flight = if flown.length() < 0.1 { Point::ZERO } else { cell.flight - flown };
        }
        if self.cells.len() > 1 {
            self.push_apart(rules);
        }
        for cell in &mut self.cells {
            cell.position = walls.clamp(cell.position);
        }
    }

    /// Halves each cell that is heavy enough, and throws the new halves toward `cursor`.
    pub fn split(&mut self, rules: &Rules, cursor: Point) {
        for (index, direction) in self.aims(rules, cursor) {
            let half = self.cells[index].mass.scaled(0.5);
            self.throw(rules, index, half, direction * rules.flight);
        }
    }

    /// Ejects a blob toward `cursor` from each cell that is heavy enough. Returns each blob's
    /// serial number, where it starts and which way it flies.
    pub fn eject(&mut self, rules: &Rules, cursor: Point) -> Vec<(u32, Point, Point)> {
        let aims = self.aims(rules, cursor);
        let eject = |(index, direction): (usize, Point)| {
            let cell = &mut self.cells[index];
            cell.mass -= rules.eject_cost;
            let start = cell.position + direction * cell.mass.radius();
            (self.next_serial(), start, direction)
        };
        aims.into_iter().map(eject).collect()
    }

    /// Adds `mass` to the cell `id`, or to the heaviest if that one is gone. Returns which it
    /// was, or `None` if there are no cells.
    pub fn feed(&mut self, id: CellId, mass: Mass) -> Option<CellId> {
        let cell = self.cells.iter_mut().max_by_key(|cell| (cell.id == id, cell.mass))?;
        cell.mass += mass;
        Some(cell.id)
    }

    /// Takes the cell `id` away.
    pub fn remove(&mut self, id: CellId) -> Option<Cell> {
        let index = self.cells.iter().position(|cell| cell.id == id)?;
        Some(self.cells.remove(index))
    }

    /// Bursts the cell `id`, as a virus does: half of it flies off in as many pieces as fit.
    pub fn burst(&mut self, rules: &Rules, id: CellId) {
        let Some(index) = self.cells.iter().position(|cell| cell.id == id) else { return };
        let half = self.cells[index].mass.scaled(0.5);
        let room = usize::from(rules.max_cells).saturating_sub(self.cells.len());
        let pieces = room.min((half.units() / rules.start_mass.units()) as usize);
        for piece in 0..pieces {
            let angle = f64::from(id) + TAU * piece as f64 / pieces as f64;
            let flight = Point::angled(angle) * (rules.flight * 0.6);
            self.throw(rules, index, half.scaled(1.0 / pieces as f64), flight);
        }
    }

    /// Ages the cells by a tick, and merges those that are ready and overlap.
    pub fn merge(&mut self, rules: &Rules) {
        for cell in &mut self.cells {
            let waiting = |&ticks: &u64| ticks < rules.merge_ticks(cell.mass);
            cell.split_for = cell.split_for.map(|ticks| ticks + 1).filter(waiting);
        }
        while let Some((survivor, absorbed)) = self.next_merger(rules) {
            self.remove(absorbed.id);
            self.feed(survivor, absorbed.mass);
        }
    }

    /// Splits each cell that has reached the cap. Returns the mass lost by those with no room to.
    pub fn cap(&mut self, rules: &Rules) -> Mass {
        let before = self.mass();
        for index in 0..self.cells.len() {
            let Cell { id, mass, .. } = self.cells[index];
            if mass >= rules.max_mass {
                self.throw(rules, index, mass.scaled(0.5), Point::angled(id.into()) * rules.flight);
            }
        }
        self.cells.iter_mut().for_each(|cell| cell.mass = cell.mass.min(rules.max_mass));
        before - self.mass()
    }

    /// Applies one second's decay, and returns the mass lost.
    pub fn decay(&mut self, rules: &Rules) -> Mass {
        let decay = |cell: &mut Cell| {
            let lost = cell.mass.scaled(rules.decay).min(cell.mass - rules.start_mass);
            cell.mass -= lost;
            lost
        };
        self.cells.iter_mut().map(decay).sum()
    }

    /// Takes a number that no cell or blob of this player has had.
    pub fn next_serial(&mut self) -> u32 {
        self.serial = self.serial.wrapping_add(1);
        self.serial
    }

    /// The cells heavy enough to split or eject, each with its direction to the cursor.
    fn aims(&self, rules: &Rules, cursor: Point) -> Vec<(usize, Point)> {
        let target = self.centre().unwrap_or_default() + cursor;
        let able = self.cells.iter().enumerate().filter(|(_, cell)| cell.mass >= rules.split_mass);
        able.map(|(index, cell)| (index, (target - cell.position).direction())).collect()
    }

    /// Moves `mass` from a cell to a new, flying one, if there is room for it.
    fn throw(&mut self, rules: &Rules, index: usize, mass: Mass, flight: Point) {
        if self.cells.len() < rules.max_cells.into() {
            let id = self.next_serial();
            let parent = &mut self.cells[index];
            parent.mass -= mass;
            parent.split_for = Some(0);
            let child = Cell { id, mass, flight, ..*parent };
            self.cells.push(child);
        }
    }

    fn push_apart(&mut self, rules: &Rules) {
        let landed = || self.cells.iter().filter(|cell| cell.flight.length() < AIRBORNE);
        let push = |cell: &Cell| {
            let pushers = landed().filter(|other| {
                other.id != cell.id && other.split_for.or(cell.split_for).is_some()
            });
            let push = pushers.fold(Point::ZERO, |push, other| {
                let gap = cell.position - other.position;
                let overlap = cell.mass.radius() + other.mass.radius() - gap.length();
                let share = other.mass.units() / (cell.mass + other.mass).units();
                // Two cells on one spot must not both go the same way.
                let gap = gap + Point::new(if cell.id < other.id { -1e-3 } else { 1e-3 }, 0.0);
                push + gap.direction() * (overlap.max(0.0) * share)
            });
            (cell.id, push.at_most(Self::PUSH * rules.speed_of(cell.mass)))
        };
        for (id, push) in landed().map(push).collect::<Vec<_>>() {
            self.cells.iter_mut().filter(|cell| cell.id == id).for_each(|it| it.position += push);
        }
    }

    fn next_merger(&self, rules: &Rules) -> Option<(CellId, Cell)> {
        let ready = || self.cells.iter().filter(|cell| cell.split_for.is_none());
        let mut pairs = ready().flat_map(|big| ready().map(move |small| (big, small)));
        let (big, small) = pairs.find(|(big, small)| {
            (big.mass, small.id) > (small.mass, big.id)
                && big.mass + small.mass < rules.max_mass
                && big.position.distance(small.position)
                    <= big.mass.radius() - small.mass.radius() / 3.0
        })?;
        Some((big.id, *small))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RIGHT: Point = Point::new(500.0, 0.0);

    fn body(mass: f64) -> Body {
        let mut body = Body::default();
        body.spawn(Point::ZERO, Mass::new(mass));
        body
    }

    fn run(body: &mut Body, rules: &Rules, cursor: Point, ticks: u64) {
        for _ in 0..ticks {
            body.glide(rules, Rect::of_circle(Point::ZERO, 1e9), cursor);
            body.merge(rules);
        }
    }

    #[test]
    fn a_cell_moves_no_further_than_the_cursor() {
        let mut body = body(10.0);
        run(&mut body, &Rules::default(), Point::new(3.0, 4.0), 1);
        assert_eq!(body.centre(), Some(Point::new(3.0, 4.0)));
    }

    #[test]
    fn a_new_half_flies_a_ninth_of_the_rest_each_tick() {
        let (rules, mut light, mut body) = (Rules::default(), body(35.9), body(36.0));
        light.split(&rules, RIGHT);
        assert_eq!(light.cells.len(), 1);
        body.split(&rules, RIGHT);
        assert_eq!(body.cells[1].flight, Point::new(780.0, 0.0));
        run(&mut body, &rules, Point::new(1e6, 0.0), 1);
        assert!((body.cells[1].position.x - body.cells[0].position.x - 780.0 / 9.0).abs() < 1e-6);
    }

    #[test]
    fn halves_push_each_other_until_they_may_merge() {
        let (rules, mut body) = (Rules::default(), body(200.0));
        body.split(&rules, RIGHT);
        run(&mut body, &rules, Point::ZERO, 32 * 25 - 1);
        assert!(body.cells[0].position.distance(body.cells[1].position) > 199.0);
        run(&mut body, &rules, Point::ZERO, 25);
        assert_eq!(body.cells.len(), 1);
    }

    #[test]
    fn splitting_and_merging_a_thousand_times_creates_no_mass() {
        let (rules, mut body) = (Rules { merge_seconds: 0.0, ..Rules::default() }, body(333.337));
        for _ in 0..1000 {
            body.split(&rules, RIGHT);
            body.split(&rules, RIGHT);
            assert_eq!(body.cells.len(), 4);
            run(&mut body, &rules, Point::ZERO, 150);
            assert_eq!((body.cells.len(), body.mass()), (1, Mass::new(333.337)));
        }
    }

    #[test]
    fn a_burst_keeps_the_mass_and_stops_at_sixteen_cells() {
        let (rules, mut body) = (Rules::default(), body(1000.0));
        body.burst(&rules, 1);
        body.split(&rules, RIGHT);
        assert_eq!((body.cells.len(), body.mass()), (16, Mass::new(1000.0)));
    }

    #[test]
    fn ejecting_decay_and_the_cap_take_what_the_table_says() {
        let (rules, mut heavy, mut light) = (Rules::default(), body(1018.5), body(10.0));
        assert_eq!(heavy.eject(&rules, RIGHT).len(), 1);
        assert_eq!((heavy.decay(&rules), heavy.mass()), (Mass::new(1.0), Mass::new(999.0)));
        assert_eq!((light.eject(&rules, RIGHT).len(), light.decay(&rules)), (0, Mass::ZERO));
        let mut giant = body(22_500.0);
        assert_eq!((giant.cap(&rules), giant.cells.len()), (Mass::ZERO, 2));
    }
}
