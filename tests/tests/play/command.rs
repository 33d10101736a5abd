//! The command line.

use std::net::UdpSocket;

use namecast_tests::{Process, petri};

use crate::play::{headless, report};

#[test]
fn bots_play_among_themselves_with_nothing_on_any_socket() {
    let report = report(&headless(&["--bots", "8", "--world", "broth", "--seconds", "5"]).wait());
    assert_eq!(report["players"], 8);
    for field in ["remote_players_seen", "snapshots_rejected", "bytes_sent", "bytes_received"] {
        assert_eq!(report[field], 0, "{field}");
    }
    for field in ["snapshots_verified", "pellets_eaten"] {
        assert!(report[field].as_u64().unwrap() > 0, "{field}");
    }
    assert!(report["cells_eaten"].is_u64());
}

#[test]
fn one_seed_gives_one_simulation() {
    let trace = |seed| {
        let arguments = ["sim", "--players", "4", "--seconds", "3", "--json", "--seed", seed];
        report(&Process::spawn(petri().args(arguments)).wait())["trace"].clone()
    };
    assert_eq!(trace("1"), trace("1"));
    assert_ne!(trace("1"), trace("2"));
}

#[test]
fn changes_of_state_are_logged_only_when_asked_for() {
    let log = |flags: &[&str]| {
        let arguments = ["sim", "--players", "2", "--seconds", "3"];
        Process::spawn(petri().args(arguments).args(flags)).wait().stderr
    };
    let (quiet, verbose) = (log(&[]), log(&["-v"]));
    for line in ["joined a region", "became a region's keeper", "stage=Alive"] {
        assert!(verbose.contains(line) && !quiet.contains(line), "{line} in {verbose}");
    }
}

#[test]
fn mistakes_get_a_reason_and_the_right_exit_status() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    let cases: [(&[&str], _, _); 6] = [
        (&["--seconds", "5"], 2, "--headless"),
        (&["--headless", "--seconds", "NaN"], 2, "a number of seconds"),
        (&["--headless", "--invite", "petri:AAAA"], 2, "damaged"),
        (&["--headless", "--world", ""], 2, "name's length"),
        (&["--headless", "--peer", "carrier://pigeon"], 2, "carrier"),
        (&["--headless", "--listen", &taken], 1, &*taken),
    ];
    for (arguments, status, reason) in cases {
        let finished = Process::spawn(petri().args(arguments)).wait();
        assert_eq!(finished.status.code(), Some(status), "{arguments:?}");
        assert!(finished.stderr.contains(reason), "{}", finished.stderr);
        assert_eq!(finished.stdout, "");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_it_points_to_headless() {
    let mut command = petri();
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    let finished = Process::spawn(command).wait();
    assert_eq!(finished.status.code(), Some(1));
    assert!(finished.stderr.contains("use --headless"), "{}", finished.stderr);
}
