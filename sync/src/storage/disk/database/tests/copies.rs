//! The record under the empty key lasts only in the original store.

use std::io::ErrorKind::StorageFull;

use super::faulty::Faults;
use super::*;

const FILES: [&str; 2] = ["store.redb", "store.lock"];

fn marked_home() -> TempDir {
    let home = TempDir::new().unwrap();
    keep(&mut Database::open(home.path()).unwrap(), &[("", Some(b"mark")), ("key", Some(VALUE))]);
    home
}

fn copy(from: &TempDir, to: &TempDir, files: &[&str]) {
    for file in files {
        fs::copy(from.path().join(file), to.path().join(file)).unwrap();
    }
}

fn copy_of(home: &TempDir) -> TempDir {
    let backup = TempDir::new().unwrap();
    copy(home, &backup, &FILES);
    backup
}

fn is_marked(database: &mut Database) -> bool {
    let values = values(database);
    assert_eq!(values.last().unwrap(), VALUE);
    values[0] == "mark"
}

fn opens_marked(home: impl AsRef<Path>) -> bool {
    is_marked(&mut Database::open(home.as_ref()).unwrap())
}

#[test]
fn restarts_a_refused_second_node_and_renaming_keep_the_mark() {
    let (home, elsewhere) = (marked_home(), TempDir::new().unwrap());
    let running = Database::open(home.path()).unwrap();
    assert!(Database::open(home.path()).is_err());
    drop(running);
    assert!(opens_marked(&home) && opens_marked(&home));
    let renamed = elsewhere.path().join("renamed");
    fs::rename(&home, &renamed).unwrap();
    assert!(opens_marked(renamed));
}

#[test]
fn a_copy_loses_the_mark_for_good_and_keeps_its_own() {
    let home = marked_home();
    let copy = copy_of(&home);
    assert!(!opens_marked(&copy) && !opens_marked(&copy) && opens_marked(&home));
    keep(&mut Database::open(copy.path()).unwrap(), &[("", Some(b"mark"))]);
    assert!(opens_marked(&copy));
}

#[test]
fn a_backup_put_over_the_original_loses_the_mark() {
    for restored in [&FILES[..], &["store.redb"]] {
        let home = marked_home();
        let backup = copy_of(&home);
        assert!(opens_marked(&home));
        copy(&backup, &home, restored);
        assert!(!opens_marked(&home), "after restoring {restored:?}");
    }
}

#[test]
fn a_disk_that_fills_while_opening_changes_neither_answer() {
    for first in 0.. {
        let original = marked_home();
        let mut met_a_fault = false;
        for (home, marked) in [(copy_of(&original), false), (original, true)] {
            let faults = Faults::default();
            faults.fail(first..usize::MAX);
            let mut database = faults.open(&home, StorageFull).unwrap();
            assert_eq!(is_marked(&mut database), marked, "full from operation {first}");
            met_a_fault |= faults.heal();

            // Once there is room, the first write makes that answer last.
            keep(&mut database, &[]);
            drop(database);
            assert_eq!(opens_marked(&home), marked, "full from operation {first}");
        }
        if !met_a_fault {
            return assert!(first > 5);
        }
    }
}
