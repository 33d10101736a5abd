mod copies;
mod failures;
mod faulty;
mod migrations;
mod space;

use std::fs;

use tempfile::TempDir;

use super::migration::{FORMAT, FORMAT_KEY};
use super::tables::META;
use super::*;

const SLICE: &Slice = &[7; 32];
const VALUE: &[u8] = b"an acknowledged write";

fn records(changes: &[(&'static str, Option<&'static [u8]>)]) -> Records {
    changes.iter().map(|&(key, value)| (key.into(), value.map(Bytes::from_static))).collect()
}

/// Keeps the collection, with these changes.
fn keep(database: &mut Database, changes: &[(&'static str, Option<&'static [u8]>)]) {
    database.write(SLICE, Some("definition".into()), records(changes)).unwrap();
}

fn values(database: &mut Database) -> Vec<Bytes> {
    values_of(database, SLICE)
}

fn values_of(database: &mut Database, slice: &Slice) -> Vec<Bytes> {
    let mut values = Vec::new();
    database.load(slice, &mut |value, _| values.push(Bytes::copy_from_slice(value))).unwrap();
    values
}

fn set_format(database: &mut Database, format: u64) {
    let State::Writable(file) = &database.state else { panic!("the store is not writable") };
    transact(file, |store| Ok(store.open_table(META)?.insert(FORMAT_KEY, format).map(drop)?))
        .unwrap();
}

/// The bytes of a store with one record: as a crash leaves it, and after a clean stop.
fn snapshots(format: u64) -> [Vec<u8>; 2] {
    let home = TempDir::new().unwrap();
    let mut database = Database::open(home.path()).unwrap();
    set_format(&mut database, format);
    keep(&mut database, &[("key", Some(VALUE))]);
    let (path, crashed) = (database.path.clone(), fs::read(&database.path).unwrap());
    drop(database);
    [crashed, fs::read(path).unwrap()]
}

/// Opens a store made of `bytes`, and checks that a refusal leaves it alone.
fn open(bytes: &[u8]) -> Result<Vec<Bytes>, StoreError> {
    let home = TempDir::new().unwrap();
    let path = home.path().join("store.redb");
    fs::write(&path, bytes).unwrap();
    let opened = Database::open(home.path()).map(|mut database| values(&mut database));
    assert!(opened.is_ok() || fs::read(path).unwrap() == bytes, "a refused store was changed");
    opened
}

#[test]
fn records_are_kept_until_deleted_or_forgotten() {
    let home = TempDir::new().unwrap();
    let mut database = Database::open(home.path()).unwrap();
    assert!(values(&mut database).is_empty());
    keep(&mut database, &[("a", Some(b"1")), ("b", Some(b"2"))]);
    database.write(SLICE, None, records(&[("a", None), ("c", Some(b"3"))])).unwrap();
    drop(database);

    let mut database = Database::open(home.path()).unwrap();
    assert_eq!(database.definitions().unwrap(), [b"definition"]);
    assert_eq!(values(&mut database), ["2", "3"]);
    database.forget(SLICE).unwrap();
    assert!(database.definitions().unwrap().is_empty() && values(&mut database).is_empty());
    keep(&mut database, &[]);
    assert!(values(&mut database).is_empty());
}

#[test]
fn nothing_is_stored_for_a_collection_that_is_not_kept() {
    let home = TempDir::new().unwrap();
    let mut database = Database::open(home.path()).unwrap();
    database.write(SLICE, None, records(&[("a", Some(b"1"))])).unwrap();
    assert!(database.definitions().unwrap().is_empty() && values(&mut database).is_empty());
    keep(&mut database, &[("b", Some(b"2"))]);
    assert_eq!(values(&mut database), ["2"]);
}

#[test]
fn forgetting_gives_the_space_back() {
    let home = TempDir::new().unwrap();
    let mut database = Database::open(home.path()).unwrap();
    let large = (0..5000).map(|n| (n.to_string().into(), Some(vec![1; 1000].into())));
    database.write(&[1; 32], Some("large".into()), large.collect()).unwrap();
    keep(&mut database, &[("after it", Some(VALUE))]);
    let size = || fs::metadata(home.path().join("store.redb")).unwrap().len();
    assert!(size() > 5_000_000);
    database.forget(&[1; 32]).unwrap();
    assert!(size() < 200_000, "{} bytes are left", size());
    assert_eq!(values(&mut database), [VALUE]);
}

#[test]
fn a_home_has_one_user_at_a_time() {
    let home = TempDir::new().unwrap();
    let first = Database::open(home.path()).unwrap();
    assert!(matches!(Database::open(home.path()), Err(StoreError::InUse(_))));
    drop(first);
    Database::open(home.path()).unwrap();
}

#[test]
fn a_store_opens_after_a_crash_as_after_a_clean_stop() {
    for bytes in snapshots(FORMAT) {
        assert_eq!(open(&bytes).unwrap(), [VALUE]);
    }
}

#[test]
fn a_newer_store_is_refused_untouched() {
    for bytes in snapshots(FORMAT + 1) {
        assert!(matches!(open(&bytes), Err(StoreError::Newer { format, .. }) if format > FORMAT));
    }
}

#[test]
fn a_damaged_store_is_refused_untouched() {
    for bytes in snapshots(FORMAT) {
        let mut flipped = bytes.clone();
        flipped[bytes.windows(VALUE.len()).position(|window| window == VALUE).unwrap()] ^= 1;
        for damaged in [&flipped[..], &bytes[..5000], &bytes[..100], &[], &[b'x'; 9000]] {
            let result = open(damaged);
            assert!(matches!(result, Err(StoreError::Damaged { .. })), "{result:?}");
        }
    }
}

#[test]
fn damage_to_any_page_is_refused_or_harmless() {
    for bytes in snapshots(FORMAT) {
        let used = (0..bytes.len()).step_by(4096).filter(|&at| bytes[at] != 0);
        for at in used {
            let mut damaged = bytes.clone();
            fastrand::Rng::with_seed(at as u64).fill(&mut damaged[at + 1..at + 400]);
            match open(&damaged) {
                Ok(values) => assert_eq!(values, [VALUE], "at {at}"),
                Err(error) => assert!(matches!(error, StoreError::Damaged { .. }), "{error}"),
            }
        }
    }
}
