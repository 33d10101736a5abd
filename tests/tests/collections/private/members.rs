//! What each kind of member sees and may do.

use std::time::Duration;

use namecast::collection::{Cause, CollectionError, Value, Write};
use namecast::sim::Link;
use namecast::{Definition, Outcome, Permission, PublicKey};

use super::{OWNER, RELAY, Team, contains};

fn large(len: usize) -> Vec<u8> {
    b"MARKED".iter().copied().cycle().take(len).collect()
}

#[test]
fn a_blind_relay_serves_everything_to_a_late_member_and_no_frame_shows_a_mark() {
    let mut team = Team::private(1);
    team.sim.capture(true);
    let (writer, invite) = (team.member(Permission::Write), team.invite(Permission::Read));
    let long_path = "MARKED".repeat(42);
    let values = [("MARKED/b", 6), ("MARKED/a", 8000), (&long_path, 8000), ("MARKED/c", 100_000)];
    for (path, len) in values {
        team.put(writer, path, large(len));
    }
    team.put(writer, "MARKED/removed", "MARKED");
    team.commit(OWNER, Write::append("MARKED/log", "MARKED 1")).unwrap();
    team.settle();
    team.commit(writer, Write::append("MARKED/log", "MARKED 2")).unwrap();
    team.commit(OWNER, Write::remove("MARKED/removed")).unwrap();
    team.settle();
    let removal = team.user(writer).changes.last().unwrap();
    assert_eq!((removal.path.as_str(), removal.cause), ("MARKED/removed", Cause::Removed));

    [OWNER, writer].into_iter().for_each(|host| team.sim.crash(team.node(host)));
    team.restart(RELAY);
    let reader = team.guest(&invite);
    team.settle_among(&[RELAY, reader]);
    team.restart(reader);
    assert_eq!(team.paths(reader), ["MARKED/a", "MARKED/b", "MARKED/c", &long_path]);
    for (path, len) in values {
        assert_eq!(team.get(reader, path).unwrap(), large(len));
    }
    assert!(team.read(reader, |it| it.merged("MARKED/a").unwrap().value().is_some()));
    let lines = team.read(reader, |it| Vec::from_iter(it.log("MARKED/log").cloned()));
    assert!(lines.iter().map(|line| line.value().unwrap()).eq(["MARKED 1", "MARKED 2"]));

    assert_eq!(team.read(RELAY, |it| (it.is_readable(), it.len())), (false, 0));
    assert_eq!(team.user(RELAY).changes, []);
    let frames = team.sim.captured();
    assert!(frames.iter().map(|frame| frame.bytes.len()).sum::<usize>() > 200_000);
    assert!(!frames.iter().any(|frame| contains(&frame.bytes, "MARKED")));
}

#[test]
fn each_member_may_do_only_what_its_invite_or_grant_says() {
    let mut team = Team::private(2);
    let permissions = [Permission::Write, Permission::Read, Permission::Blind];
    let [writer, reader, blind] = permissions.map(|permission| team.member(permission));
    let granted = team.stranger();
    let key = team.key(granted);
    team.call(OWNER, |cx, slice| cx.grant_read_only(slice, key)).unwrap();
    team.put(writer, "a", "1");
    team.settle();

    let members = team.read(RELAY, |replica| replica.members());
    let may = |host| members.iter().find(|it| it.key == team.key(host)).map(|it| it.permission);
    assert_eq!([writer, reader, blind].map(may), permissions.map(Some));
    assert_eq!((may(granted), may(RELAY), members[0].key), (may(reader), None, team.key(OWNER)));
    let seen = [reader, granted, blind].map(|host| team.get(host, "a").is_some());
    assert_eq!(seen, [true, true, false]);
    assert!(team.commit(reader, Write::put("b", "2")).unwrap_err().contains("may not write"));
    assert!(
        team.commit(blind, Write::put("b", "2")).unwrap_err().contains("collection is private")
    );
    assert!(team.call(writer, |cx, slice| cx.invite(slice, Vec::new())).is_err());

    let key = team.key(writer);
    team.call(OWNER, |cx, slice| cx.grant_read_only(slice, key)).unwrap();
    team.settle();
    assert!(team.commit(writer, Write::put("b", "2")).is_err());
    assert_eq!(team.paths(writer), ["a"]);
}

#[test]
fn an_object_that_is_not_sealed_yet_is_sealed_when_it_is_written() {
    let mut team = Team::private(3);
    let reader = team.member(Permission::Read);
    team.sim.capture(true);
    let stored = team.complete(OWNER, |cx, _| cx.put_object(large(50_000)));
    let Ok(Outcome::Stored(plain)) = stored else { panic!("{stored:?}") };
    let put = |path: &str, object| Write::Put { path: path.into(), value: Value::Object(object) };
    assert!(team.call(OWNER, |cx, slice| cx.write(slice, vec![put("a", plain)])).is_err());
    team.commit(OWNER, put("a", plain)).unwrap();
    let sealed = team.read(OWNER, |replica| replica.merged("a").unwrap().object().unwrap());
    team.commit(OWNER, put("copy", sealed)).unwrap();
    team.commit(OWNER, Write::remove("a")).unwrap();
    team.settle();
    assert_eq!(team.get(reader, "copy").unwrap(), large(50_000));
    assert_eq!(team.read(reader, |it| it.merged("copy").unwrap().object()), Some(sealed));
    assert!(!team.sim.captured().iter().any(|frame| contains(&frame.bytes, "MARKED")));
}

#[test]
fn under_a_retention_values_expire_and_keys_do_not() {
    let rules = |it: Definition| it.with_privacy().with_retention(Duration::from_secs(4));
    let mut team = Team::new(4, Link::new(Duration::from_millis(5)), rules);
    let [stays, reader] = [Permission::Write, Permission::Read].map(|it| team.member(it));
    team.put(OWNER, "goes", "1");
    team.put(stays, "stays", "1");
    team.sim.run_for(Duration::from_secs(2));
    team.sim.crash(team.node(OWNER));
    team.sim.run_for(Duration::from_secs(20));
    team.restart(reader);
    team.put(stays, "new", "1");
    team.sim.run_for(Duration::from_secs(2));
    assert_eq!(team.paths(reader), ["new", "stays"]);
}

#[test]
fn what_cannot_be_kept_private_is_refused() {
    assert_eq!(Definition::new("a").with_privacy().check(), Err(CollectionError::NoOwner));
    let mut team = Team::private(5);
    let nobody = PublicKey::from_bytes([0; 32]);
    let mut refusal =
        |writes| team.call(OWNER, |cx, it| cx.write(it, writes)).unwrap_err().to_string();
    assert_eq!(refusal(vec![Write::Grant(nobody)]), CollectionError::BadKey(nobody).to_string());
    let mixed = vec![Write::Revoke(nobody), Write::put("a", "1")];
    assert_eq!(refusal(mixed), CollectionError::MixedRevocation.to_string());
    let too_large = vec![Write::put("a".repeat(129), large(8000))];
    assert_eq!(refusal(too_large), CollectionError::SealedTooLarge(8129).to_string());
}
