//! Waiting for something that gives no event.

use std::time::{Duration, Instant};

/// How long a test waits before it fails. Only a failing test waits this long, so it is generous.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Asks `probe` until it gives a value, and panics with `what` after [`PATIENCE`].
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    let mut pause = Duration::from_millis(2);
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(100));
    }
}
