//! NFD's companion programs, ndn-tools, through our daemon.

use std::process::Command;

use namecast_tests::{Daemon, Process, eventually};

use crate::nfd::path_from;

/// One of the programs installed beside `nfd`, pointed at `daemon`.
fn tool(daemon: &Daemon, program: &str, arguments: &[&str]) -> Process {
    let path = path_from("NFD").with_file_name(program);
    let mut command = Command::new(&path);
    command
        .args(arguments)
        .env("NDN_CLIENT_TRANSPORT", daemon.address())
        .env("HOME", daemon.home());
    command.env("LD_LIBRARY_PATH", path.ancestors().nth(2).unwrap().join("lib"));
    Process::spawn(command)
}

/// Waits until a client has registered `prefix`.
pub(crate) fn wait_for_route(daemon: &Daemon, prefix: &str) {
    eventually("the registration", || {
        Process::spawn(daemon.command().arg("routes")).wait().stdout.contains(prefix).then_some(())
    });
}

#[test]
#[ignore = "needs $NFD"]
fn the_tools_made_for_nfd_ping_and_move_a_file() {
    let daemon = Daemon::start(&[]);
    let _server = tool(&daemon, "ndnpingserver", &["/pinged"]);
    wait_for_route(&daemon, "/pinged");
    let pings = tool(&daemon, "ndnping", &["-c", "5", "-i", "50", "/pinged"]).wait();
    println!("{}", pings.stdout);
    assert!(pings.stdout.contains("5 packets transmitted, 5 received"), "{pings:?}");

    let lines: Vec<_> = (0..200_000).map(|line| line.to_string()).collect();
    let mut server = tool(&daemon, "ndnserve", &["/served"]);
    server.write_line(&lines.join("\n"));
    server.close_stdin();
    wait_for_route(&daemon, "/served");
    let got = tool(&daemon, "ndnget", &["/served"]).wait();
    println!("{}", got.stderr);
    assert!(got.status.success() && got.stdout.lines().eq(&lines), "{}", got.stderr);
}
