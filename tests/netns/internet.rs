//! A relay, and homes behind NATs that run daemons with `--direct`.

use std::process::Command;

use namecast_tests::{Process, Shell, eventually, namecast};
use serde_json::Value;
use tempfile::TempDir;

use crate::hosts::{Host, Nat};

pub(crate) const RELAY: &str = "192.0.2.1";

/// What a node needs to reach the relay, and others directly.
pub(crate) const DIRECT: [&str; 3] = ["--peer", RELAY, "--direct"];

pub(crate) struct Internet {
    /// One host behind each router.
    pub(crate) homes: Vec<Host>,
    pub(crate) routers: Vec<Host>,
    pub(crate) server: Host,
    pub(crate) switch: Host,
}

/// A daemon on one host.
pub(crate) struct Daemon<'a> {
    pub(crate) process: Process,
    pub(crate) home: TempDir,
    host: &'a Host,
}

impl Internet {
    /// The routers' outer addresses run from 192.0.2.11.
    pub(crate) fn new(nats: &[Nat]) -> Self {
        let switch = Host::switch();
        let routers = nats.iter().zip(11..).map(|(&nat, number)| {
            let router = switch.plug(&format!("192.0.2.{number}"));
            router.route(nat);
            router
        });
        let routers: Vec<_> = routers.collect();
        let homes = routers.iter().map(|router| router.house(2)).collect();
        Self { homes, routers, server: switch.plug(RELAY), switch }
    }

    pub(crate) fn relay(&self) -> Daemon<'_> {
        Daemon::start(&self.server, &["--listen", "[::]:6367"])
    }
}

impl<'a> Daemon<'a> {
    pub(crate) fn start(host: &'a Host, arguments: &[&str]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut process = host.run(home.path().base().arg("daemon").args(arguments));
        process.wait_for_line("ready");
        Self { process, home, host }
    }

    /// One that has reached the relay, and been told its outer address.
    pub(crate) fn direct(host: &'a Host) -> Self {
        let daemon = Self::start(host, &DIRECT);
        eventually("its outer address", || daemon.row("status")["observed"].get(0).cloned());
        daemon
    }

    /// The face of a direct link that is up.
    pub(crate) fn direct_face(&self) -> Option<Value> {
        self.rows("faces").into_iter().find(|face| face["direct"] == true && face["up"] == true)
    }

    pub(crate) fn bytes_in(&self) -> u64 {
        self.row("status")["traffic"]["bytes_in"].as_u64().unwrap()
    }
}

impl Shell for Daemon<'_> {
    fn base(&self) -> Command {
        self.host.command(namecast().env("NAMECAST_HOME", self.home.path()))
    }
}
