//! `why` tells the causes of silence apart, and `peek` and `ping` point to it.

use std::time::Duration;

use namecast::{Data, Name, Node};
use namecast_tests::{Daemon, eventually};
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::cli::shell::{Shell, assert_has, column, publisher, relay, text};

/// Waits until `why` gives `verdict`, and returns its words for it.
#[track_caller]
fn expect(daemon: &Daemon, name: &str, verdict: &str) -> String {
    eventually(verdict, || {
        let finished = daemon.run(&format!("why {name} --timeout 0.3 --json"));
        let diagnosis: Value = finished.stdout.parse().unwrap_or_else(|_| panic!("{finished:?}"));
        assert_eq!(finished.status.success(), diagnosis["verdict"] == "answered");
        (diagnosis["verdict"] == verdict).then(|| text(&diagnosis["explanation"]))
    })
}

#[test]
fn no_route() {
    let daemon = Daemon::start(&[]);
    assert_has(&expect(&daemon, "/nowhere", "no_route"), "start its producer");
    assert_has(&daemon.fails(1, "peek /nowhere"), "`namecast why /nowhere` explains");
    assert_has(&daemon.fails(1, "ping /nowhere -c 1"), "`namecast why /nowhere/ping/");
}

#[test]
fn a_silent_producer_and_a_stale_cache_entry() {
    let daemon = Daemon::start(&[]);
    let runtime = Runtime::new().unwrap();
    let node = runtime.block_on(Node::builder().peer(daemon.address()).start()).unwrap();
    let name: Name = "/weather/today".parse().unwrap();
    let mut server = node.serve(&name.prefix(1)).unwrap();
    assert_has(&expect(&daemon, "/weather/tomorrow", "silent_producer"), "unix://");

    let mut peek = daemon.spawn("peek /weather/today --timeout 60");
    while *runtime.block_on(server.next()).unwrap().name() != name {}
    let data = Data::builder(&name).content(b"rain").freshness(Duration::from_millis(1));
    server.reply(data.seal().unwrap());
    assert_eq!(peek.wait().stdout, "rain\n");

    assert_has(&expect(&daemon, "/weather/today", "stale_cache"), "no longer fresh");
    assert_eq!(daemon.row("peek /weather/today")["signature"], "unchecked");
    assert_eq!(daemon.row("ls /weather/today")["fresh"], false);
}

#[test]
fn a_floor_above_the_newest_version() {
    let daemon = Daemon::start(&[]);
    let (_publisher, feed) = publisher(&daemon, "chat", "hello");
    assert_has(&expect(&daemon, &feed, "answered"), "signature valid");
    let explanation = expect(&daemon, &format!("{feed}/32=after/v=90"), "floor_above_newest");
    assert_has(&explanation, "above 90, and the newest is 1");
}

#[test]
fn a_link_that_is_down() {
    let (mut relay, address) = relay(&[]);
    let daemon = Daemon::start(&["--peer", &address]);
    let name = format!("/nc/key={}/ping/1", text(&relay.row("status")["node"]));
    expect(&daemon, &name, "answered");
    relay.process.kill();
    assert_has(&expect(&daemon, &format!("{name}0"), "link_down"), &address);
}

#[test]
fn a_topic_stands_for_the_feeds_of_its_members() {
    let daemon = Daemon::start(&[]);
    assert_has(&expect(&daemon, "room/heat", "no_route"), "namecast pub room/heat");
    assert_has(&daemon.fails(1, "peek room/heat"), "`namecast why room/heat` explains");

    let mut first = daemon.spawn("pub room/heat");
    eventually("the member", || {
        daemon.run("why room/heat").stdout.contains("has not published a value").then_some(())
    });
    first.write_line("21");
    let _second = publisher(&daemon, "room/heat", "22");
    let both = |values: &str| matches!(values, "21\n22" | "22\n21").then_some(());
    eventually("both values", || both(&daemon.ok("peek room/heat --timeout 60")));
    let verdicts = column(&daemon.rows("why room/heat --timeout 60"), "verdict");
    assert_eq!(verdicts, ["answered"; 2]);
}
