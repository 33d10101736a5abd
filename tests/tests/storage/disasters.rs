//! Real daemons that are killed, or run out of disk.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, thread};

use namecast_tests::{Daemon, eventually, free_port, namecast};
use tempfile::tempdir;

use crate::storage::support::*;

fn collection(home: &Path, arguments: &[&str]) -> Output {
    namecast().arg("--home").arg(home).arg("collection").args(arguments).output().unwrap()
}

/// Writes until a write fails or it is told to stop. Returns the paths that were acknowledged.
fn write(home: &Path, prefix: &str, stop: &AtomicBool) -> Vec<String> {
    let paths = (0..).map(|n| format!("{prefix}/{n}"));
    let put = |n: usize, path: &str| {
        let value = if n % 3 == 2 { path.repeat(2000) } else { path.to_owned() };
        collection(home, &["put", "notes", path, &value]).status.success()
    };
    let made =
        paths.enumerate().take_while(|(n, path)| !stop.load(Ordering::Relaxed) && put(*n, path));
    made.map(|(_, path)| path).collect()
}

/// The paths whose values a home has, read from a copy with no peer to fill a gap.
async fn stored_paths(home: &Path) -> BTreeSet<String> {
    let copy = tempdir().unwrap();
    fs::copy(home.join("store.redb"), copy.path().join("store.redb")).unwrap();
    let objects = files(home.join("objects"), "object");
    let on_disk = |name: String| objects.iter().any(|file| file.to_string_lossy().ends_with(&name));
    let entries = alone_in(&copy).await.collection("notes").await.unwrap().entries();
    let whole = entries.iter().filter(|entry| {
        entry.object().is_none_or(|object| {
            let hash: String = object.hash.iter().map(|byte| format!("{byte:02x}")).collect();
            on_disk(format!("{hash}-{}.object", object.len))
        })
    });
    whole.map(|entry| entry.path().to_owned()).collect()
}

#[tokio::test]
async fn a_daemon_killed_fifty_times_loses_no_acknowledged_write_and_converges() {
    let address = format!("127.0.0.1:{}", free_port());
    let peer = Daemon::start(&["--listen", &address]);
    let mut victim = Daemon::start(&["--peer", &address]);
    let (home, mut rng) = (victim.home().to_owned(), fastrand::Rng::with_seed(5));
    let (mut own, mut others) = (BTreeSet::new(), BTreeSet::new());
    for round in 0..50 {
        // The random moment then falls among writes, however busy the machine is.
        let first = format!("first/{round}");
        assert!(collection(&home, &["put", "notes", &first, "x"]).status.success());
        own.insert(first);
        let stop = AtomicBool::new(false);
        thread::scope(|scope| {
            let [a, b, c] =
                [(&*home, "a"), (&*home, "b"), (peer.home(), "c")].map(|(home, who)| {
                    let stop = &stop;
                    scope.spawn(move || write(home, &format!("{who}/{round}"), stop))
                });
            thread::sleep(Duration::from_micros(rng.u64(..150_000)));
            victim.process.kill();
            stop.store(true, Ordering::Relaxed);
            own.extend([a, b].into_iter().flat_map(|writer| writer.join().unwrap()));
            others.extend(c.join().unwrap());
        });
        let stored = stored_paths(&home).await;
        assert_eq!(own.difference(&stored).next(), None, "lost in round {round}");
        victim.restart();
    }

    let root = |daemon: &Daemon| collection(daemon.home(), &["root", "notes", "--json"]).stdout;
    eventually("equal roots", || (root(&victim) == root(&peer)).then_some(()));
    victim.process.terminate();
    let listing = String::from_utf8(collection(peer.home(), &["ls", "notes", "--json"]).stdout);
    let listing = listing.unwrap();
    assert!(own.iter().chain(&others).all(|path| listing.contains(&format!("\"{path}\""))));
    println!("{} writes acknowledged by the victim, {} by its peer", own.len(), others.len());
}

/// A limit on the size of files stands in for a full disk: it needs no privilege, and can be lifted.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_the_write_and_not_the_store() {
    let home = tempdir().unwrap();
    let home = home.path();
    let mut daemon = Command::new("sh");
    daemon.args(["-c", "trap '' XFSZ; ulimit -S -f 2048; exec \"$0\" --home \"$1\" daemon"]);
    let mut daemon = namecast_tests::Process::spawn(daemon.arg(namecast().get_program()).arg(home));
    daemon.wait_for_line("ready");
    let put = |path: &str, len| collection(home, &["put", "notes", path, &"x".repeat(len)]);
    let has = |path: &str| collection(home, &["get", "notes", path]).status.success();

    assert!(collection(home, &["put", "spare", "key", "value"]).status.success());
    let attempts = (0..1000).map(|n| (n.to_string(), put(&n.to_string(), 8000)));
    let (refused, output) = attempts.into_iter().find(|(_, it)| !it.status.success()).unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("free some space"), "{output:?}");
    assert!(has("0") && !has(&refused));
    assert!(collection(home, &["leave", "spare"]).status.success());

    let lift = ["--fsize=unlimited", "--pid", &daemon.id().to_string()];
    assert!(Command::new("prlimit").args(lift).status().unwrap().success());
    assert!(put("afterwards", 8000).status.success());
    daemon.kill();
    let stored = tokio::runtime::Runtime::new().unwrap().block_on(stored_paths(home));
    assert!(stored.contains("afterwards") && !stored.contains(&refused));
    assert_eq!(stored.len(), refused.parse::<usize>().unwrap() + 1);
}
