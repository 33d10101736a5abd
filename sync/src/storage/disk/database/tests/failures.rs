//! Every kind of change, on a disk that fails at each write and sync in turn.

use std::io;

use super::faulty::Faults;
use super::*;

const OTHER: &Slice = &[8; 32];

type Attempt = fn(&mut Database) -> Result<(), StoreError>;

const ATTEMPTS: [Attempt; 5] = [
    |it| it.write(SLICE, None, records(&[("a", None), ("b", Some(b"new")), ("c", Some(b"3"))])),
    |it| it.write(SLICE, Some("another definition".into()), Records::new()),
    |it| it.write(OTHER, Some("other".into()), Records::new()),
    |it| it.write(OTHER, Some("other".into()), records(&[("a", Some(&[7; 2_000_000]))])),
    |it| it.forget(SLICE),
];

fn contents(database: &mut Database) -> (Vec<Vec<u8>>, Vec<Bytes>, usize) {
    (database.definitions().unwrap(), values(database), values_of(database, OTHER).len())
}

/// What the next start would find if the process died now.
fn after_a_crash(database: &Database) -> Database {
    let home = TempDir::new().unwrap();
    fs::copy(&database.path, home.path().join("store.redb")).unwrap();
    Database::open_with(home.path(), faulty::opener(|| Ok(()))).unwrap()
}

fn filled(faults: &Faults) -> (TempDir, Database) {
    let home = TempDir::new().unwrap();
    let mut database = faults.open(&home, io::ErrorKind::Other).unwrap();
    keep(&mut database, &[("a", Some(b"1")), ("b", Some(b"2"))]);
    (home, database)
}

/// Fails `count` operations from each one in turn. Returns how many outcomes were unknown.
fn fail_everywhere(attempt: Attempt, count: usize) -> usize {
    let (_home, mut sound) = filled(&Faults::default());
    let before = contents(&mut sound);
    attempt(&mut sound).unwrap();
    let (after, mut unknown) = (contents(&mut sound), 0);
    assert_ne!(before, after);
    for first in 0usize.. {
        let faults = Faults::default();
        let (home, mut database) = filled(&faults);
        faults.fail(first..first.saturating_add(count));
        let result = attempt(&mut database);
        let expected = if result.is_ok() { &after } else { &before };
        assert_eq!(contents(&mut database), *expected, "{result:?} at {first}");
        if matches!(result, Err(StoreError::OutcomeUnknown(_))) {
            unknown += 1;
        } else {
            assert_eq!(contents(&mut after_a_crash(&database)), *expected, "{result:?} at {first}");
        }

        // With the disk mended, even an unknown outcome ends as the running node saw it.
        if !faults.heal() {
            break;
        }
        drop(database);
        let mut database = faults.open(&home, io::ErrorKind::Other).unwrap();
        assert_eq!(contents(&mut database), *expected, "{result:?} at {first}");
    }
    unknown
}

#[test]
fn a_change_that_fails_once_is_undone() {
    for attempt in ATTEMPTS {
        assert_eq!(fail_everywhere(attempt, 1), 0);
    }
}

#[test]
fn a_change_that_cannot_be_undone_has_an_unknown_outcome() {
    for attempt in ATTEMPTS {
        // Only the last sync, and a shrinking of the file after it, come too late to stop it.
        assert!((1..=2).contains(&fail_everywhere(attempt, usize::MAX)));
    }
}

#[test]
fn a_store_that_takes_no_write_at_all_is_rewritten_to_forget() {
    let (home, faults) = (TempDir::new().unwrap(), Faults::default());
    let mut database = faults.open(&home, io::ErrorKind::FileTooLarge).unwrap();
    keep(&mut database, &[("", Some(b"mark")), ("key", Some(VALUE))]);
    let before = contents(&mut database);
    ATTEMPTS[3](&mut database).unwrap();
    faults.fail(0..usize::MAX);
    database.forget(OTHER).unwrap();
    assert_eq!(contents(&mut database), before);
    drop(database);
    assert_eq!(contents(&mut Database::open(home.path()).unwrap()), before);
}
