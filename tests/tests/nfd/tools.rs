//! NFD's companion programs, `nfdc` and ndn-tools, through our daemon.

use std::process::Command;

use namecast_tests::{Daemon, PlainClient, Process, eventually, free_port};

use crate::nfd::path_from;

/// One of the programs installed beside `nfd`, pointed at `daemon`.
fn tool(daemon: &Daemon, program: &str, arguments: &[&str]) -> Process {
    let path = path_from("NFD").with_file_name(program);
    let mut command = Command::new(&path);
    command
        .args(arguments)
        .env("NDN_CLIENT_TRANSPORT", daemon.address())
        .env("HOME", daemon.home());
    let libraries = ["lib", "lib64"].map(|it| path.ancestors().nth(2).unwrap().join(it));
    command.env("LD_LIBRARY_PATH", std::env::join_paths(libraries).unwrap());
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

#[test]
#[ignore = "needs $NFD"]
fn nfdc_shows_the_status_the_faces_the_routes_and_the_cache() {
    let [quic, websocket] = ["quic", "ws"].map(|it| format!("{it}://127.0.0.1:{}", free_port()));
    let daemon = Daemon::start(&["--listen", &quic, "--listen", &websocket, "--cs-packets", "777"]);
    let _callers = [&quic, &websocket].map(|peer| Daemon::start(&["--leaf", "--peer", peer]));
    let mut producer = PlainClient::connect(&daemon.socket());
    // Enough for several segments.
    (0..500).for_each(|n| producer.register(&format!("/served/{n}").parse().unwrap()));

    for (command, shown) in [
        ("status", "version=namecast-"),
        ("status report", "/served/499 routes="),
        ("status report xml", "<prefix>/served/499</prefix>"),
        ("face list", "remote=quic://127.0.0.1:"),
        ("face list scheme ws", "remote=ws://127.0.0.1:"),
        ("face show 1", "remote=app://"),
        ("route list", "prefix=/served/499"),
        ("route show /served/7", "origin=app"),
        ("fib list", "/served/499 nexthops="),
        ("strategy list", "best-route"),
        ("cs info", "capacity=777"),
    ] {
        eventually(command, || {
            let finished = tool(&daemon, "nfdc", &command.split(' ').collect::<Vec<_>>()).wait();
            eprint!("{}", finished.stderr);
            (finished.status.success() && finished.stdout.contains(shown)).then_some(())
        });
    }
}
