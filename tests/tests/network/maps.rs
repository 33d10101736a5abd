//! The survey that `namecast sim` runs.

use namecast::sim::{SurveyError, Topology, survey};

use crate::network::secs;

/// The direct link from a to c is slower than the way through b.
const MAP: &str = "[nodes]\na: _\nb: _\nc: _\nd: _\ne: _\n[links]\na:b delay=10ms\nb:c delay=10ms\n\
                   a:c delay=30ms\nc:d delay=5ms\nb:d delay=15ms\nd:e delay=100ms\n";

#[test]
fn every_update_takes_the_shortest_path_and_crosses_each_link_once() {
    let report = survey(&Topology::parse(MAP).unwrap(), 1, secs(5), 0.0).unwrap();
    assert_eq!((report.delivered, report.repeats), (1.0, 0), "{report:?}");
    assert_eq!(report.latency_ms_p99, 125.0);
    assert!((1.0..1.01).contains(&report.stretch), "{report:?}");
}

#[test]
fn one_seed_gives_one_report_and_loss_shows_in_it() {
    let lossy = |seed| survey(&Topology::parse(MAP).unwrap(), seed, secs(5), 0.1).unwrap();
    assert_eq!(lossy(1), lossy(1));
    assert_ne!(lossy(1), lossy(2));
    assert!((0.7..0.95).contains(&lossy(1).delivered), "{:?}", lossy(1));
}

#[test]
fn a_map_in_pieces_is_refused_by_name() {
    let map = Topology::parse("[nodes]\na: _\nb: _\nc: _\n[links]\na:b").unwrap();
    assert_eq!(
        survey(&map, 1, secs(1), 0.0),
        Err(SurveyError::Disconnected("a".into(), "c".into()))
    );
}
