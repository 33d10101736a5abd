//! The checks on one followed player that lost or late packets could also fail.
//!
//! So a charge takes several strikes in a short time, and even then it is only one vote.

use std::time::Duration;

use namecast::Instant;
use tracing::debug;

use crate::netcode::wire::{Charge, Item, Snapshot};
use crate::rules::{CellId, Mass, Rules};

/// Clocks and gains are compared over spans of this length.
const SPAN: Duration = Duration::from_millis(1400);
/// A clock that gains this many seconds in a span is fast.
const MAX_CLOCK_GAIN: f64 = 0.1;
/// How long an honest prey may take to grant a cell.
const GRANT_TIMEOUT: Duration = Duration::from_millis(1000);
/// How long a grant can explain a gain, and an ignored claim is held against a player.
const HISTORY: Duration = Duration::from_secs(12);
/// A gain of this much that no grant explains needs no second strike.
const BLATANT_GAIN: Mass = Mass::new(1000.0);
/// The most grants remembered for one player.
const MAX_CREDITS: usize = 128;

/// The running checks on one followed player.
#[derive(Debug)]
pub(super) struct Monitor {
    began: Instant,
    /// Its tick, total gained and clock's lead when the span began.
    span_start: (u64, Mass, f64),
    /// One bit for each span, newest lowest: whether the clock gained, and whether mass did.
    fast_spans: u8,
    unexplained_spans: u8,
    /// The grants seen going to it, and what is left of each to explain gains with.
    credits: Vec<(Item, Instant, Mass)>,
    /// Until then it may gain from grants that this player has no way to see.
    excused_until: Instant,
    last_claimed_cell: Instant,
    /// A cell that it should grant, and since when.
    expected_grant: Option<(CellId, Instant)>,
    ignored: Vec<Instant>,
}

impl Monitor {
    pub(super) fn new(now: Instant, first: &Snapshot, lead: f64) -> Self {
        Self {
            began: now,
            span_start: (first.tick, first.gained, lead),
            fast_spans: 0,
            unexplained_spans: 0,
            credits: Vec::new(),
            excused_until: now + SPAN,
            last_claimed_cell: now,
            expected_grant: None,
            ignored: Vec::new(),
        }
    }

    /// Notes a grant to it. Pellets are too many to follow, and have an allowance instead.
    pub(super) fn credit(&mut self, now: Instant, item: Item, mass: Mass) {
        let known = matches!(item, Item::Pellet(..)) || self.credits.iter().any(|it| it.0 == item);
        if self.credits.len() >= MAX_CREDITS {
            self.excuse(now);
        } else if !known {
            self.credits.push((item, now, mass));
        }
    }

    /// Notes that it may be getting grants from someone whom this player does not hear.
    pub(super) fn excuse(&mut self, now: Instant) {
        self.excused_until = now + SPAN;
    }

    /// Notes that someone has fairly eaten `cell`, as far as this player can see.
    pub(super) fn expect_grant(&mut self, now: Instant, cell: CellId) {
        self.expected_grant.get_or_insert((cell, now));
    }

    /// Notes that one of the two players was cut off for a while.
    pub(super) fn on_outage(&mut self, now: Instant) {
        self.expected_grant = None;
        self.excuse(now);
    }

    /// Takes in its next snapshot, and returns any charge that has enough strikes.
    pub(super) fn check(
        &mut self,
        now: Instant,
        rules: &Rules,
        snapshot: &Snapshot,
        lead: f64,
    ) -> Option<Charge> {
        self.check_expected_grant(now, snapshot);
        if snapshot.claims.iter().any(|claim| claim.item.player().is_some()) {
            self.last_claimed_cell = now;
        }
        if now - self.began >= SPAN {
            let (tick, gained, best_lead) = self.span_start;
            let pellets = pellet_allowance(rules, snapshot, snapshot.tick - tick);
            let unexplained = self.explain(now, snapshot.gained - gained) - pellets;
            let strikes = match unexplained {
                _ if self.began < self.excused_until => 0,
                mass if mass > BLATANT_GAIN && now - self.last_claimed_cell > HISTORY => 0b111,
                mass => u8::from(mass > Mass::ZERO),
            };
            let is_fast = lead > best_lead + MAX_CLOCK_GAIN;
            if strikes > 0 || is_fast {
                debug!(is_fast, unexplained = unexplained.units(), "counted a strike");
            }
            self.unexplained_spans = self.unexplained_spans << 1 | strikes;
            self.fast_spans = self.fast_spans << 1 | u8::from(is_fast);
            (self.began, self.span_start) =
                (now, (snapshot.tick, snapshot.gained, lead.max(best_lead)));
        }
        let charges = [
            (Charge::FastClock, self.fast_spans.trailing_ones() >= 3),
            (Charge::InventedMass, (self.unexplained_spans & 0b1_1111).count_ones() >= 3),
            (Charge::IgnoredClaims, self.ignored.len() >= 4),
        ];
        charges
            .into_iter()
            .find_map(|(charge, has_enough_strikes)| has_enough_strikes.then_some(charge))
    }

    fn check_expected_grant(&mut self, now: Instant, snapshot: &Snapshot) {
        self.ignored.retain(|&when| now - when < HISTORY);
        let Some((cell, since)) = self.expected_grant else { return };
        if snapshot.cells.iter().all(|it| it.id != cell) {
            self.expected_grant = None;
            self.ignored.clear();
        } else if now - since > GRANT_TIMEOUT {
            self.expected_grant = None;
            debug!(cell, "counted a strike for an ignored claim");
            self.ignored.push(now);
        }
    }

    /// Spends credits on `gain`, and returns the rest of it.
    fn explain(&mut self, now: Instant, mut gain: Mass) -> Mass {
        self.credits.retain(|&(_, seen, _)| now - seen < HISTORY);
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
