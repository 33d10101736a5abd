//! `faces`, `routes`, `ls`, `top`, `dump` and `ping`.

use namecast_tests::{Daemon, Process, eventually, petri};
use serde_json::Value;

use crate::cli::shell::{Shell, assert_has, publisher, relay, text};

#[test]
fn faces_routes_and_ping_lead_to_a_neighbour() {
    let (relay, address) = relay(&[]);
    let daemon = Daemon::start(&["--peer", &address]);
    let key = text(&relay.row("status")["node"]);
    let find = |command, field: &str, part: &str| {
        let matches = |row: &Value| row[field].as_str().is_some_and(|it| it.contains(part));
        eventually(command, || daemon.rows(command).into_iter().find(matches))
    };

    let face = find("faces", "peer", &key);
    assert_has(&text(&face["uri"]), &address);
    assert_eq!(find("routes", "prefix", &key)["face"], face["id"]);
    assert_has(&daemon.ok("faces"), &key[..8]);
    assert_has(&daemon.ok("routes"), &format!("/nc/key={key}"));

    let pings = daemon.rows(&format!("ping {key} -c 2 -i 0 --timeout 60"));
    assert!(pings.len() == 2 && pings.iter().all(|ping| ping["rtt_ms"].is_f64()), "{pings:?}");
}

#[test]
fn dump_decodes_floors_credit_and_signatures() {
    let daemon = Daemon::start(&[]);
    let (_publisher, feed) = publisher(&daemon, "chat", "hello");
    let mut dump = daemon.spawn(&format!("dump {feed}"));
    // Nothing tells when the dump has begun, so subscribers come until it has seen enough.
    std::thread::scope(|scope| {
        let seen = scope.spawn(|| {
            assert_has(&dump.wait_for_line("floor 0"), "credit");
            assert_has(&dump.wait_for_line("signature valid"), "/v=1");
        });
        let home = daemon.home();
        while !seen.is_finished() {
            home.ok(&format!("sub {feed} --count 1"));
        }
    });
}

#[test]
fn a_game_shows_in_ls_sub_and_top() {
    let (daemon, address) = relay(&[]);
    let play = || {
        let flags = ["--headless", "--bots", "2", "--world", "pond", "--peer", &address];
        Process::spawn(petri().args(flags).env("NAMECAST_HOME", daemon.home().join("petri")))
    };
    let _players = [play(), play()];

    let names = |rows: &[Value], kind: &str| -> Vec<String> {
        rows.iter().filter(|row| row["kind"] == kind).map(|row| text(&row["name"])).collect()
    };
    let player = eventually("a world, a region and a player", || {
        let rows = daemon.rows("ls");
        let collections = names(&rows, "collection");
        let depths = collections.iter().filter_map(|name| name.strip_prefix("petri/pond/"));
        let depths: Vec<_> = depths.map(|rest| rest.split('/').count()).collect();
        let player = names(&rows, "feed").into_iter().find(|name| name.contains("/player"));
        player.filter(|_| depths.contains(&1) && depths.contains(&2))
    });
    let readable = text(&daemon.row(&format!("name {player}"))["name"]);
    assert_has(&daemon.ok("ls"), &format!("{readable}  feed, "));

    let updates = daemon.rows(&format!("sub {readable} --count 3"));
    assert!(updates.is_sorted_by_key(|update| update["version"].as_u64()), "{updates:?}");
    assert!(updates.iter().all(|update| update["feed"] == *player), "{updates:?}");

    let _follower = daemon.spawn(&format!("sub {player}"));
    daemon
        .spawn("top --json")
        .wait_for_json(|rate| rate["prefix"] == *readable && rate["data_per_s"] != 0);
}
