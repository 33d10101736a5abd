//! A real `namecast daemon` in a home of its own.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use tempfile::TempDir;

use crate::binaries::Version;
use crate::process::Process;

/// A daemon that has said it is ready. Dropping it kills it and removes its home.
#[derive(Debug)]
pub struct Daemon {
    /// The running process.
    pub process: Process,
    /// What its commands run, and what it runs after a restart.
    pub version: Version,
    home: TempDir,
    arguments: Vec<String>,
}

impl Daemon {
    /// Runs `namecast daemon` with `arguments` in a new home.
    pub fn start(arguments: &[&str]) -> Self {
        Self::start_version(Version::Current, arguments)
    }

    /// The same, with the binary of `version`.
    pub fn start_version(version: Version, arguments: &[&str]) -> Self {
        let home = tempfile::tempdir().expect("a temporary folder");
        let arguments: Vec<_> = arguments.iter().map(ToString::to_string).collect();
        Self { process: run(version, home.path(), &arguments), version, home, arguments }
    }

    /// Kills the daemon if it still runs, and starts it again in the same home.
    pub fn restart(&mut self) {
        self.process.kill();
        self.process = run(self.version, self.home(), &self.arguments);
    }

    /// The daemon's home.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// The path of the daemon's NDN socket.
    pub fn socket(&self) -> PathBuf {
        self.home().join("namecast.sock")
    }

    /// That socket as an address.
    pub fn address(&self) -> String {
        format!("unix://{}", self.socket().display())
    }

    /// A `namecast` command that talks to this daemon.
    pub fn command(&self) -> Command {
        command_in(self.version, self.home())
    }
}

fn command_in(version: Version, home: &Path) -> Command {
    let mut command = version.namecast();
    command.arg("--home").arg(home);
    command
}

fn run(version: Version, home: &Path, arguments: &[String]) -> Process {
    let mut process = Process::spawn(command_in(version, home).arg("daemon").args(arguments));
    process.wait_for(|line| line.starts_with("ready"));
    process
}

/// A loopback port that is free for both TCP and UDP, and that no other test here was given.
///
/// It lies below the range from which systems pick ports for outgoing connections, so it stays
/// free while a daemon restarts.
pub fn free_port() -> u16 {
    static GIVEN: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
    let mut random = fastrand::Rng::with_seed(std::process::id().into());
    let mut given = GIVEN.lock().expect("no holder panics");
    let is_free = |port| {
        let address = (Ipv4Addr::LOCALHOST, port);
        TcpListener::bind(address).is_ok() && UdpSocket::bind(address).is_ok()
    };
    std::iter::repeat_with(|| random.u16(20_000..32_000))
        .take(10_000)
        .find(|&port| given.insert(port) && is_free(port))
        .expect("a free loopback port")
}
