//! Stores written by released versions, which every later version must open.
//!
//! A released format's fixture is never written again. To write that of a new format, say 3:
//!
//! ```sh
//! FIXTURE=format-3 cargo test --workspace --test suite -- --ignored write_a_fixture
//! ```

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use namecast::{Definition, Keypair, Node};
use tempfile::tempdir;

use crate::storage::support::*;

const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/storage/fixtures").join(name)
}

fn owner() -> Keypair {
    Keypair::from_secret([1; 32])
}

fn team() -> Definition {
    Definition::new("team").with_owner(owner().public()).with_retention(CENTURY)
}

fn copy_store(from: &Path, to: &Path) {
    fs::create_dir_all(to.join("objects")).unwrap();
    fs::copy(from.join("store.redb"), to.join("store.redb")).unwrap();
    for file in fs::read_dir(from.join("objects")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), to.join("objects").join(file.file_name())).unwrap();
    }
}

#[tokio::test]
async fn a_store_of_each_format_opens_syncs_and_takes_writes() {
    for name in ["format-1", "format-2"] {
        open_sync_and_write(name).await;
    }
}

async fn open_sync_and_write(name: &str) {
    let home = tempdir().unwrap();
    copy_store(&fixture(name), home.path());
    let node = start(router().home(home.path()).author(owner())).await;
    assert_eq!(node.stored_collections().len(), 2);
    let team = node.collection(team()).await.unwrap();
    assert_eq!((text(&team, "motto").await.unwrap(), team.writers().len()), ("onward".into(), 1));
    let notes = node.collection("notes").await.unwrap();
    assert_eq!(notes.root().to_string(), fs::read_to_string(fixture(name).join("root")).unwrap());
    notes.append("log", "three").await.unwrap();

    // A newcomer checks the signatures, which opening a store does not.
    let newcomer = start(leaf_of(&node)).await;
    let copy = newcomer.collection("notes").await.unwrap();
    until(|| copy.root() == notes.root()).await;
    assert_eq!(text(&copy, "kept").await.unwrap(), "yes");
    assert_eq!(text(&copy, "removed").await, None);
    assert_eq!(text(&copy, "large").await.unwrap(), "large ".repeat(1500));
    let lines: Vec<_> = copy.log("log").iter().map(|line| line.value().unwrap().clone()).collect();
    assert_eq!(lines, ["one", "two", "three"]);
}

#[tokio::test]
#[ignore = "writes the fixture that FIXTURE names, if it is set"]
async fn write_a_fixture() {
    let folder = std::env::var("FIXTURE").map(|name| fixture(&name));
    let home = tempdir().unwrap();
    let node = start(Node::builder().home(home.path()).author(owner())).await;
    let team = node.collection(team()).await.unwrap();
    team.grant(Keypair::from_secret([2; 32]).public()).await.unwrap();
    team.put("motto", "onward").await.unwrap();
    let notes = node.collection("notes").await.unwrap();
    let large = "large ".repeat(1500);
    notes.put_all([("kept", "yes"), ("removed", "no"), ("large", &large)]).await.unwrap();
    notes.remove("removed").await.unwrap();
    notes.append("log", "one").await.unwrap();
    notes.append("log", "two").await.unwrap();
    let root = notes.root().to_string();
    node.shutdown().await;
    if let Ok(folder) = folder {
        copy_store(home.path(), &folder);
        fs::write(folder.join("root"), root).unwrap();
    }
}
