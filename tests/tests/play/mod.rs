//! Real `petri` processes, on loopback.

mod command;
mod meeting;
#[cfg(target_os = "linux")]
mod soak;

use namecast_tests::{Finished, Process, petri};
use serde_json::Value;

/// Starts `petri --headless --json` with more `arguments`.
fn headless(arguments: &[&str]) -> Process {
    Process::spawn(petri().args(["--headless", "--json"]).args(arguments))
}

/// The one line that a successful run prints.
fn report(finished: &Finished) -> Value {
    assert!(finished.status.success(), "{}", finished.stderr);
    serde_json::from_str(&finished.stdout).expect("the output is one JSON object")
}
