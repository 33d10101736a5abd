//! Commands in a home that has no daemon.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use namecast::{Name, ObjectRef, PublicKey};
use namecast_tests::namecast;
use tempfile::tempdir;

use crate::cli::shell::{Shell, assert_has};

#[test]
fn each_command_that_needs_a_daemon_says_how_to_start_one() {
    let home = tempdir().unwrap();
    let key = PublicKey::from_bytes([7; 32]);
    let object = ObjectRef { hash: [0; 32], len: 1, holder: key }.name(&Name::from_iter(["nc"]));
    let simple =
        "status,faces,routes,ls,top,dump,ping /a,why /a,peek /a,why a,peek a,pub a,sub a,put -";
    let collection = format!(
        "join a,leave a,create a,grant a {key},revoke a {key},invite a,diff a -,put a b c,\
         append a b c,get a b,rm a b,ls,ls a,watch a,root a,import a -,export a"
    );
    let collection = collection.split(',').map(|command| format!("collection {command}"));
    let commands = simple.split(',').map(str::to_owned).chain(collection);
    for command in commands.chain([format!("get {object} -o never")]) {
        assert_has(&home.path().fails(1, &command), "start one with `namecast daemon --home /");
    }
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}

#[test]
fn name_gives_the_specification_s_spelling_and_the_element() {
    let name = tempdir().unwrap().path().row("name /a/v=5/...");
    assert_eq!(name["uri"], "/a/54=%05/...");
    assert_eq!(name["hex"], "07080801613601050800");
}

#[test]
fn wrong_usage_is_status_2_with_the_way_to_write_it() {
    let home = tempdir().unwrap();
    for (command, advice) in [
        ("name /%0Q", "%"),
        ("sub /not/a/feed", "`namecast ls` lists feeds"),
        ("pub /slash", "without a leading /"),
        ("sub a --timeout soon", "such as 5 or 0.5"),
        ("sub a --peer ftp://127.0.0.1", "quic://"),
        ("sim x --loss 5", "from 0 to 1"),
        ("get /a -o x", "as `namecast put` prints it"),
        ("stats", "status"),
    ] {
        assert_has(&home.path().fails(2, command), advice);
    }
}

#[test]
fn keys_are_private_and_never_replaced() {
    let folder = tempdir().unwrap();
    let home = folder.path().join("new");
    let key = home.ok("key new alice");
    assert_has(&home.fails(1, "key new alice"), "alice");
    assert_eq!(home.ok("key show alice"), key);
    assert_eq!(home.row("key ls"), serde_json::json!({ "name": "alice", "key": key }));
    assert_has(&home.fails(1, "key show alcie"), "namecast key new alcie");
    assert_eq!(fs::metadata(&home).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn sim_reports_one_result_for_one_seed() {
    let home = tempdir().unwrap();
    let file = home.path().join("line.conf");
    fs::write(&file, "[nodes]\na: _\nb: _\nc: _\n[links]\na:b delay=10ms\nb:c delay=20ms\n")
        .unwrap();
    let command = format!("sim {} --seconds 2 --seed 3", file.display());
    let report = home.path().row(&command);
    assert_eq!(report, home.path().row(&command));
    assert_eq!([&report["nodes"], &report["links"]], [3, 2]);
    assert_eq!(report["delivered"], 1.0);
    assert_eq!(report["latency_ms_p99"].as_f64().map(f64::round), Some(30.0));
    for field in ["converged_ms", "latency_ms_p50", "stretch", "bytes"] {
        assert!(report[field].as_f64().is_some_and(|value| value > 0.0), "{field} in {report}");
    }

    fs::write(&file, "[nodes]\na: _\n[links]\na:z delay=10ms\n").unwrap();
    assert_has(&home.path().fails(1, &command), "line 4");
}

#[test]
fn completions_know_the_commands_and_a_closed_pipe_is_quiet() {
    assert_has(&tempdir().unwrap().path().ok("completions bash"), "--cs-packets");

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = namecast();
    command.args(["completions", "zsh"]).stdout(writer).stderr(Stdio::piped());
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
