//! Removing members, while others are cut off or crash.

use std::ops::Range;
use std::time::Duration;

use namecast::collection::{CollectionError, Write};
use namecast::sim::Link;
use namecast::{Error, Permission};

use super::{OWNER, RELAY, Team};

#[test]
fn revocations_hold_through_splits_and_crashes() {
    revoke_during_splits(0..5);
}

#[test]
#[ignore = "takes a minute"]
fn revocations_hold_in_two_hundred_runs() {
    revoke_during_splits(0..200);
}

fn revoke_during_splits(seeds: Range<u64>) {
    for seed in seeds {
        let mut rng = fastrand::Rng::with_seed(seed);
        let link = Link::new(Duration::from_millis(rng.u64(1..40))).loss(rng.f64() * 0.05);
        let mut team = Team::new(seed, link, namecast::Definition::with_privacy);
        let laptop = team.add_host(team.hosts[OWNER].key.clone());
        let invite = team.invite(Permission::Write);
        let [leaver, writer, sleeper] = [(); 3].map(|()| team.guest(&invite));
        let reader = team.member(Permission::Read);
        team.settle();
        team.put(leaver, "kept", "1");
        team.settle();

        // Each device of the owner removes one member, and neither hears of the other.
        let mut cut_off = [OWNER, laptop, writer, sleeper, leaver];
        cut_off.into_iter().for_each(|host| team.cut(host));
        let (leaving, reading) = (team.key(leaver), team.key(reader));
        team.call(OWNER, |cx, slice| cx.revoke_keeping_entries(slice, leaving)).unwrap();
        team.put(OWNER, "not for the leaver", "1");
        team.commit(laptop, Write::Revoke(reading)).unwrap();
        if rng.bool() {
            team.restart(laptop);
        }
        team.put(laptop, "not for the reader", "1");
        team.put(writer, "unaware", "1");
        team.put(leaver, "kept", "too late");
        team.put(leaver, "too late", "1");
        let impostor = team.guest(&invite);
        rng.shuffle(&mut cut_off);
        for host in cut_off.into_iter().filter(|&host| host != sleeper) {
            team.mend(host);
            team.sim.run_for(Duration::from_millis(rng.u64(..4000)));
        }
        team.settle_among(&[RELAY, OWNER, laptop, writer, leaver, reader, impostor]);
        team.put(writer, "not for either", "1");
        let late = team.member(Permission::Read);
        team.settle_among(&[RELAY, OWNER, laptop, writer, late]);

        // The relay alone brings a member through all three epochs.
        [OWNER, laptop, writer, late].into_iter().for_each(|host| team.cut(host));
        team.mend(sleeper);
        team.settle_among(&[RELAY, sleeper]);
        team.put(sleeper, "not for them", "1");
        team.settle();

        let later = ["not for either", "not for the leaver", "not for the reader", "not for them"];
        let all = [&["kept"][..], &later, &["unaware"]].concat();
        for host in [OWNER, laptop, writer, sleeper, late] {
            assert_eq!(team.paths(host), all, "seed {seed}, host {host}");
            assert_eq!(team.get(host, "kept").unwrap(), "1", "seed {seed}");
        }
        for (host, own) in [(leaver, later[1]), (impostor, later[1]), (reader, later[2])] {
            let hidden = |path: &str| [later[0], later[3], own].contains(&path);
            assert!(!team.user(host).changes.iter().any(|it| hidden(&it.path)), "seed {seed}");
            assert!(!team.read(host, |replica| replica.is_readable()), "seed {seed}");
        }
    }
}

#[test]
fn a_write_waits_for_the_key_that_a_revocation_brings() {
    let waited = (0..4).filter(|&seed| {
        let mut team = Team::private(seed);
        let [removed, writer] = [(); 2].map(|()| team.member(Permission::Write));
        team.revoke_ahead_of_keys(removed, writer);
        let at_once = team.call(writer, |cx, slice| cx.put(slice, "a", "1"));
        team.put(writer, "a", "1");
        team.settle();
        assert_eq!([removed, OWNER].map(|host| team.paths(host).len()), [0, 1]);
        matches!(at_once, Err(Error::Collection(CollectionError::NoKey)))
    });
    assert!(waited.count() > 0);
}

#[test]
fn a_long_list_of_kept_entries_outlasts_restarts_and_a_plain_revocation_ends_it() {
    let mut team = Team::private(2);
    let invite = team.invite(Permission::Write);
    let writer = team.guest(&invite);
    let writes = (0..500).map(|path| Write::put(path.to_string(), "1")).collect();
    team.complete(writer, |cx, slice| cx.commit(slice, writes)).unwrap();
    team.settle();
    let ticket = invite.ticket().unwrap();
    assert_eq!(team.read(OWNER, |replica| replica.entries_relying_on(ticket)), 500);
    team.call(OWNER, |cx, slice| cx.revoke_keeping_entries(slice, ticket)).unwrap();
    let reader = team.member(Permission::Read);
    team.settle();
    team.cut(reader);
    team.restart(reader);
    assert_eq!(team.read(reader, |it| (it.len(), it.writers())), (500, vec![]));

    team.commit(OWNER, Write::Revoke(team.key(writer))).unwrap();
    team.settle();
    assert_eq!(team.read(reader, |replica| replica.len()), 0);
    team.commit(OWNER, Write::Grant(team.key(writer))).unwrap();
    team.put(OWNER, "welcome back", "1");
    team.settle();
    assert_eq!(team.paths(writer), ["welcome back"]);
}

#[test]
fn in_a_public_collection_what_readers_saw_is_kept_as_the_owners() {
    let mut team = Team::new(3, Link::new(Duration::from_millis(5)), |public| public);
    let writer = team.member(Permission::Write);
    let steps = [
        (OWNER, Write::put("removed", "1")),
        (writer, Write::remove("removed")),
        (writer, Write::put("replaced", "old")),
        (OWNER, Write::put("replaced", "new")),
        (writer, Write::put("large", vec![7; 20_000])),
        (writer, Write::append("log", "1")),
        (OWNER, Write::append("log", "2")),
        (writer, Write::append("log", "3")),
    ];
    for (host, write) in steps {
        team.commit(host, write).unwrap();
        team.settle();
    }
    team.cut(writer);
    team.put(writer, "too late", "1");
    let key = team.key(writer);
    team.call(OWNER, |cx, slice| cx.revoke_keeping_entries(slice, key)).unwrap();
    team.commit(OWNER, Write::append("log", "4")).unwrap();
    team.settle();
    assert_eq!(team.paths(RELAY), ["large", "replaced"]);
    assert_eq!(team.get(RELAY, "replaced").unwrap(), "new");
    assert_eq!(team.get(RELAY, "large").unwrap(), vec![7; 20_000]);
    let lines = team.read(RELAY, |replica| Vec::from_iter(replica.log("log").cloned()));
    assert!(lines.iter().map(|line| line.value().unwrap()).eq(["1", "2", "3", "4"]));
    assert!(lines.iter().all(|line| line.author() == team.key(OWNER)));
}
