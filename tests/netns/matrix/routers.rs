//! Routers that are unwilling, odd or forgetful about port mappings.

use crate::hosting::{MAPPED, gateway, invite_of, player};
use crate::hosts::Nat::Cone;
use crate::internet::Internet;

#[test]
#[ignore = "needs network namespaces"]
fn a_host_is_told_why_its_invite_will_not_work_from_outside() {
    let cases: [(&[&str], _); 3] = [
        (&[], "no router answered"),
        (&["100.64.7.7"], "your router has no public address (it has 100.64.7.7)"),
        (&["192.0.2.11", "refusing"], "your router did not forward the port"),
    ];
    for (arguments, reason) in cases {
        let internet = Internet::new(&[Cone]);
        let _gateway = (!arguments.is_empty()).then(|| gateway(&internet.routers[0], arguments));
        let mut host = player(&internet.homes[0], &MAPPED);
        host.wait_for_log(&format!("will not work from outside: {reason}"));
        let housemate = internet.routers[0].house(3);
        player(&housemate, &["--invite", &invite_of(&mut host)]).wait_for_log("remote players: 1");
    }
}

#[test]
#[ignore = "needs network namespaces"]
fn a_taken_port_or_a_router_without_leases_is_no_obstacle() {
    let cases: [&[&str]; 3] = [&["taken"], &["permanent"], &["taken", "permanent"]];
    for quirks in cases {
        let internet = Internet::new(&[Cone, Cone]);
        let mut gateway = gateway(&internet.routers[0], &[&["192.0.2.11"], quirks].concat());
        let mut host = player(&internet.homes[0], &MAPPED);
        let mut guest = player(&internet.homes[1], &["--invite", &invite_of(&mut host)]);
        guest.wait_for_log("remote players: 1");
        host.terminate();
        gateway.wait_for_line("deleted");
    }
}

#[test]
#[ignore = "needs network namespaces"]
fn the_router_is_asked_only_on_request_and_for_a_port_that_it_could_forward() {
    let internet = Internet::new(&[Cone]);
    let mut gateway = gateway(&internet.routers[0], &["192.0.2.11"]);
    let cases: [(&[&str], _); 2] = [
        (&["--listen", "0.0.0.0:6367", "--lan", "--direct"], "others can join"),
        (&["--listen", "127.0.0.1:6367", "--map-port"], "there is no port to forward"),
    ];
    for (arguments, line) in cases {
        let log = player(&internet.homes[0], &[arguments, &["--seconds", "2"]].concat()).wait();
        assert!(log.stderr.contains(line), "{log:?}");
    }
    assert_eq!(gateway.terminate().stdout, "ready\n");
}

#[test]
#[ignore = "needs network namespaces"]
fn within_a_minute_a_lost_mapping_is_made_again_and_a_new_address_is_reported() {
    let internet = Internet::new(&[Cone; 3]);
    let [mut forgetful, mut moved] = [0, 1].map(|it| {
        let gateway = gateway(&internet.routers[it], &[&format!("192.0.2.1{}", it + 1)]);
        (gateway, player(&internet.homes[it], &MAPPED))
    });
    let [invite, _] = [&mut forgetful.1, &mut moved.1].map(invite_of);
    internet.routers[0].sh("nft flush map ip upnp ports");
    moved.0.kill();
    internet.routers[1].sh("nft delete table ip upnp");
    moved.0 = gateway(&internet.routers[1], &["192.0.2.99"]);

    let mut guest = player(&internet.homes[2], &["--invite", &invite]);
    guest.wait_for_log("no answer");
    guest.wait_for_log("remote players: 1");
    moved.1.wait_for_log("will not work from outside: your router has a new address");
}
