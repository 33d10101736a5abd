//! What these tests share.

use std::fs;

pub(crate) use namecast_tests::Shell;
use namecast_tests::{Daemon, Process};
use serde_json::Value;
use tempfile::NamedTempFile;

/// A daemon that listens on loopback, and its address.
pub(crate) fn relay(arguments: &[&str]) -> (Daemon, String) {
    let address = format!("127.0.0.1:{}", namecast_tests::free_port());
    (Daemon::start(&[&["--listen", &address], arguments].concat()), address)
}

/// Two daemons with a link between them.
pub(crate) fn pair() -> (Daemon, Daemon) {
    let (first, address) = relay(&[]);
    (first, Daemon::start(&["--peer", &address]))
}

/// A config file, and the flag that names it.
pub(crate) fn config(text: &str) -> (NamedTempFile, String) {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let flag = format!("--config={}", file.path().display());
    (file, flag)
}

/// Writes a file in the daemon's home, and returns its path.
pub(crate) fn save(daemon: &Daemon, name: &str, content: impl AsRef<[u8]>) -> String {
    let path = daemon.home().join(name);
    fs::write(&path, content).unwrap();
    path.display().to_string()
}

/// How many files the daemon has for objects, whole or not.
pub(crate) fn object_files(daemon: &Daemon) -> usize {
    fs::read_dir(daemon.home().join("objects")).unwrap().count()
}

pub(crate) fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

pub(crate) fn column(rows: &[Value], field: &str) -> Vec<String> {
    rows.iter().map(|row| text(&row[field])).collect()
}

/// A running `pub` that has published `value`, and the name of its feed.
pub(crate) fn publisher(daemon: &Daemon, topic: &str, value: &str) -> (Process, String) {
    let mut publisher = daemon.spawn(&format!("pub {topic}"));
    publisher.write_line(value);
    let events = daemon.rows(&format!("sub {topic} --count 1"));
    (publisher, text(&events[events.len() - 1]["feed"]))
}

#[track_caller]
pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).to_owned()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {text:?}");
}
