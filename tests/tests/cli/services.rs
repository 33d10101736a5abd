//! `serve` and `call`.

use namecast_tests::{Daemon, Process};

use crate::cli::shell::{Shell, assert_has, noise, pair, save};

fn server(daemon: &Daemon, arguments: &str) -> Process {
    let mut server = daemon.spawn(&format!("serve {arguments}"));
    server.wait_for_line("serving");
    server
}

#[test]
fn a_request_reaches_the_command_as_its_input_and_no_shell() {
    let daemon = Daemon::start(&[]);
    let mut echo = server(&daemon, "echo -- cat");
    assert_eq!(daemon.ok("call echo $(id);`id`"), "$(id);`id`");
    echo.wait_for_line("got 10 bytes");
    let key = daemon.row("status")["author"].clone();
    assert_eq!(daemon.row("call echo -5"), serde_json::json!({ "server": key, "value": "-5" }));
    let _who = server(&daemon, "who -- printenv NAMECAST_CALLER");
    assert_eq!(daemon.ok("call who"), key);
    assert_has(&daemon.fails(1, "serve x -- no-such-program"), "found no program");
}

#[test]
fn sixteen_mebibytes_go_both_ways_and_more_than_the_limit_is_refused() {
    let daemon = Daemon::start(&[]);
    let _servers = ["echo -- cat", "endless -- cat /dev/zero"].map(|it| server(&daemon, it));
    let value = noise(16 << 20);
    let file = save(&daemon, "value", &value);
    assert!(daemon.bytes(&format!("call echo --file {file} --timeout 120")) == value);
    assert_has(&daemon.fails(1, "call echo --file /dev/zero"), "32 MiB");
    assert_has(&daemon.fails(1, "call endless"), "32 MiB");
}

#[test]
fn each_way_to_fail_has_its_own_message() {
    let daemon = Daemon::start(&[]);
    let alice = daemon.ok("key new alice");
    let guarded = format!("guarded --allow {alice} -- echo yes");
    let _servers =
        [&guarded, "slow -- sleep 2", "broken -- ls /no/such"].map(|it| server(&daemon, it));
    assert_has(&daemon.fails(1, "call missing --timeout 600"), "nobody serves missing");
    assert_has(&daemon.fails(1, "call slow --timeout 0.5"), "timed out without a reply");
    assert_has(&daemon.fails(1, "call broken"), "/no/such");
    assert_has(&daemon.fails(1, "call guarded"), "does not allow");
    assert_eq!(daemon.ok("call guarded --key alice"), "yes");
    assert_has(&daemon.fails(1, &format!("call broken --from {alice}")), "nobody serves");
    assert_has(&daemon.fails(1, "call /ndn/name"), "without a leading /");
}

#[test]
fn a_server_further_away_takes_over() {
    let (there, here) = pair();
    let _far = server(&there, "where -- echo far");
    namecast_tests::eventually("a route", || here.run("call where").status.success().then_some(()));
    let mut near = server(&here, "where -- echo near");
    namecast_tests::eventually("the near one", || (here.ok("call where") == "near").then_some(()));
    near.kill();
    assert_eq!(here.ok("call where"), "far");
}
