//! Small networks of both versions.

use std::fmt::Debug;
use std::thread;

use namecast_tests::Version::{self, Current, Released};
use namecast_tests::{Daemon, Shell, eventually, free_port};

/// Two nodes, in each order.
pub(crate) const PAIRS: [[Version; 2]; 2] = [[Released, Current], [Current, Released]];

/// Three nodes, in each order that has both versions.
pub(crate) const TRIPLES: [[Version; 3]; 6] = [
    [Released, Released, Current],
    [Released, Current, Released],
    [Released, Current, Current],
    [Current, Released, Released],
    [Current, Released, Current],
    [Current, Current, Released],
];

/// Runs all cases at once, each on a thread whose name says which case a panic is from.
pub(crate) fn each<T: Debug + Send>(cases: impl IntoIterator<Item = T>, test: impl Fn(T) + Sync) {
    thread::scope(|scope| {
        for case in cases {
            let thread = thread::Builder::new().name(format!("{case:?}"));
            thread.spawn_scoped(scope, || test(case)).unwrap();
        }
    });
}

/// Runs `test` on the ends of each chain of three, first as leaves and then as routers.
pub(crate) fn across_each_relay(test: impl Fn(&Daemon, &Daemon) + Sync) {
    for role in [&["--leaf"][..], &[]] {
        each(TRIPLES.map(|versions| (versions, role)), |([first, middle, last], role)| {
            let (_relay, address) = relay(middle, &[]);
            test(&dialling(first, &address, role), &dialling(last, &address, role));
        });
    }
}

pub(crate) fn loopback() -> String {
    format!("127.0.0.1:{}", free_port())
}

/// A daemon that listens, and its address.
pub(crate) fn relay(version: Version, arguments: &[&str]) -> (Daemon, String) {
    let address = loopback();
    (Daemon::start_version(version, &[&["--listen", &address], arguments].concat()), address)
}

/// A daemon whose link to `address` is up.
pub(crate) fn dialling(version: Version, address: &str, arguments: &[&str]) -> Daemon {
    let daemon = Daemon::start_version(version, &[&["--peer", address], arguments].concat());
    let is_link = |face: &serde_json::Value| face["up"] == true && face["peer"].is_string();
    eventually("the link", || daemon.rows("faces").iter().any(is_link).then_some(()));
    daemon
}

/// A relay that keeps all under `team`, its address, and a leaf of it.
pub(crate) fn keeper_with_leaf(keeper: Version, leaf: Version) -> (Daemon, String, Daemon) {
    let (keeper, address) = relay(keeper, &["--keep", "team"]);
    let leaf = dialling(leaf, &address, &["--leaf"]);
    (keeper, address, leaf)
}

/// Waits until the daemons hold the same entries of a collection, and this many.
#[track_caller]
pub(crate) fn converge(name: &str, entries: u64, daemons: &[&Daemon]) {
    eventually(&format!("one root hash of {entries} entries in {name}"), || {
        let root = |daemon: &&Daemon| daemon.row(&format!("collection root {name}"));
        let all: Vec<_> = daemons.iter().map(root).collect();
        all.iter().all(|it| it["root"] == all[0]["root"] && it["entries"] == entries).then_some(())
    });
}

/// Writes a file into a daemon's home, and returns its path.
pub(crate) fn file(daemon: &Daemon, name: &str, content: &str) -> String {
    let path = daemon.home().join(name);
    std::fs::write(&path, content).unwrap();
    path.display().to_string()
}

/// Text that takes many segments, no two alike.
pub(crate) fn large_text() -> String {
    (0..50_000).map(|n| format!("{n},")).collect()
}
