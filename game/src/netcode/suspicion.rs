//! What one witness holds against one player, where lost or late packets could explain it.
//!
//! A charge takes several strikes in a short time, and even then it is only one vote.

use std::time::Duration;

use namecast::Instant;

use super::wire::{Charge, Item, Snapshot};
use crate::rules::{CellId, Mass, Rules};

/// Clocks and gains are compared over spans of this length.
const SPAN: Duration = Duration::from_millis(1400);
/// A clock that gains this many seconds in a span is fast.
const CLOCK_GAIN: f64 = 0.1;
/// How long an honest prey may take to give up a cell.
const GRACE: Duration = Duration::from_millis(1000);
/// How long a grant can explain a gain, and an ignored claim is held against a player.
const MEMORY: Duration = Duration::from_secs(12);
/// A gain of this much that no grant explains needs no second strike.
const WINDFALL: Mass = Mass::new(1000.0);
/// The most grants remembered for one player.
const MAX_CREDITS: usize = 128;

/// The running checks on one followed player.
#[derive(Debug)]
pub(super) struct Suspicion {
    began: Instant,
    /// The player's tick, total gained and clock's lead when the span began.
    opening: (u64, Mass, f64),
    /// One bit for each span, newest lowest: whether the clock gained, and whether mass did.
    fast_spans: u8,
    rich_spans: u8,
    /// The grants seen going to it, and what is left of each to explain gains with.
    credits: Vec<(Item, Instant, Mass)>,
    /// Until then it may gain from grants that this witness has no way to see.
    excused_until: Instant,
    last_claimed_cell: Instant,
    /// A cell that it should be giving up, and since when.
    owed: Option<(CellId, Instant)>,
    ignored: Vec<Instant>,
}

impl Suspicion {
    pub(super) fn new(now: Instant, first: &Snapshot, lead: f64) -> Self {
        Self {
            began: now,
            opening: (first.tick, first.gained, lead),
            fast_spans: 0,
            rich_spans: 0,
            credits: Vec::new(),
            excused_until: now + SPAN,
            last_claimed_cell: now,
            owed: None,
            ignored: Vec::new(),
        }
    }

    /// Notes a grant to the player. Pellets are too many to follow, and have an allowance instead.
    pub(super) fn credit(&mut self, now: Instant, item: Item, mass: Mass) {
        let known = matches!(item, Item::Pellet(..)) || self.credits.iter().any(|it| it.0 == item);
        if self.credits.len() >= MAX_CREDITS {
            self.excuse(now);
        } else if !known {
            self.credits.push((item, now, mass));
        }
    }

    /// Notes that the player may be getting grants from someone whom this witness does not hear.
    pub(super) fn excuse(&mut self, now: Instant) {
        self.excused_until = now + SPAN;
    }

    /// Notes that someone has fairly eaten `cell`, as far as this witness can see.
    pub(super) fn owe(&mut self, now: Instant, cell: CellId) {
        self.owed.get_or_insert((cell, now));
    }

    /// Notes that the player, or this witness, was cut off for a while.
    pub(super) fn interrupt(&mut self, now: Instant) {
        self.owed = None;
        self.excuse(now);
    }

    /// Takes in the player's next snapshot, and says what it now seems guilty of.
    pub(super) fn weigh(
        &mut self,
        now: Instant,
        rules: &Rules,
        snapshot: &Snapshot,
        lead: f64,
    ) -> Option<Charge> {
        self.weigh_debts(now, snapshot);
        if snapshot.claims.iter().any(|claim| claim.item.player().is_some()) {
            self.last_claimed_cell = now;
        }
        if now - self.began >= SPAN {
            let (tick, gained, best_lead) = self.opening;
            let pellets = pellet_allowance(rules, snapshot, snapshot.tick - tick);
            let unexplained = self.explain(now, snapshot.gained - gained) - pellets;
            let strikes = match unexplained {
                _ if self.began < self.excused_until => 0,
                mass if mass > WINDFALL && now - self.last_claimed_cell > MEMORY => 0b111,
                mass => u8::from(mass > Mass::ZERO),
            };
            self.rich_spans = self.rich_spans << 1 | strikes;
            self.fast_spans = self.fast_spans << 1 | u8::from(lead > best_lead + CLOCK_GAIN);
            (self.began, self.opening) =
                (now, (snapshot.tick, snapshot.gained, lead.max(best_lead)));
        }
        let charges = [
            (Charge::FastClock, self.fast_spans.trailing_ones() >= 3),
            (Charge::InventedMass, (self.rich_spans & 0b1_1111).count_ones() >= 3),
            (Charge::IgnoredClaims, self.ignored.len() >= 4),
        ];
        charges.into_iter().find_map(|(charge, made_out)| made_out.then_some(charge))
    }

    fn weigh_debts(&mut self, now: Instant, snapshot: &Snapshot) {
        self.ignored.retain(|&when| now - when < MEMORY);
        let Some((cell, since)) = self.owed else { return };
        if snapshot.cells.iter().all(|it| it.id != cell) {
            self.owed = None;
            self.ignored.clear();
        } else if now - since > GRACE {
            self.owed = None;
            self.ignored.push(now);
        }
    }

    /// Spends credits on `gain`, and returns the rest of it.
    fn explain(&mut self, now: Instant, mut gain: Mass) -> Mass {
        self.credits.retain(|&(_, seen, _)| now - seen < MEMORY);
        for (.., left) in &mut self.credits {
            let spent = gain.min(*left);
            *left -= spent;
            gain -= spent;
        }
        gain
    }
}

/// Three times the pellets that the cells could sweep up in `ticks`, and a few for luck.
fn pellet_allowance(rules: &Rules, snapshot: &Snapshot, ticks: u64) -> Mass {
    let swept = |mass: Mass| {
        let flown = if snapshot.cells.len() > 1 { rules.flight } else { 0.0 };
        2.0 * mass.radius() * (rules.speed_of(mass) * ticks as f64 + flown + mass.radius())
    };
    let area: f64 = snapshot.cells.iter().map(|cell| swept(cell.mass)).sum();
    rules.pellet_mass.scaled(3.0 * area / rules.pellet_area + 4.0)
}
