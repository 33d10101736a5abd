//! What writers and readers see: merged values, logs, removals, retention and quotas.

use std::time::Duration;

use namecast::ObjectRef;
use namecast::collection::{
    Action, Cause, CollectionError, Definition, Entry, MAX_PATH, MAX_VALUE, Value, Write,
};

use crate::collections::swarm::{Swarm, key};

const RETENTION: Duration = Duration::from_secs(20);

fn text(entry: &Entry) -> &str {
    str::from_utf8(entry.value().unwrap()).unwrap()
}

/// Every member's merged value at `path`, which must be the same.
#[track_caller]
fn merged<'a>(swarm: &'a Swarm, path: &str) -> Option<&'a str> {
    let seen: Vec<_> = swarm.members.iter().map(|m| m.replica.merged(path).map(text)).collect();
    assert!(seen.iter().all(|value| *value == seen[0]), "{seen:?}");
    seen[0]
}

fn causes(swarm: &Swarm, number: usize) -> Vec<Cause> {
    let cause = |event: &Action| if let Action::Changed(c) = event { Some(c.cause) } else { None };
    swarm.members[number].events.iter().filter_map(cause).collect()
}

#[test]
fn the_last_editor_wins_the_merged_view() {
    let mut swarm = Swarm::new(1, "board".into(), 3);
    for (number, colour) in [(2, "red"), (0, "green"), (1, "blue")] {
        swarm.write(number, [Write::put("circle", colour)]).unwrap();
        swarm.settle();
        assert_eq!(merged(&swarm, "circle"), Some(colour));
    }
    assert_eq!(swarm.members[0].replica.merged_entries().map(text).collect::<Vec<_>>(), ["blue"]);
    swarm.write(2, [Write::remove("circle")]).unwrap();
    swarm.settle();
    assert_eq!((merged(&swarm, "circle"), swarm.members[0].replica.len()), (None, 2));
}

#[test]
fn a_thousand_appends_under_loss_are_read_in_order() {
    let mut swarm = Swarm::new(2, "chat".into(), 3);
    (swarm.loss, swarm.jitter) = (0.2, Duration::from_millis(60));
    let lines: Vec<String> = (0..1000).map(|number| number.to_string()).collect();
    for (number, line) in lines.iter().enumerate() {
        swarm.write(0, [Write::append("log", line.clone())]).unwrap();
        swarm.run_for(Duration::from_millis(15));
        if number == 500 {
            swarm.restart(0);
        }
    }
    swarm.settle();
    for member in &swarm.members[1..] {
        let told = member.events.iter().filter_map(|event| match event {
            Action::Changed(change) => change.entry.as_ref().map(text),
            _ => None,
        });
        assert_eq!(told.collect::<Vec<_>>(), lines);
        assert_eq!(member.replica.log("log").map(text).collect::<Vec<_>>(), lines);
    }
}

#[test]
fn an_author_that_lost_its_store_at_sequence_50_writes_above_it() {
    let mut swarm = Swarm::new(3, "notes".into(), 3);
    for version in 1..=50 {
        swarm.write(0, [Write::put("note", version.to_string())]).unwrap();
    }
    swarm.settle();
    assert_eq!(swarm.members[1].replica.merged("note").unwrap().sequence(), 50);
    swarm.members[0].disk.clear();
    swarm.members[0].side = 1;
    swarm.restart(0);
    swarm.write(0, [Write::put("note", "new")]).unwrap();
    // The new write is defended even by a later run.
    swarm.restart(0);
    swarm.settle();
    assert_eq!(merged(&swarm, "note"), Some("new"));
}

#[test]
fn two_devices_with_one_key_do_not_fight() {
    let mut swarm = Swarm::new(4, "notes".into(), 2);
    let put = |swarm: &mut Swarm, device, value: &'static str| {
        swarm
            .call(device, |replica, now, _| replica.put(now, &key(9), "note", value.into()))
            .unwrap()
    };
    put(&mut swarm, 0, "blind");
    put(&mut swarm, 1, "also blind");
    swarm.settle();
    for (device, value) in [(0, "first"), (1, "second"), (1, "third"), (0, "fourth")] {
        put(&mut swarm, device, value);
        swarm.run_for(Duration::from_secs(5));
        assert_eq!(merged(&swarm, "note"), Some(value));
    }
    assert!(swarm.members[0].replica.merged("note").unwrap().sequence() <= 7);
}

#[test]
fn a_replica_that_missed_a_removal_brings_nothing_back() {
    let mut swarm = Swarm::new(5, "notes".into(), 3);
    swarm.write(0, [Write::put("note", "old")]).unwrap();
    swarm.settle();
    swarm.members[2].side = 1;
    swarm.write(0, [Write::remove("note")]).unwrap();
    swarm.run_for(Duration::from_secs(3600));
    swarm.settle();
    assert_eq!(merged(&swarm, "note"), None);
    assert_eq!(causes(&swarm, 1), [Cause::Written, Cause::Removed]);
}

#[test]
fn a_witness_removes_only_an_author_that_has_gone() {
    let mut swarm = Swarm::new(6, Definition::new("room").with_witnesses(), 3);
    let accuse = |swarm: &mut Swarm| {
        swarm.call(1, |replica, now, by| replica.witness(now, by, key(0).public(), "member"))
    };
    assert_eq!(accuse(&mut swarm), Err(CollectionError::NoSuchEntry));
    swarm.write(0, [Write::put("member", "here")]).unwrap();
    swarm.settle();
    accuse(&mut swarm).unwrap();
    assert!(swarm.settle() < Duration::from_millis(100));
    assert_eq!(merged(&swarm, "member"), Some("here"));
    assert_eq!(causes(&swarm, 0), [Cause::Written]);

    swarm.call(0, |replica, _, key| replica.release(key.public()));
    accuse(&mut swarm).unwrap();
    swarm.settle();
    assert_eq!(merged(&swarm, "member"), None);
    assert_eq!(causes(&swarm, 2).last(), Some(&Cause::Witnessed));
    assert_eq!(accuse(&mut Swarm::new(6, "room".into(), 2)), Err(CollectionError::NoWitnesses));
}

#[test]
fn entries_outlive_the_retention_only_while_their_author_stays() {
    let mut swarm = Swarm::new(7, Definition::new("room").with_retention(RETENTION), 3);
    swarm.write(0, [Write::put("seat", "first")]).unwrap();
    swarm.settle();
    swarm.write(1, [Write::put("seat", "second")]).unwrap();
    for _ in 0..50 {
        swarm.run_for(RETENTION / 3);
        assert_eq!(merged(&swarm, "seat"), Some("second"), "a renewal is not an edit");
    }
    assert_eq!(causes(&swarm, 2), [Cause::Written; 2]);

    swarm.members[1].side = 1;
    swarm.run_for(RETENTION / 3);
    // Neither a restart nor a newcomer starts the count-down again.
    swarm.restart(2);
    let newcomer = swarm.join();
    swarm.run_for(RETENTION * 2 / 3 + Duration::from_millis(100));
    for number in [0, 2, newcomer] {
        assert_eq!(swarm.members[number].replica.merged("seat").map(text), Some("first"));
        assert_eq!(causes(&swarm, number), [Cause::Written, Cause::Written, Cause::Expired]);
    }
}

#[test]
fn a_tombstone_outlives_its_target_and_then_goes_too() {
    let mut swarm = Swarm::new(8, Definition::new("room").with_retention(RETENTION), 3);
    let empty = swarm.members[0].replica.root();
    swarm.write(0, [Write::put("seat", "taken")]).unwrap();
    swarm.settle();
    swarm.members[2].side = 1;
    swarm.write(0, [Write::remove("seat")]).unwrap();
    swarm.run_for(RETENTION + Duration::from_secs(1));
    assert_eq!(swarm.members[2].replica.root(), empty);
    assert_ne!(swarm.members[1].replica.root(), empty);
    swarm.members[2].side = 0;
    swarm.run_for(RETENTION);
    assert!(swarm.members.iter().all(|m| m.replica.root() == empty && m.disk.is_empty()));
}

#[test]
fn a_bad_write_names_its_limit_and_changes_nothing() {
    let mut swarm = Swarm::new(9, "notes".into(), 2);
    let batch = [Write::put("good", "value"), Write::put("bad", vec![0; MAX_VALUE + 1])];
    let error = swarm.write(0, batch).unwrap_err();
    assert!(error.to_string().contains("8001 bytes is over the limit of 8000"), "{error}");
    assert_eq!(swarm.write(0, [Write::remove("")]), Err(CollectionError::Path(0)));
    assert!(swarm.members[0].replica.is_empty());
    let mut fleeting = Swarm::new(9, Definition::new("notes").with_retention(Duration::ZERO), 1);
    let error = fleeting.write(0, [Write::put("a", "1")]);
    assert_eq!(error, Err(CollectionError::Retention(Duration::ZERO)));

    let largest = |letter: &str| Write::put(letter.repeat(MAX_PATH), vec![7; MAX_VALUE]);
    swarm.write(0, ["a", "b", "c", "d", "e"].map(largest)).unwrap();
    swarm.settle();
    assert_eq!(swarm.members[1].replica.len(), 5);
}

#[test]
fn a_full_replica_says_so_and_stops_fetching_until_it_has_room() {
    let mut swarm = Swarm::new(10, "notes".into(), 1);
    swarm.write(0, (0..100).map(|n| Write::put(format!("{n:03}"), vec![0; 485]))).unwrap();
    swarm.limits.quota = 10_000;
    let small = swarm.join();
    swarm.run_for(Duration::from_secs(10));
    let member = &swarm.members[small];
    assert!(member.replica.is_full() && member.replica.is_synced());
    assert_eq!(member.events.iter().filter(|event| matches!(event, Action::Full)).count(), 1);
    assert_eq!(member.replica.len(), 10);

    let before = member.traffic;
    swarm.run_for(Duration::from_secs(600));
    let after = swarm.members[small].traffic;
    assert_eq!(after.fetches, before.fetches);
    assert!(after.adverts - before.adverts < 100, "{after:?}");
    assert_eq!(swarm.write(small, [Write::put("more", "x")]), Err(CollectionError::Full(10_000)));

    let held = swarm.members[small].replica.entries().next().unwrap().path().to_owned();
    swarm.write(0, [Write::remove(held)]).unwrap();
    let has_room = |swarm: &Swarm| !swarm.members[small].replica.is_full();
    assert!(swarm.run_until(Duration::from_secs(1), has_room).is_some());
}

#[test]
fn one_author_cannot_spend_the_others_room() {
    let mut swarm = Swarm::new(11, "notes".into(), 2);
    swarm.write(0, (0..200).map(|n| Write::put(format!("{n:03}"), vec![0; 485]))).unwrap();
    let huge = ObjectRef { hash: [0; 32], len: 1 << 30, holder: key(1).public() };
    swarm.write(1, [Write::Put { path: "huge".into(), value: Value::Object(huge) }]).unwrap();
    swarm.write(1, [Write::put("modest", "value")]).unwrap();
    (swarm.limits.quota, swarm.limits.author_quota) = (20_000, 10_000);
    swarm.limits.object_quota = 1 << 20;
    let small = swarm.join();
    swarm.run_for(Duration::from_secs(10));
    let replica = &swarm.members[small].replica;
    assert_eq!((replica.len(), replica.is_full()), (11, false));
    assert_eq!(merged(&swarm, "modest"), Some("value"));
    let greedy = Write::put("mine", vec![0; 6000]);
    swarm.write(small, [greedy]).unwrap();
    let error = swarm.write(small, [Write::put("more", vec![0; 6000])]);
    assert_eq!(error, Err(CollectionError::AuthorFull(10_000)));
}
