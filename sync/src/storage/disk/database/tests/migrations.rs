//! A migration that is stopped at each write and sync in turn.

use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, thread};

use super::faulty::Faults;
use super::*;

fn home_with(bytes: &[u8]) -> TempDir {
    let home = TempDir::new().unwrap();
    fs::write(home.path().join("store.redb"), bytes).unwrap();
    home
}

fn format(home: &TempDir) -> u64 {
    let database = open_overlay(&home.path().join("store.redb"), builder()).unwrap();
    let meta = database.begin_read().unwrap().open_table(META).unwrap();
    meta.get(FORMAT_KEY).unwrap().unwrap().value()
}

/// Checks that the next start finishes the migration. Returns the format that it found.
fn finish(home: &TempDir) -> u64 {
    let found = format(home);
    let mut database = Database::open(home.path()).unwrap();
    assert_eq!(database.definitions().unwrap(), [b"definition"]);
    assert_eq!(values(&mut database), [VALUE]);
    drop(database);
    assert_eq!(format(home), FORMAT);
    found
}

#[test]
fn only_the_missing_steps_are_taken_and_in_order() {
    fn push<const DIGIT: u64>(store: &WriteTransaction) -> Result<(), redb::Error> {
        let mut meta = store.open_table(META)?;
        let trace = meta.get("trace")?.map_or(0, |it| it.value());
        Ok(meta.insert("trace", trace * 10 + DIGIT).map(drop)?)
    }
    for (from, expected) in [(1, Some(234)), (3, Some(4)), (4, None)] {
        let database = builder().create_with_backend(redb::backends::InMemoryBackend::new());
        let store = database.as_ref().unwrap().begin_write().unwrap();
        store.open_table(META).unwrap().insert(FORMAT_KEY, from).unwrap();
        migration::take_steps(&store, &[push::<2>, push::<3>, push::<4>]).unwrap();
        let meta = store.open_table(META).unwrap();
        let get = |key| meta.get(key).unwrap().map(|it| it.value());
        assert_eq!((get("trace"), get(FORMAT_KEY)), (expected, Some(4)));
    }
}

#[test]
fn a_migration_survives_a_full_disk_at_any_point_and_the_store_can_be_read() {
    for bytes in snapshots(1) {
        let mut found = Vec::new();
        loop {
            let (home, faults) = (home_with(&bytes), Faults::default());
            faults.fail(found.len()..usize::MAX);
            let mut database = faults.open(&home, io::ErrorKind::StorageFull).unwrap();
            assert_eq!(values(&mut database), [VALUE]);
            drop(database);
            found.push(finish(&home));
            if !faults.heal() {
                break;
            }
        }
        assert!(found.is_sorted() && found.contains(&1) && found.contains(&FORMAT), "{found:?}");
    }
}

/// Runs itself as a child, which stops before one operation and is killed there.
#[test]
fn a_migration_survives_being_killed_at_any_point() {
    const HOME: &str = "NAMECAST_TEST_HOME";
    const STOP: &str = "NAMECAST_TEST_STOP";
    if let (Some(home), Ok(stop)) = (env::var_os(HOME), env::var(STOP)) {
        let left = AtomicUsize::new(stop.parse().unwrap());
        let opener = faulty::opener(move || {
            if left.fetch_sub(1, Ordering::Relaxed) == 0 {
                println!("stopped");
                io::stdin().read_line(&mut String::new())?;
            }
            Ok(())
        });
        return drop(Database::open_with(home.as_ref(), opener).unwrap());
    }
    for bytes in snapshots(1) {
        let mut found = Vec::new();
        loop {
            let home = home_with(&bytes);
            let mut child = Command::new(env::current_exe().unwrap());
            child.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
            child.env(HOME, home.path()).env(STOP, found.len().to_string());
            let mut child = child.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
            if !lines.any(|line| line.unwrap().ends_with("stopped")) {
                assert!(child.wait().unwrap().success());
                break;
            }
            child.kill().unwrap();
            child.wait().unwrap();
            found.push(finish(&home));
        }
        assert!(found.is_sorted() && found.contains(&1) && found.contains(&FORMAT), "{found:?}");
    }
}
