//! An installed NFD, for tests and benchmarks to run beside our daemon.

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::process::Process;
use crate::waiting::eventually;

/// A running NFD that has only a Unix socket. Dropping it kills it.
#[derive(Debug)]
pub struct Nfd {
    /// The running process.
    pub process: Process,
    home: TempDir,
}

impl Nfd {
    /// Runs the `nfd` binary at `path` in a network namespace of its own, so that it can reach
    /// no network. Linux only.
    pub fn start(path: &Path) -> Self {
        let home = tempfile::tempdir().expect("a temporary folder");
        let config = home.path().join("nfd.conf");
        let socket = home.path().join("nfd.sock");
        std::fs::write(&config, CONFIG.replace("SOCKET", &socket.to_string_lossy()))
            .expect("the folder is writable");
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--net"]).arg(path).arg("--config").arg(config);
        command.env("HOME", home.path());
        if let Some(prefix) = path.ancestors().nth(2) {
            command.env("LD_LIBRARY_PATH", prefix.join("lib"));
        }
        let mut process = Process::spawn(command);
        // Its first clients get no answer until its routing table has started.
        process.wait_for_log("Successfully registered /localhost/nfd");
        eventually("NFD's socket", || UnixStream::connect(&socket).ok());
        Self { process, home }
    }

    /// The path of its socket.
    pub fn socket(&self) -> PathBuf {
        self.home.path().join("nfd.sock")
    }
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
}
";
