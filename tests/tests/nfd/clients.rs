//! python-ndn and NDNts, unmodified, through our daemon.

use std::process::Command;

use namecast_tests::{Daemon, Process, free_port};

use crate::nfd::path_from;
use crate::nfd::tools::wait_for_route;

#[derive(Clone, Copy, Debug)]
enum Library {
    Python,
    NdnTs,
}

impl Library {
    fn run(self, address: &str, arguments: &[&str]) -> Process {
        let folder = path_from("NAMECAST_CLIENTS");
        let (program, script) = match self {
            Self::Python => (folder.join("venv/bin/python"), "client.py"),
            Self::NdnTs => ("node".into(), "client.js"),
        };
        let mut command = Command::new(program);
        command.arg(folder.join(script)).args(arguments);
        Process::spawn(command.env("NDN_CLIENT_TRANSPORT", address).env("HOME", folder))
    }
}

/// A daemon, and its Unix and TCP addresses.
fn daemon() -> (Daemon, [String; 2]) {
    let tcp = format!("tcp://127.0.0.1:{}", free_port());
    let daemon = Daemon::start(&["--listen", &tcp]);
    let unix = daemon.address();
    (daemon, [unix, tcp])
}

#[test]
#[ignore = "run by tests/interop/run"]
fn each_library_serves_itself_and_the_other_over_unix_and_tcp() {
    let (daemon, addresses) = daemon();
    let producers = [
        (Library::Python, "serve", "from python-ndn"),
        (Library::Python, "serve-old", "from python-ndn"),
        (Library::NdnTs, "serve", "from NDNts"),
    ];
    for (index, address) in addresses.iter().enumerate() {
        for (producer, verb, content) in producers {
            let prefix = format!("/{producer:?}/{verb}/{index}");
            let mut server = producer.run(address, &[verb, &prefix]);
            match producer {
                Library::Python => _ = server.wait_for_line("registered: True"),
                Library::NdnTs => wait_for_route(&daemon, &prefix),
            }
            for consumer in [Library::Python, Library::NdnTs] {
                let fetched =
                    consumer.run(address, &["fetch", &format!("{prefix}/{consumer:?}")]).wait();
                assert_eq!(fetched.stdout.trim(), content, "{prefix}, {consumer:?}: {fetched:?}");
            }
        }
    }
}

#[test]
#[ignore = "run by tests/interop/run"]
fn ndnts_fetches_over_a_websocket_but_registers_nothing() {
    let websocket = format!("ws://127.0.0.1:{}", free_port());
    let daemon = Daemon::start(&["--listen", &websocket]);
    let mut server = Library::Python.run(&daemon.address(), &["serve", "/site"]);
    server.wait_for_line("registered: True");
    for (arguments, expected) in
        [(["fetch", "/site/page"], "from python-ndn"), (["register", "/mine"], "status 403")]
    {
        let finished = Library::NdnTs.run(&websocket, &arguments).wait();
        assert_eq!(finished.stdout.trim(), expected, "{finished:?}");
    }
}

#[test]
#[ignore = "run by tests/interop/run"]
fn state_vector_sync_converges_among_four_members() {
    let (_daemon, [unix, tcp]) = daemon();
    let members = [(&unix, "1"), (&unix, "10"), (&tcp, "100"), (&tcp, "1000")]
        .map(|(address, sequence)| Library::NdnTs.run(address, &["sync", "/group", sequence]));
    // All stay until the last has converged.
    let _members = members.map(|mut member| {
        member.wait_for_line("sum 1111");
        member
    });
}

#[test]
#[ignore = "run by tests/interop/run"]
fn python_follows_a_feed_by_floor_and_verifies_it() {
    let (daemon, addresses) = daemon();
    let mut publisher = Process::spawn(daemon.command().args(["pub", "room"]));
    publisher.write_line("first");
    let mut subscriber = Process::spawn(daemon.command().args(["sub", "room", "--json"]));
    let update = subscriber.wait_for_json(|line| line["event"] == "update");
    let feed = update["feed"].as_str().unwrap();

    let mut followers = addresses.map(|address| Library::Python.run(&address, &["follow", feed]));
    for value in ["first", "second", "third"] {
        publisher.write_line(value);
        for follower in &mut followers {
            follower.wait_for(|line| line.starts_with("verified") && line.ends_with(value));
        }
    }
}
