//! How quickly and cheaply replicas find each other's entries, and what they report on the way.

use std::collections::BTreeSet;
use std::time::Duration;

use namecast::collection::{Action, Write};

use crate::collections::swarm::{DELAY, Swarm};

const SECOND: Duration = Duration::from_secs(1);

fn numbered(prefix: &str, count: usize) -> impl Iterator<Item = Write> {
    (0..count).map(move |number| Write::put(format!("{prefix}/{number}"), "value"))
}

fn synced(swarm: &Swarm, number: usize) -> Vec<bool> {
    let answered = |event: &Action| match event {
        Action::Synced { answered } => Some(*answered),
        _ => None,
    };
    swarm.members[number].events.iter().filter_map(answered).collect()
}

/// The adverts and fetches that all members have sent.
fn packets(swarm: &Swarm) -> (usize, usize) {
    let sent = swarm.members.iter().map(|member| member.traffic);
    (sent.clone().map(|t| t.adverts).sum(), sent.map(|t| t.fetches).sum())
}

fn quiet(seed: u64, members: usize) -> Swarm {
    let mut swarm = Swarm::new(seed, "quiet".into(), members);
    swarm.run_for(60 * SECOND);
    swarm.members.iter_mut().for_each(|member| member.traffic = Default::default());
    swarm
}

#[test]
fn a_small_entry_arrives_after_one_delay_and_needs_no_fetch() {
    let mut swarm = quiet(1, 10);
    swarm.write(3, [Write::put("a", "1")]).unwrap();
    assert_eq!(swarm.settle(), DELAY);
    swarm.run_for(10 * SECOND);
    let (adverts, fetches) = packets(&swarm);
    assert!(adverts <= 5 && fetches == 0, "{adverts} adverts, {fetches} fetches");
}

#[test]
fn twenty_members_write_in_one_millisecond_without_a_storm() {
    let mut swarm = quiet(2, 20);
    for number in 0..20 {
        swarm.write(number, [Write::put("a", "1")]).unwrap();
    }
    assert_eq!(swarm.settle(), DELAY);
    swarm.run_for(10 * SECOND);
    let (adverts, fetches) = packets(&swarm);
    assert!(adverts <= 40 && fetches == 0, "{adverts} adverts, {fetches} fetches");
}

#[test]
fn two_halves_of_200_members_merge_after_a_long_split() {
    let mut swarm = Swarm::new(3, "halves".into(), 200);
    swarm.run_for(SECOND);
    for number in 0..200 {
        swarm.members[number].side = (number % 2) as u8;
    }
    for number in 0..200 {
        swarm.write(number, [Write::put("a", "1")]).unwrap();
    }
    swarm.run_for(600 * SECOND);
    let (adverts, fetches) = packets(&swarm);
    assert!(swarm.settle() < 60 * SECOND);
    assert!(swarm.members.iter().all(|member| member.replica.len() == 200));
    let (adverts, fetches) = (packets(&swarm).0 - adverts, packets(&swarm).1 - fetches);
    assert!(adverts < 100 && fetches < 200 * 40, "{adverts} adverts, {fetches} fetches");
}

/// Here no link goes down or comes up, so only the periodic adverts can notice.
#[test]
fn a_split_of_fifty_that_heals_silently_converges_within_a_minute() {
    let heal = |seed| {
        let mut swarm = quiet(seed, 50);
        (0..=seed as usize * 2).for_each(|number| swarm.members[number].side = 1);
        for number in [0, 49] {
            swarm.write(number, [Write::put("a", "1")]).unwrap();
        }
        swarm.run_for((120 + 2 * seed as u32) * SECOND);
        swarm.settle()
    };
    let longest = (0..12).map(heal).max().unwrap();
    println!("one root after at most {longest:?}");
    assert!(longest < 60 * SECOND);
}

#[test]
fn a_newcomer_gets_everything_with_the_author_gone() {
    let mut swarm = Swarm::new(4, "notes".into(), 2);
    swarm.write(0, numbered("note", 2000)).unwrap();
    swarm.settle();
    swarm.members[0].side = 1;
    let newcomer = swarm.join();
    let caught_up = |swarm: &Swarm| swarm.members[newcomer].replica.is_synced();
    assert!(swarm.run_until(SECOND, caught_up).is_some());
    assert_eq!(
        (swarm.members[newcomer].replica.len(), synced(&swarm, newcomer)),
        (2000, vec![true])
    );
}

/// Member 1 misses `count` entries. Returns its round trips, and its bytes beyond those entries.
fn cost_of_missing(swarm: &mut Swarm, count: usize) -> (f64, usize) {
    let stored = |swarm: &Swarm| swarm.members[0].disk.values().map(|it| it.0.len()).sum::<usize>();
    let before = stored(swarm);
    swarm.members[1].side = 1;
    swarm.write(0, numbered(&format!("missed/{count}"), count)).unwrap();
    swarm.run_for(60 * SECOND);
    (swarm.members[1].side, swarm.members[1].traffic) = (0, Default::default());
    swarm.run_until(60 * SECOND, |swarm| swarm.members[1].traffic.fetches > 0).unwrap();
    let round_trips = swarm.settle().div_duration_f64(2 * DELAY);
    (round_trips, swarm.members[1].traffic.fetch_bytes - (stored(swarm) - before - count))
}

#[test]
fn finding_differences_costs_by_their_number_and_any_number_is_found() {
    let mut swarm = Swarm::new(10, "large".into(), 2);
    swarm.write(0, numbered("note", 3000)).unwrap();
    swarm.settle();
    for (count, most_trips, most_bytes) in
        [(1, 2.0, 1600), (100, 3.0, 9000), (9000, 30.0, 1_100_000)]
    {
        let (trips, bytes) = cost_of_missing(&mut swarm, count);
        assert!(trips <= most_trips && bytes <= most_bytes, "{count}: {trips} trips, {bytes} B");
    }
}

#[test]
fn replicas_that_both_replaced_and_removed_entries_agree_through_symbols() {
    let mut swarm = Swarm::new(11, "large".into(), 2);
    swarm.write(0, numbered("note", 1000)).unwrap();
    swarm.settle();
    swarm.members[1].side = 1;
    swarm.write(0, numbered("note", 30)).unwrap();
    swarm.write_as(1, 0, (20..60).map(|number| Write::remove(format!("note/{number}")))).unwrap();
    swarm.run_for(60 * SECOND);
    swarm.members.iter_mut().for_each(|member| member.traffic = Default::default());
    swarm.settle();
    assert!((960..=970).contains(&swarm.members[0].replica.len()));
    let bytes: usize = swarm.members.iter().map(|member| member.traffic.fetch_bytes).sum();
    assert!(bytes < 32_000, "{bytes} B, where the ids alone take 32,000");
}

#[test]
fn a_walk_finishes_while_the_other_side_keeps_writing() {
    let mut swarm = Swarm::new(5, "busy".into(), 1);
    swarm.write(0, numbered("old", 2000)).unwrap();
    let newcomer = swarm.join();
    for write in numbered("new", 200) {
        swarm.write(0, [write]).unwrap();
        swarm.run_for(SECOND / 200);
    }
    let held = swarm.members[newcomer].replica.entries();
    assert_eq!(held.filter(|entry| entry.path().starts_with("old")).count(), 2000);
    assert_eq!(synced(&swarm, newcomer), [true]);
}

#[test]
fn joining_an_empty_collection_catches_up_with_or_without_company() {
    let mut swarm = Swarm::new(6, "empty".into(), 1);
    swarm.run_for(2 * SECOND);
    assert_eq!(synced(&swarm, 0), [false]);
    swarm.join();
    swarm.run_for(SECOND / 5);
    assert_eq!(synced(&swarm, 1), [true]);
    swarm.run_for(30 * SECOND);
    assert_eq!((synced(&swarm, 0), synced(&swarm, 1)), (vec![false, true], vec![true]));
}

#[test]
fn newcomers_that_join_together_do_not_take_each_other_for_the_collection() {
    for seed in 0..10 {
        let mut swarm = Swarm::new(seed, "crowd".into(), 1);
        swarm.write(0, numbered("note", 100)).unwrap();
        swarm.run_for(2 * SECOND);
        for _ in 0..5 {
            swarm.join();
        }
        let premature = |swarm: &Swarm| {
            swarm.members.iter().any(|m| m.replica.is_synced() && m.replica.len() < 100)
        };
        assert_eq!(swarm.run_until(2 * SECOND, premature), None, "seed {seed}");
        assert!(swarm.agrees());
    }
}

#[test]
fn the_timers_of_nodes_that_start_together_do_not_line_up() {
    let swarm = Swarm::new(7, "crowd".into(), 50);
    // The members' clocks are whole seconds apart.
    let deadlines = swarm.members.iter().filter_map(|member| member.replica.next_deadline());
    let distinct: BTreeSet<_> = deadlines.map(|at| at.as_micros() / 1000 % 1000).collect();
    assert!(distinct.len() >= 35, "{distinct:?}");
}

#[test]
fn a_write_is_confirmed_only_once_another_disk_has_it() {
    let mut swarm = quiet(8, 2);
    let confirmed = |swarm: &Swarm| {
        swarm.members[0].events.iter().find_map(|event| match event {
            Action::Replicated(write) => Some(*write),
            _ => None,
        })
    };
    swarm.members[1].disk_stalled = true;
    let write = swarm.write(0, numbered("note", 300)).unwrap();
    swarm.call(0, |replica, now, _| replica.confirm(now, write));
    swarm.run_for(30 * SECOND);
    assert!(swarm.agrees() && confirmed(&swarm).is_none());
    swarm.call(1, |replica, now, _| replica.stored(now, 299));
    swarm.run_for(30 * SECOND);
    assert_eq!(confirmed(&swarm), None);
    swarm.call(1, |replica, now, _| replica.stored(now, 300));
    swarm.run_for(SECOND);
    assert_eq!(confirmed(&swarm), Some(write));
}

#[test]
fn a_drafted_write_is_invisible_until_committed_and_its_records_restore_it() {
    let mut swarm = quiet(9, 2);
    let batch = swarm.call(0, |replica, _, key| {
        replica.draft(key.public(), vec![Write::put("a", "1")]).unwrap().sign(key)
    });
    let records = batch.records().map(|record| (record.key, (record.value.unwrap(), swarm.now)));
    let disk = records.collect();
    swarm.run_for(SECOND);
    assert!(swarm.members.iter().all(|member| member.replica.is_empty()));
    swarm.call(0, |replica, now, key| replica.commit(now, key, batch));
    assert!(swarm.members[0].disk.is_empty(), "the records are not given out twice");
    swarm.settle();
    swarm.members[0].disk = disk;
    swarm.restart(0);
    assert!(swarm.agrees() && swarm.members[0].replica.len() == 1);
}

#[test]
fn any_number_of_writes_can_await_their_receipts() {
    let mut swarm = Swarm::new(1, "notes".into(), 2);
    swarm.members[1].side = 1;
    for path in 0..4200 {
        let write = swarm.write(0, [Write::put(path.to_string(), "")]).unwrap();
        swarm.call(0, |replica, now, _| replica.confirm(now, write));
    }
    swarm.settle();
    swarm.run_for(Duration::from_secs(60));
    let events = swarm.members[0].events.iter();
    assert_eq!(events.filter(|event| matches!(event, Action::Replicated(_))).count(), 4200);
}
