//! Operating a relay.

mod archives;
mod backup;
mod metrics;
mod refusals;
mod reload;

use namecast_tests::{Daemon, Shell, eventually};
use serde_json::Value;

use crate::cli::shell::text;

fn key_of(daemon: &Daemon) -> String {
    text(&daemon.row("status")["node"])
}

/// Waits for a row of `command` that `wanted` accepts.
#[track_caller]
fn wait_for_row(daemon: &Daemon, command: &str, wanted: impl Fn(&Value) -> bool) -> Value {
    eventually(command, || daemon.rows(command).into_iter().find(&wanted))
}

fn mentions(value: &Value, part: &str) -> bool {
    value.as_str().is_some_and(|text| text.contains(part))
}
