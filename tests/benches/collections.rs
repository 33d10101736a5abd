//! What it costs two replicas to find their differences, by the size of what they share.
//!
//! The figures are bytes and virtual time, so they do not depend on the machine.

#[path = "../tests/collections/swarm.rs"]
mod swarm;

use std::time::Duration;

use namecast::collection::Write;
use swarm::{DELAY, Swarm};

const DIFFERENCES: usize = 100;

fn main() {
    println!("| Shared entries | One new entry | Round trips for 100 | Bytes beyond the entries |");
    println!("|---|---|---|---|");
    let mut swarm = Swarm::new(1, "bench".into(), 2);
    for shared in [10_000, 100_000, 1_000_000] {
        grow(&mut swarm, shared);
        swarm.write(0, [Write::put(format!("one/{shared}"), "value")]).unwrap();
        let delays = swarm.settle().div_duration_f64(DELAY);
        let (round_trips, bytes) = rejoin(&mut swarm, shared);
        println!("| {shared} | {delays} one-way delay | {round_trips} | {bytes} |");
    }
}

/// Gives both members the same new entries, signed once and never verified.
fn grow(swarm: &mut Swarm, len: usize) {
    let mut records = Vec::new();
    for start in (swarm.members[0].replica.len()..len).step_by(10_000) {
        let numbers = start..len.min(start + 10_000);
        let writes = numbers.map(|number| Write::put(number.to_string(), "value")).collect();
        let author = swarm::key(start + 2);
        let draft = swarm.call(0, |replica, _, _| replica.draft(author.public(), writes));
        let batch = draft.unwrap().sign(&author);
        records.extend(batch.records().filter_map(|record| record.value));
    }
    for number in [0, 1] {
        let records = records.iter().map(|value| (value.clone(), Duration::ZERO));
        swarm.call(number, |replica, now, _| replica.restore(now, records)).unwrap();
        swarm.members[number].events.clear();
    }
    swarm.run_for(Duration::from_secs(60));
}

/// One side writes during a split. Returns what the other then takes to fetch it all.
fn rejoin(swarm: &mut Swarm, round: usize) -> (f64, usize) {
    let stored =
        |swarm: &Swarm| swarm.members[0].disk.values().map(|(v, _)| v.len()).sum::<usize>();
    let stored_before = stored(swarm);
    swarm.members[1].side = 1;
    let writes = (0..DIFFERENCES).map(|number| Write::put(format!("{round}/{number}"), "value"));
    swarm.write(0, writes).unwrap();
    // A record is an entry as it travels, and one byte more.
    let entry_bytes = stored(swarm) - stored_before - DIFFERENCES;
    swarm.run_for(Duration::from_secs(60));

    swarm.members[1].side = 0;
    swarm.members[1].traffic = Default::default();
    let has_heard = |swarm: &Swarm| swarm.members[1].traffic.fetches > 0;
    swarm.run_until(Duration::from_secs(60), has_heard).expect("the split was never noticed");
    let round_trips = swarm.settle().div_duration_f64(2 * DELAY);
    (round_trips, swarm.members[1].traffic.fetch_bytes - entry_bytes)
}
