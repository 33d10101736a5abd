//! Hosting a game from behind a NAT, whose mock UPnP gateway forwards the port.

use std::process::Command;

use namecast_tests::{Process, petri};

use crate::hosts::Host;
use crate::hosts::Nat::{Cone, Symmetric};
use crate::internet::Internet;

/// What a host needs to be reached from outside.
pub(crate) const MAPPED: [&str; 3] = ["--listen", "0.0.0.0:6367", "--map-port"];

/// Runs `gateway.py` on a home router.
pub(crate) fn gateway(router: &Host, arguments: &[&str]) -> Process {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/netns/gateway.py");
    let mut gateway = router.run(Command::new("python3").arg(script).args(arguments));
    gateway.wait_for_line("ready");
    gateway
}

/// One hunter. Without an invite, it plays in the smallest world.
pub(crate) fn player(host: &Host, arguments: &[&str]) -> Process {
    let mut command = petri();
    // The router is asked over HTTP, which must not go to a proxy that the environment names.
    command.envs([("NO_PROXY", "*"), ("no_proxy", "*")]).args(["--headless", "--json"]);
    if !arguments.contains(&"--invite") {
        command.args(["--world", "drop"]);
    }
    host.run(command.args(arguments))
}

pub(crate) fn invite_of(host: &mut Process) -> String {
    host.wait_for_log("--invite").split(' ').next_back().unwrap().to_owned()
}

#[test]
#[ignore = "needs network namespaces"]
fn a_host_at_home_is_reached_through_a_port_that_its_router_opens_and_closes() {
    let internet = Internet::new(&[Symmetric, Cone]);
    let mut gateway = gateway(&internet.routers[0], &["192.0.2.11"]);
    let mut host = player(&internet.homes[0], &MAPPED);
    host.wait_for_log("will work from outside: your router forwards 192.0.2.11:6367");
    gateway.wait_for_line("added UDP 6367 for 600 s");

    let mut guest = player(&internet.homes[1], &["--invite", &invite_of(&mut host)]);
    for player in [&mut host, &mut guest] {
        player.wait_for_log("remote players: 1");
    }
    assert!(host.terminate().status.success());
    gateway.wait_for_line("deleted UDP 6367");
}
