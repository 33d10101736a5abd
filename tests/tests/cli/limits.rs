//! Input without end is refused at a stated limit.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use namecast_tests::{Daemon, eventually};

use crate::cli::shell::{Shell, assert_has, config, object_files, save};

#[test]
fn every_command_that_reads_refuses_endless_input() {
    let (_file, flag) = config("[quotas]\nobject_quota = 9000000");
    let daemon = Daemon::start(&[&flag]);
    daemon.ok("collection put c k v");
    for (command, limit) in [
        ("collection import c /dev/zero", "line 1 is over the limit of 256 MiB"),
        ("collection diff c -", "line 1 is over the limit of 1 MiB"),
        ("collection put c k --file -", "9000000 bytes"),
        ("collection append c k --file /dev/zero", "9000000 bytes"),
        ("pub t", "line 1 is over the limit of 32 MiB"),
        ("pub t --file -", "limit of 32 MiB"),
        ("sim -", "limit of 4 MiB"),
        ("daemon --config /dev/zero", "/dev/zero is over the limit of 4 MiB"),
    ] {
        let zeros = File::open("/dev/zero").unwrap();
        let output = daemon.command().args(command.split(' ')).stdin(zeros).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{command}");
        assert_has(&String::from_utf8_lossy(&output.stderr), limit);
    }
    assert_eq!(daemon.row("collection ls c")["value"], "v");
    eventually("no objects", || (object_files(&daemon) == 0).then_some(()));
}

#[test]
fn an_import_of_endless_good_lines_ends_at_the_quota() {
    let (_file, flag) = config("[quotas]\nauthor_quota = 100000\nobject_quota = 200000");
    let daemon = Daemon::start(&[&flag]);
    for (size, limit) in [(1000, "100000 bytes"), (9000, "200000 bytes")] {
        let mut command = daemon.command();
        command.args(["collection", "import", "c", "-"]);
        let mut import = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let line = format!("{{\"path\":\"k\",\"value\":\"{}\"}}\n", "v".repeat(size));
        while import.stdin.as_mut().unwrap().write_all(line.as_bytes()).is_ok() {}
        assert_has(&String::from_utf8_lossy(&import.wait_with_output().unwrap().stderr), limit);
    }
    assert_eq!(daemon.ok("collection ls --json"), "");
}

#[test]
fn a_file_over_the_quota_is_refused_before_it_is_read() {
    let daemon = Daemon::start(&[]);
    let file = save(&daemon, "sparse", "");
    File::create(&file).unwrap().set_len(17 << 30).unwrap();
    let refusal = daemon.fails(1, &format!("collection put c k --file {file}"));
    assert_has(&refusal, "objects may take 17179869184 bytes");
}
