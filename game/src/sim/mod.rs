//! `petri sim`: a whole world of bots in virtual time, each with the full client stack.
//!
//! The report compares what players draw with the true state, and counts bytes on the links.

mod arena;
mod handovers;
mod ledger;
mod options;
mod report;
mod samples;
mod sight;
mod traffic;

use self::arena::Arena;
use self::handovers::Handovers;
use self::ledger::Bookkeeper;
pub use self::ledger::Ledger;
pub use self::options::{Options, SimError, Start};
pub use self::report::Report;
use self::sight::Observer;
pub use self::traffic::BytesByKind;
use self::traffic::Traffic;
use crate::netcode::Notice;

/// Plays a world and reports on it. The same options give the same report.
pub fn run(options: &Options) -> Result<Report, SimError> {
    let mut arena = Arena::new(options)?;
    arena.sim.capture(true);
    let (mut traffic, mut observer) = (Traffic::new(options.players), Observer::default());
    let (mut books, mut handovers) = (Bookkeeper::default(), Handovers::default());
    let mut convictions = 0;
    for _ in 0..arena.world.rules.ticks(options.seconds) {
        arena.step();
        let journals = arena.take_journals();
        traffic.count(&mut arena);
        books.post(&arena, &journals);
        observer.observe(&arena, &journals);
        handovers.observe(&arena);
        let notices = arena.take_notices();
        convictions += notices.iter().filter(|it| matches!(it, Notice::Removed { .. })).count();
        for leaver in arena.leavers() {
            books.depart(&arena, leaver);
            handovers.crash(&arena, leaver);
            arena.replace(leaver);
        }
    }
    let rates = traffic.rates(options.seconds);
    Ok(Report {
        kb_per_s_mean: rates.mean(),
        kb_per_s_p99: rates.quantile(0.99),
        kb_per_s_max: rates.quantile(1.0),
        kb_per_s_interior: traffic.interior(),
        bytes_by_kind: traffic.by_kind(options.seconds),
        neighbours_mean: observer.neighbours.mean(),
        delay_ms_p99: observer.delays.quantile(0.99),
        position_error_p99: observer.errors.quantile(0.99),
        position_error_near_p99: observer.near_errors.quantile(0.99),
        render_delay_ms: observer.render_delays.mean(),
        missing_in_view: observer.missing.mean(),
        ghosts_in_view: observer.ghosts.mean(),
        cells_eaten: books.cells_eaten(),
        double_grants: books.double_grants(),
        handovers: handovers.times.count(),
        handover_ms_p99: handovers.times.quantile(0.99),
        convictions,
        ledger: books.close(&arena),
        trace: arena.sim.trace(),
    })
}

#[cfg(test)]
mod tests;
