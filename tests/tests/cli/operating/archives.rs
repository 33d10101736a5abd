//! Backups through the library: of a busy or stopped node, and with each kind of damage.

use std::fs;
use std::path::Path;

use namecast::{BackupError, Error, Home, Node, StoreError};
use namecast_tests::eventually;
use tempfile::tempdir;
use tokio::io::AsyncReadExt;

use crate::cli::shell::noise;

async fn node_in(home: impl AsRef<Path>) -> Node {
    Node::builder().home(home.as_ref()).start().await.unwrap()
}

async fn small_backup() -> Vec<u8> {
    let (home, mut archive) = (tempdir().unwrap(), Vec::new());
    let node = node_in(&home).await;
    node.put_object(&b"pinned"[..]).await.unwrap();
    node.backup(&mut archive).await.unwrap();
    archive
}

/// Checks that nothing is left.
#[track_caller]
fn refusal_of(archive: &[u8]) -> BackupError {
    let home = tempdir().unwrap();
    let error = Home::restore(&home, archive).unwrap_err();
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0, "{error}");
    error
}

/// Gives the header of the file `old` another name, as `tar` would have written it.
fn rename(archive: &mut [u8], old: &str, new: &str) {
    let header = archive.chunks_mut(512).find(|it| it.starts_with(old.as_bytes())).unwrap();
    header[..100].fill(0);
    header[..new.len()].copy_from_slice(new.as_bytes());
    header[148..156].fill(b' ');
    let sum: u32 = header.iter().map(|&byte| u32::from(byte)).sum();
    header[148..156].copy_from_slice(format!("{sum:07o}\0").as_bytes());
}

#[tokio::test(flavor = "multi_thread")]
async fn objects_that_are_replaced_during_a_backup_are_in_it_and_go_after_it() {
    let (home, restored) = (tempdir().unwrap(), tempdir().unwrap());
    let node = node_in(&home).await;
    let notes = node.collection("notes").await.unwrap();
    // Each is more than the backup can buffer, so it cannot have opened them all.
    let values: Vec<_> = (0..3).map(|n| (n.to_string(), noise(5_000_000 + n))).collect();
    for (path, value) in &values {
        notes.put(path, value.clone()).await.unwrap();
    }
    let ((mut reader, writer), mut archive) = (tokio::io::duplex(1 << 16), Vec::new());
    let meddle = async {
        archive.push(reader.read_u8().await.unwrap());
        for (path, _) in &values {
            notes.put(path, "replaced").await.unwrap();
        }
        reader.read_to_end(&mut archive).await.unwrap();
    };
    tokio::join!(node.backup(writer), meddle).0.unwrap();
    let objects = || fs::read_dir(home.path().join("objects")).unwrap().count();
    eventually("the deletion", || (objects() == 0).then_some(()));

    Home::restore(&restored, &archive[..]).unwrap();
    let notes = node_in(&restored).await.collection("notes").await.unwrap();
    for (path, value) in &values {
        assert!(notes.get(path).await.unwrap().unwrap() == value[..], "{path}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_that_fails_lets_objects_go_again() {
    let home = tempdir().unwrap();
    let node = node_in(&home).await;
    let object = node.put_object(&noise(5_000_000)[..]).await.unwrap();
    let (_, closed) = tokio::io::duplex(1);
    assert!(matches!(node.backup(closed).await, Err(BackupError::Write(_))));
    node.remove_object(&object).await.unwrap();
    let objects = || fs::read_dir(home.path().join("objects")).unwrap().count();
    eventually("the deletion", || (objects() == 0).then_some(()));
}

#[tokio::test]
async fn any_cut_or_changed_byte_is_refused() {
    let archive = small_backup().await;
    let len = archive.len();
    // The label, the store, and then each header, content and padding of the small files.
    let places = (0..1600).step_by(211).chain([len / 2]).chain((len - 5200..len).step_by(173));
    for at in places.chain([len - 1]) {
        match refusal_of(&archive[..at]) {
            BackupError::NotABackup if at < 1024 => {}
            BackupError::CutOff => {}
            other => panic!("cut at {at}: {other}"),
        }
        let mut changed = archive.clone();
        changed[at] ^= 1;
        match refusal_of(&changed) {
            BackupError::NotABackup if at < 1024 => {}
            BackupError::Damaged => {}
            other => panic!("changed at {at}: {other}"),
        }
    }
    assert!(matches!(refusal_of(&[&archive[..], b"\n"].concat()), BackupError::Damaged));
    assert!(matches!(refusal_of(&noise(5000)), BackupError::NotABackup));
    let mut newer = archive;
    newer[512] = b'2';
    assert!(matches!(refusal_of(&newer), BackupError::Newer(2)));
}

#[tokio::test]
async fn a_name_that_no_backup_has_is_not_written() {
    let (archive, folder) = (small_backup().await, tempdir().unwrap());
    let absolute = folder.path().join("outside").display().to_string();
    for name in ["../../outside", "keys/../../../outside", &absolute, "store.redb"] {
        let mut archive = archive.clone();
        rename(&mut archive, "keys/default.key", name);
        let restored = Home::restore(folder.path().join("home"), &archive[..]);
        assert!(matches!(restored, Err(BackupError::Damaged)), "{name}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0, "{name}");
    }
}

#[tokio::test]
async fn a_home_whose_floor_is_damaged_does_not_start() {
    let home = tempdir().unwrap();
    Home::restore(&home, &small_backup().await[..]).unwrap();
    fs::write(home.path().join("restored"), "").unwrap();
    let started = Node::builder().home(home.path()).start().await;
    assert!(matches!(started, Err(Error::Store(StoreError::Damaged { .. }))));
}

#[tokio::test]
async fn a_node_that_has_stopped_says_so_to_every_use_of_its_store() {
    let home = tempdir().unwrap();
    let in_memory = Node::builder().start().await.unwrap();
    assert!(matches!(in_memory.backup(Vec::new()).await, Err(BackupError::NoHome)));
    let on_disk = node_in(&home).await;
    for node in [&in_memory, &on_disk] {
        let notes = node.collection("notes").await.unwrap();
        let object = node.put_object(&b"bytes"[..]).await.unwrap();
        node.shutdown().await;
        let errors = [
            notes.put("small", "value").await.err(),
            notes.put("large", noise(20_000)).await.err(),
            node.collection("other").await.err(),
            node.put_object(&b"more"[..]).await.err(),
            node.get_object(&object).await.err(),
            node.remove_object(&object).await.err(),
            notes.forget().await.err(),
        ];
        assert!(errors.iter().all(|it| matches!(it, Some(Error::Stopped))), "{errors:?}");
    }
    assert!(matches!(on_disk.backup(Vec::new()).await, Err(BackupError::Node(Error::Stopped))));
}
