//! Short ways to run a command and read its result.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::binaries::namecast;
use crate::daemon::Daemon;
use crate::process::{Finished, Process};

/// Something that `namecast` commands can run against. Arguments are split at spaces.
pub trait Shell {
    /// The command, without arguments of its own.
    fn base(&self) -> Command;

    /// Starts a command.
    fn spawn(&self, arguments: &str) -> Process {
        Process::spawn(self.base().args(arguments.split(' ')))
    }

    /// Runs a command to its end.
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

    /// The `--json` output of a command that must succeed.
    #[track_caller]
    fn rows(&self, arguments: &str) -> Vec<Value> {
        let output = self.ok(&format!("{arguments} --json"));
        output.lines().map(|line| line.parse().expect("one object a line")).collect()
    }

    /// The same, where that must be one row.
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
