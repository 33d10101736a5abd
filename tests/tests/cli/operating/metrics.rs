//! `--metrics`.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::TcpStream;

use namecast_tests::{Daemon, eventually};
use tempfile::tempdir;

use crate::cli::shell::{Shell, assert_has, config, relay, text};

const MANUAL: &str = include_str!("../../../../docs/relay.md");

fn address_of(daemon: &Daemon) -> String {
    text(&daemon.row("status")["metrics"])
}

/// All that the port says to `request`, before it hangs up.
fn exchange(address: &str, request: &str) -> String {
    let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    // The daemon may reset a connection whose request it has not read to the end.
    _ = stream.write_all(request.as_bytes());
    _ = stream.read_to_string(&mut response);
    response
}

fn get(address: &str, path: &str) -> String {
    exchange(address, &format!("GET {path} HTTP/1.1\r\nHost: relay\r\n\r\n"))
}

/// The value of each series, which must come after its family's type.
fn scrape(address: &str) -> BTreeMap<String, f64> {
    let response = get(address, "/metrics");
    let (head, page) = response.split_once("\r\n\r\n").unwrap();
    assert_has(head, "content-type: text/plain; version=0.0.4");
    let (mut family, mut series) = ("", BTreeMap::new());
    for line in page.lines().filter(|line| !line.starts_with("# HELP ")) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["#", "TYPE", name, "counter" | "gauge"] => family = name,
            [name, value] if name.split('{').next() == Some(family) => {
                assert_eq!(series.insert(name.to_owned(), value.parse().unwrap()), None, "{name}");
            }
            _ => panic!("{line:?} is out of place"),
        }
    }
    series
}

#[test]
fn the_figures_follow_the_daemon_and_the_series_stay_the_same() {
    let (relay, address) = relay(&["--metrics", "127.0.0.1:0", "--keep", "notes"]);
    let port = address_of(&relay);
    let idle = scrape(&port);
    assert_eq!([idle["namecast_callers"], idle["namecast_entries"]], [0.0, 0.0]);

    let leaf = Daemon::start(&["--leaf", "--peer", &address]);
    let _stranger = Daemon::start(&["--leaf", "--peer", &address, "--root", "/lab"]);
    leaf.ok("collection put notes a 1 --wait");
    let busy = eventually("the refusal", || {
        Some(scrape(&port)).filter(|it| it["namecast_refused_faces"] == 1.0)
    });
    for series in ["namecast_callers", "namecast_collections", "namecast_entries"] {
        assert_eq!(busy[series], 1.0, "{series}");
    }
    assert!(busy["namecast_bytes_total{direction=\"in\"}"] > 0.0);
    assert!(busy["namecast_interests_in_total"] > 0.0);
    assert!(idle.keys().eq(busy.keys()));
}

#[test]
fn the_manual_names_every_metric() {
    let daemon = Daemon::start(&["--metrics", "127.0.0.1:0"]);
    let counters = daemon.row("status")["counters"].take();
    for series in scrape(&address_of(&daemon)).into_keys() {
        let name = series.strip_prefix("namecast_").unwrap().split('{').next().unwrap();
        let is_counter = counters.get(name.trim_end_matches("_total")).is_some();
        assert!(is_counter || MANUAL.contains(&format!("`{name}`")), "{name} is missing");
    }
}

#[test]
fn each_kind_of_request_gets_its_status() {
    let (_file, flag) = config("metrics = \"127.0.0.1:0\"");
    let port = address_of(&Daemon::start(&[&flag]));
    assert!(TcpStream::connect(port).is_err(), "the port closes with its daemon");

    let daemon = Daemon::start(&[&flag]);
    let port = address_of(&daemon);
    assert!(get(&port, "/healthz?probe=1").ends_with("\r\n\r\nok\n"));
    for (request, status) in [
        ("HEAD /healthz HTTP/1.0\r\n\r\n", "200"),
        ("GET / HTTP/1.1\r\n\r\n", "404"),
        ("POST /metrics HTTP/1.1\r\n\r\n", "405"),
        ("\u{1}nonsense\r\n\r\n", "400"),
    ] {
        assert_eq!(exchange(&port, request).split(' ').nth(1), Some(status), "{request}");
    }
    assert!(!get(&port, &format!("/healthz?{}", "x".repeat(40_000))).contains("200 OK"));
}

#[test]
fn idle_connections_are_closed_and_keep_no_scraper_out() {
    let mut daemon = Daemon::start(&["--metrics", "127.0.0.1:0", "-v"]);
    let port = address_of(&daemon);
    let idle: Vec<_> = (0..100).map(|_| TcpStream::connect(&port).unwrap()).collect();
    assert_has(&get(&port, "/healthz"), "200 OK");
    daemon.process.wait_for_log("closed the oldest of 64 connections");
    for mut stream in idle {
        assert_eq!(stream.read(&mut [0]).unwrap_or(0), 0);
    }
}

#[test]
fn an_address_that_cannot_be_used_is_named() {
    let (daemon, home) = (Daemon::start(&["--metrics", "127.0.0.1:0"]), tempdir().unwrap());
    for address in [address_of(&daemon), "9090".to_owned()] {
        let error = home.path().fails(1, &format!("daemon --metrics {address}"));
        assert_has(&error, &format!("cannot serve metrics on \"{address}\""));
    }
}
