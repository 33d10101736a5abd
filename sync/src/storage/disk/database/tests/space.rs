//! The file shrinks after deletions.

use std::io::ErrorKind;
use std::ops::Range;

use super::faulty::Faults;
use super::*;

/// Sets the records with these numbers to `len` bytes, or deletes them.
fn set(database: &mut Database, keys: Range<u32>, len: Option<usize>) -> Result<(), StoreError> {
    let record = |key: u32| (key.to_be_bytes().to_vec().into(), len.map(|len| vec![1; len].into()));
    database.write(SLICE, Some("definition".into()), keys.map(record).collect())
}

fn size(database: &Database) -> u64 {
    fs::metadata(&database.path).unwrap().len()
}

#[test]
fn deleting_most_records_gives_their_space_back() {
    for (count, len) in [(40_000, 200), (8000, 1100), (2000, 4100)] {
        let home = TempDir::new().unwrap();
        let mut database = Database::open(home.path()).unwrap();
        set(&mut database, 0..count, Some(len)).unwrap();
        let (full, tenth) = (size(&database), count / 10);
        // The newest records lie at the end of the file, where they keep it from shrinking.
        for step in 0..9 {
            set(&mut database, step * tenth..(step + 1) * tenth, None).unwrap();
        }
        assert!(size(&database) < full / 3, "{} of {full} bytes are left", size(&database));
        assert_eq!(values(&mut database).len(), tenth as usize);
        let last = database.last_commit().get(SLICE, &(count - 1).to_be_bytes());
        assert_eq!(last.flatten().unwrap().len(), len);
    }
}

#[test]
fn records_that_take_the_room_of_deleted_ones_leave_no_slack() {
    let home = TempDir::new().unwrap();
    let mut database = Database::open(home.path()).unwrap();
    for first in (0..4000).step_by(200) {
        set(&mut database, first..first + 200, Some(4000)).unwrap();
        set(&mut database, first..first + 200, None).unwrap();
        assert!(!database.slack.is_excessive(|| 0));
    }
}

#[test]
fn a_failure_while_compacting_loses_nothing() {
    let mut survived = 0;
    for first in (0..).step_by(7) {
        let (home, faults) = (TempDir::new().unwrap(), Faults::default());
        let mut database = faults.open(&home, ErrorKind::Other).unwrap();
        set(&mut database, 0..24, Some(60_000)).unwrap();
        faults.fail(first..first + 1);
        let deleted = set(&mut database, 0..20, None).is_ok();
        if !faults.heal() {
            break;
        }
        survived += usize::from(deleted);
        set(&mut database, 24..25, Some(1)).unwrap();
        assert_eq!(values(&mut database).len(), if deleted { 5 } else { 25 }, "at {first}");
    }
    assert!(survived > 0);
}
