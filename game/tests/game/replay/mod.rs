//! `petri --record` and `petri replay`, as a script runs them.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use petri::netcode::replay::Replay;
use petri::netcode::{Colour, Profile};
use petri::recording::RecordFile;
use petri::rules::World;
use petri::session::{Invite, Network, Reach, Session};
use serde_json::Value;
use tempfile::{NamedTempFile, tempdir};

/// Five seconds of two bots in a private world of rounds. Every later version must play it.
const FORMAT_1: &[u8] = include_bytes!("format-1.petri");
/// Only a failing test waits this long.
const TIMEOUT: Duration = Duration::from_secs(90);

fn petri(arguments: &str, path: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_petri"));
    command.args(arguments.split(' ')).arg(path).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(arguments: &str, path: &Path) -> Output {
    petri(arguments, path).output().unwrap()
}

/// The exit code and the report.
fn check(path: &Path) -> (i32, Value) {
    let output = run("replay --headless --json", path);
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

fn check_bytes(bytes: &[u8]) -> (i32, Value) {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    check(file.path())
}

#[track_caller]
fn assert_fails(output: &Output, reason: &str) {
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && error.contains(reason), "{error}");
}

fn wait_for_packets(path: &Path) {
    let deadline = Instant::now() + TIMEOUT;
    let verified = || Some(Replay::open(fs::File::open(path).ok()?).ok()?.verify().verified);
    while verified().is_none_or(|count| count == 0) {
        assert!(Instant::now() < deadline, "nothing was recorded");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A headless game that has got as far as writing packets to `path`.
fn start_recording(path: &Path) -> Child {
    let child = petri("--headless --bots 2 --seconds 120 --record", path).spawn().unwrap();
    wait_for_packets(path);
    child
}

#[test]
fn a_file_of_format_1_verifies_until_it_is_changed_and_plays_up_to_a_cut() {
    let (code, whole) = check_bytes(FORMAT_1);
    assert_eq!((code, &whole["verified"], &whole["rejected"]), (0, &22.into(), &0.into()));
    assert_eq!((&whole["world"], &whole["players"]), (&"rounds".into(), &2.into()));
    assert_eq!(whole["cut_off"], false);

    let (middle, mut changed) = (FORMAT_1.len() / 2, FORMAT_1.to_vec());
    changed[middle] ^= 1;
    let (code, report) = check_bytes(&changed);
    assert_eq!((code, &report["rejected"], &report["cut_off"]), (1, &1.into(), &false.into()));
    assert!(report["first_fault"]["offset"].as_u64().unwrap() <= middle as u64);

    let (code, report) = check_bytes(&FORMAT_1[..middle]);
    assert_eq!((code, &report["rejected"], &report["cut_off"]), (0, &0.into(), &true.into()));
    assert!((Some(1)..whole["verified"].as_u64()).contains(&report["verified"].as_u64()));
}

#[cfg(unix)]
#[test]
fn a_signal_ends_a_recording_and_a_kill_cuts_it_off() {
    for (signal, is_cut_off) in [("INT", false), ("TERM", false), ("KILL", true)] {
        // As `mktemp` leaves it.
        let file = NamedTempFile::new().unwrap();
        let mut child = start_recording(file.path());
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().success(), !is_cut_off);
        let (code, report) = check(file.path());
        assert_eq!((code, &report["cut_off"]), (0, &is_cut_off.into()), "{signal}");
    }
}

#[test]
fn recording_overwrites_nothing() {
    let folder = tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("game"), FORMAT_1).unwrap();
    fs::write(path("game.1"), "notes").unwrap();
    // Bots that fill a world have yet to take their places when the recording starts.
    assert!(run("--headless --fill 2 --seconds 0 --record", &path("game")).status.success());
    assert_eq!(check(&path("game")).0, 0);
    assert_eq!(fs::read(path("game.2")).unwrap(), FORMAT_1);
    assert_fails(&run("--headless --seconds 0 --record", &path("game.1")), "is not a recording");
    assert_eq!(fs::read(path("game.1")).unwrap(), b"notes");
}

#[test]
fn what_cannot_be_recorded_or_replayed_stops_the_command() {
    let folder = tempdir().unwrap();
    let (missing, record) = (folder.path().join("no/such"), "--headless --seconds 120 --record");
    assert_fails(&run(record, &missing), "cannot record to");
    assert_fails(&run(record, folder.path()), "is a directory");
    assert_fails(&run(&format!("--bots 0 {record}"), &folder.path().join("game")), "needs a bot");
    #[cfg(target_os = "linux")]
    assert_fails(&run(record, Path::new("/dev/full")), "No space left");
    assert_fails(&run("replay --headless", &missing), "cannot replay");
    assert_fails(&run("replay --headless", folder.path()), "not a regular file");
}

#[test]
fn a_session_records_the_next_player_until_it_is_dropped() {
    let file = NamedTempFile::new().unwrap();
    let network = Network::start(Reach::default()).unwrap();
    let mut session = Session::new(network, Invite::private(World::default()));
    let add = |session: &Session, name| session.add_player(Profile::new(name, Colour(0))).unwrap();
    let before = add(&session, "Before");
    session.record(&RecordFile::at(file.path()).unwrap()).unwrap();
    let players = [before, add(&session, "Ada"), add(&session, "After")];
    wait_for_packets(file.path());
    assert_eq!(session.recording_error(), None);
    drop((players, session));
    let verdict = Replay::open(file.reopen().unwrap()).unwrap().verify();
    assert_eq!((&verdict.recorder[..], verdict.rejected, verdict.cut_off), ("Ada", 0, false));
}
