//! An installed NFD, for tests and benchmarks to run beside our daemon.

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::process::Process;
use crate::waiting::eventually;

/// A running NFD, in a network namespace that has only loopback. Dropping it kills it.
#[derive(Debug)]
pub struct Nfd {
    /// The running process.
    pub process: Process,
    /// An idle process that keeps the namespace while NFD restarts.
    namespace: Process,
    path: PathBuf,
    home: TempDir,
}

impl Nfd {
    /// Runs the `nfd` binary at `path` with only a Unix socket. Linux only.
    pub fn start(path: &Path) -> Self {
        Self::configure(path, "", "true")
    }

    /// Runs it on UDP port 6363 too. As behind many firewalls, no ICMP tells that it is down.
    pub fn start_with_udp(path: &Path) -> Self {
        let setup = "ip link set lo up
            nft add table ip wall
            nft add chain ip wall in '{ type filter hook input priority 0; }'
            nft add rule ip wall in ip protocol icmp drop";
        Self::configure(path, "udp {\n mcast no\n }", setup)
    }

    /// The path of its socket.
    pub fn socket(&self) -> PathBuf {
        self.home.path().join("nfd.sock")
    }

    /// Kills it and starts it again, with no faces or routes.
    pub fn restart(&mut self) {
        self.process.kill();
        self.process = launch(&self.namespace, &self.path, self.home.path());
    }

    /// Runs `program`, with its arguments, in NFD's namespace.
    pub fn run_beside(&self, program: &Command) -> Process {
        Process::spawn(enter(&self.namespace).arg(program.get_program()).args(program.get_args()))
    }

    fn configure(path: &Path, faces: &str, setup: &str) -> Self {
        let home = tempfile::tempdir().expect("a temporary folder");
        let socket = home.path().join("nfd.sock");
        let config = CONFIG.replace("FACES", faces).replace("SOCKET", &socket.to_string_lossy());
        std::fs::write(home.path().join("nfd.conf"), config).expect("the folder is writable");
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--net", "sh", "-ec"]);
        let mut namespace = Process::spawn(unshare.arg(format!("{setup}; echo ready; exec cat")));
        namespace.wait_for_line("ready");
        Self { process: launch(&namespace, path, home.path()), namespace, path: path.into(), home }
    }
}

fn launch(namespace: &Process, path: &Path, home: &Path) -> Process {
    let mut command = enter(namespace);
    command.arg(path).arg("--config").arg(home.join("nfd.conf")).env("HOME", home);
    if let Some(prefix) = path.ancestors().nth(2) {
        command.env("LD_LIBRARY_PATH", prefix.join("lib"));
    }
    let mut process = Process::spawn(command);
    // Its first clients get no answer until its routing table has started.
    process.wait_for_log("Successfully registered /localhost/nfd");
    eventually("NFD's socket", || UnixStream::connect(home.join("nfd.sock")).ok());
    process
}

fn enter(namespace: &Process) -> Command {
    let mut command = Command::new("nsenter");
    command.args(["--user", "--net", "--preserve-credentials", "--target"]);
    command.arg(namespace.id().to_string());
    command
}

const CONFIG: &str = "
log {
  default_level WARN
  RibManager DEBUG
}
tables {
  cs_max_packets 65536
}
face_system {
  unix {
    path SOCKET
  }
  FACES
}
authorizations {
  authorize {
    certfile any
    privileges {
      faces
      fib
      cs
      strategy-choice
    }
  }
}
rib {
  localhost_security {
    trust-anchor {
      type any
    }
  }
  localhop_security {
    trust-anchor {
      type any
    }
  }
}
";
