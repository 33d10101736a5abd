//! Short seeded runs of the experiments. `docs/petri-sim.md` lists the long ones.

use clap::Parser;

use super::*;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    scenario: Scenario,
}

fn scenario(flags: &str) -> Scenario {
    Flags::parse_from(["sim"].into_iter().chain(flags.split_whitespace())).scenario
}

fn play(flags: &str) -> Report {
    let report = run_scenario(&scenario(flags)).unwrap();
    let Ledger { spawned, harvested, ejected, decayed, departed, undelivered, in_play, .. } =
        report.ledger;
    let balance = spawned + harvested - ejected - decayed - departed - undelivered - in_play;
    assert!(balance.abs() < 1e-6 && report.ledger.unaccounted == 0.0, "{report:#?}");
    assert_eq!((report.double_grants, report.convictions), (0, 0), "{report:#?}");
    report
}

#[test]
fn one_seed_gives_one_report() {
    let flags = "--players 6 --world-size 5000 --bots hunter --seconds 15 --loss 0.05 --churn 0.2";
    assert_eq!(play(flags), play(flags));
    assert_ne!(play(flags).trace, play(&format!("{flags} --seed 2")).trace);
}

#[test]
fn hunters_play_on_through_loss_and_churn() {
    let report = play(
        "--players 20 --world-size 6000 --bots hunter --seconds 90 --delay-ms 40 --loss 0.05 --churn 0.08",
    );
    assert!(report.cells_eaten > 0 && report.handovers > 0, "{report:#?}");
    assert!(report.missing_in_view < 0.01 && report.ghosts_in_view < 0.006, "{report:#?}");
    assert!(report.handover_ms_p99 < 2500.0, "{report:#?}");
}

#[test]
fn hunters_are_drawn_where_they_are() {
    let report = play("--players 12 --world-size 5000 --bots hunter --seconds 60");
    assert!((1.0..=10.0).contains(&report.position_error_p99), "{report:#?}");
    assert!((40.0..=100.0).contains(&report.render_delay_ms), "{report:#?}");
}

/// Every member that answered every advert would cost each player hundreds of kB/s here.
#[test]
fn a_crowd_that_arrives_at_once_sets_off_no_storm() {
    let report = play("--players 64 --spawn together --seconds 8 --loss 0.02");
    assert!(report.neighbours_mean > 50.0, "{report:#?}");
    assert!(report.bytes_by_kind.sync < 40.0 && report.missing_in_view < 0.05, "{report:#?}");
}

/// The manual's figure at 8x8 is a mean over ten seeds, and this seed has more neighbours than most.
#[test]
fn walkers_keep_to_the_byte_budget() {
    for (regions, budget) in [(1, 4.0), (4, 4.0), (8, 3.7)] {
        let report = play(&format!("--regions {regions} --seconds 120 --tick 30 --spawn together"));
        assert!((1.0..=10.0).contains(&report.position_error_p99), "{report:#?}");
        assert!(report.kb_per_s_mean <= budget && report.missing_in_view < 0.01, "{report:#?}");
        let BytesByKind { snapshots, region_state, sync, routing, interests } =
            report.bytes_by_kind;
        let kinds = [snapshots, region_state, sync, routing, interests];
        assert!(kinds.iter().all(|&kind| kind > 0.0), "{report:#?}");
        assert!((kinds.iter().sum::<f64>() - report.kb_per_s_mean).abs() < 1e-6);
    }
}

#[test]
fn honest_players_on_a_bad_network_convict_nobody() {
    let flags = "--players 12 --world-size 4000 --bots hunter --seconds 90 --delay-ms 100";
    assert!(
        play(&format!("{flags} --loss 0.1 --churn 0.05 --stalls 0.1")).ledger.harvested > 100.0
    );
}

#[test]
fn honest_players_convict_nobody_in_any_mode() {
    let network = "--bots hunter --delay-ms 100 --loss 0.1 --churn 0.05 --stalls 0.1";
    for game in [
        "agar --players 8 --seconds 40",
        "teams --players 8 --seconds 40",
        "rounds --players 6 --seconds 200",
    ] {
        assert!(play(&format!("--world {game} {network}")).ledger.harvested > 300.0);
    }
}

#[test]
fn the_default_world_costs_at_most_three_tenths_more_than_the_classic_one() {
    let rate = |world| {
        play(&format!("--world {world} --players 10 --bots hunter --seconds 60")).kb_per_s_mean
    };
    let ratio = rate(crate::session::DEFAULT_WORLD) / rate("dish");
    assert!(ratio <= 1.3, "{ratio}");
}

#[test]
fn flags_out_of_range_are_refused_with_the_range() {
    let refusal = |flags| run_scenario(&scenario(flags)).unwrap_err().to_string();
    assert_eq!(refusal("--loss 2"), "--loss must be from 0 to 1");
    assert_eq!(refusal("--regions 0"), "--regions must be from 1 to 65535");
    assert!(refusal("--tick 0").starts_with("the world's tick rate must be from 5 to 120"));
    assert!(refusal("--topology no/such/file").starts_with("cannot read no/such/file"));
}

/// The routes and collection entries that the router and all players hold, and the resident
/// pages of this process, each as a mean over the last third of `span`.
fn table_sizes(swarm: &mut Swarm, seconds: f64) -> [f64; 3] {
    let (ticks, mut sums, mut looks) = (swarm.world.rules.ticks(seconds), [0; 3], 0.0);
    for tick in 0..ticks {
        swarm.step();
        swarm.take_journals();
        swarm.leavers().into_iter().for_each(|slot| swarm.replace(slot));
        if 3 * tick > 2 * ticks && tick.is_multiple_of(25) {
            let nodes = swarm.slots.iter().map(|it| it.app.node()).chain(swarm.routers.clone());
            for node in nodes {
                sums[0] += swarm.sim.forwarder(node).routes().len();
                sums[1] += swarm
                    .sim
                    .overview(node)
                    .collections
                    .iter()
                    .map(|it| 1 + it.slots)
                    .sum::<usize>();
            }
            let statm = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
            sums[2] += statm.split(' ').nth(1).map_or(0, |pages| pages.parse().unwrap());
            looks += 1.0;
        }
    }
    sums.map(|sum| sum as f64 / looks)
}

#[test]
#[ignore = "six simulated hours"]
fn nothing_grows_as_players_come_and_go() {
    let mut swarm = Swarm::new(&scenario("--players 20 --churn 0.05")).unwrap();
    let hours = [(); 6].map(|()| {
        let held = table_sizes(&mut swarm, 3600.0);
        println!("routes, entries, resident pages: {held:.0?}");
        held
    });
    assert!(hours[0][..2].iter().all(|&count| count > 0.0), "nothing was counted");
    assert!(hours[0].iter().zip(hours[5]).all(|(first, last)| last <= first * 1.1));
}
