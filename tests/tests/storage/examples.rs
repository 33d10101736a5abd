//! The library's examples, run as a reader would run them.

use std::fs;

use namecast_tests::{Process, example, free_port};
use tempfile::tempdir;

use crate::storage::support::noise;

fn output_of(name: &str) -> String {
    let finished = Process::spawn(example(name)).wait();
    assert!(finished.status.success(), "{}", finished.stderr);
    finished.stdout
}

fn member(name: &str, how: &str, port: u16) -> Process {
    Process::spawn(example(name).args([how, &format!("127.0.0.1:{port}")]))
}

#[test]
fn hello_shares_a_topic_a_collection_and_an_object() {
    let expected =
        ["Alice points at b\"12,40\"", "Alice drew circle/1", "Bob fetched 100000 bytes"];
    assert_eq!(output_of("hello").lines().collect::<Vec<_>>(), expected);
}

#[test]
fn the_fleet_has_a_dashboard_a_command_and_an_alarm() {
    let output = output_of("fleet");
    for line in ["garden/temp: 8.5 °C", "cellar/temp: 12 °C", "says b\"alarm\"", "too warm"] {
        assert!(output.contains(line), "{output}");
    }
}

#[test]
fn the_simulated_poll_agrees_for_each_seed() {
    assert_eq!(output_of("simulated").matches("tea wins with 3 of 5").count(), 5);
}

#[test]
fn a_late_chatter_reads_the_history_as_text_and_answers() {
    let port = free_port();
    let mut first = member("chat", "listen", port);
    first.write_line("anyone\x1b[2J there?");
    first.wait_for_line("there?");
    let mut second = member("chat", "peer", port);
    second.wait_for_line("> anyone [2J there?");
    second.write_line("just me");
    first.wait_for_line("> just me");
    second.close_stdin();
    assert!(second.wait().status.success());
}

#[test]
fn a_late_joiner_sees_the_whole_whiteboard() {
    let (port, folder) = (free_port(), tempdir().unwrap());
    let (image, saved) = (folder.path().join("cat"), folder.path().join("saved"));
    fs::write(&image, noise(50_000)).unwrap();
    let mut first = member("whiteboard", "listen", port);
    first.write_line(&format!("point 1 2\nplace box 3 4\nimage cat {}", image.display()));
    let mut second = member("whiteboard", "peer", port);
    second.wait_for_line("box at 3,4");
    second.write_line("place box 5 6");
    first.wait_for_line("box at 5,6");

    let mut late = member("whiteboard", "peer", port);
    let everything = ["box at 5,6", "cursor at 1,2", "image cat"];
    late.wait_for(|line| everything.iter().all(|thing| line.contains(thing)));
    late.write_line(&format!("save cat {}", saved.display()));
    late.wait_for_line("saved");
    assert!(fs::read(saved).unwrap() == noise(50_000));
}
