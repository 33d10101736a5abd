//! Commands that are killed, whose reader goes away, or whose daemon falls silent.

use std::io::{BufRead, BufReader, pipe};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;

use namecast_tests::{Daemon, Process, eventually, namecast};
use serde_json::json;
use tempfile::tempdir;

use crate::cli::shell::{Shell, assert_has, object_files};

#[test]
fn a_write_that_is_killed_stores_nothing() {
    // The log tells when the daemon has seen the end of each.
    let mut daemon = Daemon::start(&["-v"]);
    let line = json!({ "path": "k", "value": "v".repeat(5 << 20) }).to_string();
    for command in [
        "put -",
        "collection put c k --file -",
        "collection append c k --file -",
        "collection import c -",
    ] {
        let mut writer = daemon.spawn(command);
        writer.write_line(&line);
        eventually("the start of the object", || (object_files(&daemon) > 0).then_some(()));
        writer.kill();
        daemon.process.wait_for_log("the command hung up");
        eventually("no objects", || (object_files(&daemon) == 0).then_some(()));
        assert_eq!(daemon.ok("collection ls --json"), "", "{command}");
    }
}

#[test]
fn a_closed_pipe_or_socket_ends_a_command_that_has_nothing_to_print() {
    let daemon = Daemon::start(&[]);
    daemon.ok("collection put c k v");
    let start = |command: &str, output: OwnedFd| {
        daemon.command().args(command.split(' ')).stdout(output).spawn().unwrap()
    };
    let mut children = Vec::new();
    for command in ["collection watch c", "sub quiet", "ping /a --interval 1000"] {
        let (reader, writer) = pipe().unwrap();
        children.push(start(command, writer.into()));
        BufReader::new(reader).read_line(&mut String::new()).unwrap();
    }
    children.push(start("dump /quiet", UnixStream::pair().unwrap().0.into()));
    for mut child in children {
        assert!(eventually("its end", || child.try_wait().unwrap()).success());
    }
}

#[test]
fn commands_say_that_the_daemon_is_suspended_and_their_writes_never_happen() {
    let daemon = Daemon::start(&[]);
    daemon.ok("collection put c k old");
    let mut watcher = daemon.spawn("collection watch c");
    watcher.wait_for_line("old");

    daemon.process.signal("STOP");
    for mut command in ["status", "sub t", "collection put c k lost"].map(|it| daemon.spawn(it)) {
        assert_has(&command.wait_for_log("has not answered in 5s"), "suspended");
        assert_eq!(command.wait().status.code(), Some(1));
    }
    watcher.wait_for_log("still waiting");

    daemon.process.signal("CONT");
    daemon.ok("collection put c other new");
    watcher.wait_for_line("new");
    assert_eq!(daemon.ok("collection get c k"), "old");
}

#[test]
fn a_command_says_that_the_daemon_is_out_of_descriptors() {
    let home = tempdir().unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -n 40; exec "$0" daemon"#]).arg(namecast().get_program());
    let mut daemon = Process::spawn(command.env("NAMECAST_HOME", home.path()));
    daemon.wait_for_line("ready");

    let idle = [(); 40].map(|()| UnixStream::connect(home.path().join("control.sock")).unwrap());
    assert_has(&home.path().fails(1, "status"), "out of file descriptors");
    drop(idle);
    home.path().ok("status");
}
