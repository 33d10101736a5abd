//! Real daemons on disks that fail or are full. These need strace, and namespaces to mount in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use namecast_tests::{Daemon, Finished, Process, Shell};
use tempfile::tempdir;

use crate::storage::support::*;

/// Which calls fail, as strace has it: the second is `2`, and all from then on `2+`. It counts each
/// kind of call apart, so a single fault names one kind, or it could hit a commit and its undoing.
const FAULTS: [(&str, &str); 7] = [
    ("fdatasync", "1"),
    ("fdatasync", "2"),
    ("fdatasync", "3"),
    ("fsync", "1"),
    ("fsync", "2"),
    ("fsync,fdatasync", "1+"),
    ("fsync,fdatasync", "2+"),
];

/// Runs a command while the daemon's syncs fail.
fn with_failing_syncs(daemon: &Daemon, (calls, when): (&str, &str), command: &str) -> Finished {
    let mut strace = Command::new("strace");
    strace.args(["-f", "-o", "/dev/null", "-e", "trace=fsync,fdatasync"]);
    strace.args(["-e", &format!("inject={calls}:error=EIO:when={when}")]);
    let mut strace = Process::spawn(strace.args(["-p", &daemon.process.id().to_string()]));
    strace.wait_for_log("attached");
    let finished = daemon.run(command);
    strace.terminate();
    finished
}

/// The collections, entries and pins that a daemon has.
fn contents(daemon: &Daemon) -> (String, usize) {
    (daemon.ok("collection ls --json"), files(daemon.home().join("objects"), "pin").len())
}

#[test]
#[ignore = "needs strace"]
fn a_command_that_fails_on_a_sync_has_changed_nothing_or_says_that_it_may_have() {
    let folder = tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| {
        fs::write(folder.path().join(name), name.repeat(5000)).unwrap();
        folder.path().join(name).display().to_string()
    });
    let commands = [
        "collection put notes key new",
        "collection append notes log line",
        "collection put notes key --file NEW",
        "collection create team --owned",
        "collection leave notes",
        "put NEW",
        "rm OLD",
    ];
    std::thread::scope(|scope| {
        for command in commands {
            let (old, command) = (&old, command.replace("NEW", &new));
            scope.spawn(move || {
                let failures = FAULTS.map(|fault| fails(&command, old, fault));
                assert!(failures.contains(&true), "no fault reached {command}");
            });
        }
    });

    fn fails(command: &str, old: &str, fault @ (_, when): (&str, &str)) -> bool {
        let mut daemon = Daemon::start(&[]);
        daemon.ok("collection put notes key old");
        let command = command.replace("OLD", &daemon.ok(&format!("put {old}")));
        let before = contents(&daemon);
        let finished = with_failing_syncs(&daemon, fault, &command);
        let failed = !finished.status.success();
        let context = format!("{command}, failing at {fault:?}: {finished:?}");
        assert_eq!(contents(&daemon) == before, failed, "{context}");
        daemon.restart();
        if finished.stderr.contains("outcome is unknown") {
            assert!(when.ends_with('+'), "{context}");
        } else {
            assert_eq!(contents(&daemon) == before, failed, "after a restart: {context}");
        }
        failed
    }
}

/// Mounts 16 MB on `folder`, in a namespace of the process returned. The path leads there.
fn small_disk(folder: &Path) -> (Process, PathBuf) {
    let script = "mount -t tmpfs -o size=16m,mode=700 small \"$0\" && echo mounted && exec cat";
    let mut unshare = Command::new("unshare");
    unshare.args(["--map-root-user", "--mount", "sh", "-c", script]).arg(folder);
    let mut holder = Process::spawn(unshare);
    holder.wait_for_line("mounted");
    let path = format!("/proc/{}/root{}", holder.id(), folder.display());
    (holder, path.into())
}

#[test]
#[ignore = "needs user and mount namespaces"]
fn on_a_full_disk_a_daemon_starts_and_leaving_makes_room() {
    let folder = tempdir().unwrap();
    let (_holder, home) = small_disk(folder.path());
    let start = || {
        let mut daemon = home.spawn("daemon");
        daemon.wait_for_line("ready");
        daemon
    };
    let import = |name: &str, batch: usize| {
        let line = |n| format!(r#"{{"path": "{batch}/{n}", "value": "{}"}}"#, "x".repeat(3000));
        let file = folder.path().join("lines");
        fs::write(&file, (0..200).map(line).collect::<Vec<_>>().join("\n")).unwrap();
        home.run(&format!("collection import {name} {}", file.display()))
    };
    let mut daemon = start();
    home.ok("collection put small key value");
    let refusal = (0..100).map(|batch| import("large", batch)).find(|it| !it.status.success());
    assert!(refusal.unwrap().stderr.contains("free some space"));
    fs::write(home.join("filler"), noise(16 << 20)).unwrap_err();

    let before = home.ok("collection ls --json");
    daemon.kill();
    let _daemon = start();
    assert_eq!(home.ok("collection ls --json"), before);

    home.ok("collection leave large");
    fs::write(home.join("more"), noise(8 << 20)).unwrap();
    assert!(import("another", 0).status.success());
    assert_eq!(home.ok("collection get small key"), "value");
}
