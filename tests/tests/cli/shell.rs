//! Short ways to run a command and read its result.

use std::fs;
use std::path::Path;
use std::process::Command;

use namecast_tests::{Daemon, Finished, Process, namecast};
use serde_json::Value;
use tempfile::NamedTempFile;

/// Something that `namecast` commands can run against. Arguments are split at spaces.
pub(crate) trait Shell {
    fn base(&self) -> Command;

    fn spawn(&self, arguments: &str) -> Process {
        Process::spawn(self.base().args(arguments.split(' ')))
    }

    fn run(&self, arguments: &str) -> Finished {
        self.spawn(arguments).wait()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    fn ok(&self, arguments: &str) -> String {
        let finished = self.run(arguments);
        assert!(finished.status.success(), "{arguments}: {finished:?}");
        finished.stdout.trim_end().to_owned()
    }

    /// The same, byte for byte.
    #[track_caller]
    fn bytes(&self, arguments: &str) -> Vec<u8> {
        let output = self.base().args(arguments.split(' ')).output().expect("it starts");
        assert!(output.status.success(), "{arguments}: {}", output.stderr.escape_ascii());
        output.stdout
    }

    /// The standard error of a command that must end with `status`.
    #[track_caller]
    fn fails(&self, status: i32, arguments: &str) -> String {
        let finished = self.run(arguments);
        assert_eq!(finished.status.code(), Some(status), "{arguments}: {finished:?}");
        finished.stderr
    }

    #[track_caller]
    fn rows(&self, arguments: &str) -> Vec<Value> {
        let output = self.ok(&format!("{arguments} --json"));
        output.lines().map(|line| line.parse().expect("one object a line")).collect()
    }

    #[track_caller]
    fn row(&self, arguments: &str) -> Value {
        let [row] = self.rows(arguments).try_into().expect("one row");
        row
    }
}

impl Shell for Daemon {
    fn base(&self) -> Command {
        self.command()
    }
}

/// A home, with or without a daemon.
impl Shell for Path {
    fn base(&self) -> Command {
        let mut command = namecast();
        command.env("NAMECAST_HOME", self);
        command
    }
}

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
