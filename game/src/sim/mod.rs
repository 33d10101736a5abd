//! `petri sim`: a whole world of bots in virtual time, each with the full client stack.
//!
//! The report compares what players draw with the true state, and counts bytes on the links.

mod accuracy;
mod handovers;
mod ledger;
mod options;
mod report;
mod samples;
mod swarm;
mod traffic;

use self::accuracy::Accuracy;
use self::handovers::Handovers;
use self::ledger::Accounts;
pub use self::ledger::Ledger;
pub use self::options::{Options, Scenario, SimError, Start};
pub use self::report::Report;
use self::swarm::Swarm;
pub use self::traffic::BytesByKind;
use self::traffic::Traffic;
use crate::netcode::Notice;

/// Plays a world and reports on it. The same options give the same report.
pub fn run(options: &Options) -> Result<Report, SimError> {
    run_scenario(&options.clone().into())
}

/// The same, in any world.
pub fn run_scenario(scenario: &Scenario) -> Result<Report, SimError> {
    let (mut swarm, options) = (Swarm::new(scenario)?, &scenario.options);
    swarm.sim.capture(true);
    let (mut traffic, mut accuracy) = (Traffic::new(options.players), Accuracy::default());
    let (mut accounts, mut handovers) = (Accounts::default(), Handovers::default());
    let mut convictions = 0;
    for _ in 0..swarm.world.rules.ticks(options.seconds) {
        swarm.step();
        let journals = swarm.take_journals();
        traffic.count(&mut swarm);
        accounts.record_tick(&swarm, &journals);
        accuracy.observe(&swarm, &journals);
        handovers.observe(&swarm);
        let notices = swarm.take_notices();
        convictions += notices.iter().filter(|it| matches!(it, Notice::Removed { .. })).count();
        for leaver in swarm.leavers() {
            accounts.depart(&swarm, leaver);
            handovers.crash(&swarm, leaver);
            swarm.replace(leaver);
        }
    }
    let rates = traffic.rates(options.seconds);
    Ok(Report {
        kb_per_s_mean: rates.mean(),
        kb_per_s_p99: rates.quantile(0.99),
        kb_per_s_max: rates.quantile(1.0),
        kb_per_s_interior: traffic.interior(),
        bytes_by_kind: traffic.by_kind(options.seconds),
        neighbours_mean: accuracy.neighbours.mean(),
        delay_ms_p99: accuracy.delays.quantile(0.99),
        position_error_p99: accuracy.errors.quantile(0.99),
        position_error_near_p99: accuracy.near_errors.quantile(0.99),
        render_delay_ms: accuracy.render_delays.mean(),
        missing_in_view: accuracy.missing.mean(),
        ghosts_in_view: accuracy.ghosts.mean(),
        cells_eaten: accounts.cells_eaten(),
        double_grants: accounts.double_grants(),
        handovers: handovers.times.count(),
        handover_ms_p99: handovers.times.quantile(0.99),
        convictions,
        ledger: accounts.close(&swarm),
        trace: swarm.sim.trace(),
    })
}

#[cfg(test)]
mod tests;
