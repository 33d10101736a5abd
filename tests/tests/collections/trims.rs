//! Trimming logs.

use std::ops::Range;
use std::time::Duration;

use namecast::collection::{Action, CollectionError, Definition, Write};

use crate::collections::swarm::{Swarm, key};

const SECOND: Duration = Duration::from_secs(1);

fn open() -> Definition {
    Definition::new("logs").with_trimming()
}

fn append(swarm: &mut Swarm, member: usize, lines: Range<u32>) {
    swarm.write(member, lines.map(|line| Write::append("log", line.to_string()))).unwrap();
}

fn trim(swarm: &mut Swarm, member: usize, keep: usize) -> Result<usize, CollectionError> {
    swarm.call(member, |replica, now, key| replica.trim(now, key, "log", keep))
}

fn log(swarm: &Swarm, member: usize) -> Vec<u32> {
    let lines = swarm.members[member].replica.log("log");
    lines.map(|line| str::from_utf8(line.value().unwrap()).unwrap().parse().unwrap()).collect()
}

#[track_caller]
fn settle_on(swarm: &mut Swarm, lines: impl IntoIterator<Item = u32>) {
    let lines = Vec::from_iter(lines);
    swarm.settle();
    (0..swarm.members.len()).for_each(|member| assert_eq!(log(swarm, member), lines, "{member}"));
}

#[test]
fn trimmed_lines_leave_every_disk_and_one_tombstone_stays() {
    let mut swarm = Swarm::new(1, open(), 3);
    for round in 0..5 {
        append(&mut swarm, 0, round * 100..round * 100 + 100);
        swarm.settle();
        assert_eq!(trim(&mut swarm, 1, 10), Ok(if round == 0 { 90 } else { 100 }));
        settle_on(&mut swarm, round * 100 + 90..round * 100 + 100);
    }
    swarm.run_for(5 * SECOND);
    assert!(swarm.members.iter().all(|member| member.disk.len() == 11));
    assert_eq!(trim(&mut swarm, 1, 10), Ok(0));

    swarm.restart(2);
    assert_eq!(log(&swarm, 2), Vec::from_iter(490..500));
    swarm.join();
    settle_on(&mut swarm, 490..500);
}

#[test]
fn a_replica_that_missed_a_trim_brings_nothing_back() {
    let mut swarm = Swarm::new(2, open(), 2);
    append(&mut swarm, 0, 0..50);
    swarm.settle();
    swarm.members[1].side = 1;
    append(&mut swarm, 0, 50..100);
    trim(&mut swarm, 0, 5).unwrap();
    settle_on(&mut swarm, 95..100);
}

#[test]
fn lines_that_the_trimmer_had_not_seen_stay() {
    let mut swarm = Swarm::new(3, open(), 2);
    append(&mut swarm, 1, 0..3);
    swarm.settle();
    swarm.members[1].side = 1;
    append(&mut swarm, 1, 3..6);
    append(&mut swarm, 0, 10..100);
    assert_eq!(trim(&mut swarm, 0, 0), Ok(93));
    settle_on(&mut swarm, 3..6);
}

#[test]
fn a_log_goes_on_after_all_of_it_was_trimmed_and_after_a_restart() {
    let mut swarm = Swarm::new(4, open(), 2);
    for line in 0..4 {
        trim(&mut swarm, 0, 0).unwrap();
        swarm.restart(line as usize % 2);
        append(&mut swarm, 0, line..line + 1);
        settle_on(&mut swarm, [line]);
    }
}

#[test]
fn a_full_replica_takes_the_trim_of_lines_that_it_had_no_room_for() {
    let mut swarm = Swarm::new(5, open(), 1);
    swarm.limits.quota = 10_000;
    let small = swarm.join();
    for line in 0..40 {
        append(&mut swarm, 0, line..line + 1);
        swarm.run_for(SECOND);
    }
    assert!(swarm.members[small].replica.is_full());
    trim(&mut swarm, 0, 5).unwrap();
    settle_on(&mut swarm, 35..40);
}

#[test]
fn a_line_that_is_trimmed_before_it_is_replicated_is_confirmed_by_its_trim() {
    let mut swarm = Swarm::new(6, open(), 2);
    swarm.members[1].side = 1;
    let write = swarm.write(0, [Write::append("log", "0")]).unwrap();
    swarm.call(0, |replica, now, _| replica.confirm(now, write));
    append(&mut swarm, 0, 1..3);
    trim(&mut swarm, 0, 1).unwrap();
    swarm.settle();
    let is_told = |event: &Action| matches!(event, Action::Replicated(id) if *id == write);
    assert!(swarm.run_until(60 * SECOND, |it| it.members[0].events.iter().any(is_told)).is_some());
}

#[test]
fn only_the_owner_trims_an_owned_or_private_log() {
    let owned = open().with_owner(key(0).public());
    for definition in [owned.clone(), owned.with_privacy()] {
        let mut swarm = Swarm::new(7, definition, 3);
        swarm.run_for(5 * SECOND);
        swarm.write(0, [Write::Grant(key(1).public())]).unwrap();
        swarm.settle();
        append(&mut swarm, 1, 0..20);
        swarm.settle();
        assert_eq!(trim(&mut swarm, 1, 0), Err(CollectionError::NotTheTrimmer(key(1).public())));
        let before = swarm.members[2].disk.len();
        assert_eq!(trim(&mut swarm, 0, 2), Ok(18));
        swarm.settle();
        swarm.restart(1);
        assert_eq!([log(&swarm, 0), log(&swarm, 1)], [[18, 19], [18, 19]]);
        // A replica with no key frees the space too.
        assert_eq!(swarm.members[2].disk.len(), before - 17);
    }
}

#[test]
fn a_definition_has_to_allow_trimming_and_cannot_also_have_a_retention() {
    let mut swarm = Swarm::new(8, Definition::new("logs").with_witnesses(), 1);
    append(&mut swarm, 0, 0..2);
    assert_eq!(trim(&mut swarm, 0, 0), Err(CollectionError::NotTrimmable));
    assert_eq!(open().with_retention(SECOND).check(), Err(CollectionError::TrimmedAndRetained));
    assert_eq!(open().with_privacy(), Definition::new("logs").with_privacy().with_trimming());
}
