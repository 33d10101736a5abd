//! Faces on a browser's WebSockets, which stand in for all other sockets there.

#![expect(clippy::disallowed_methods, reason = "a driver reads the clock")]

// These are shared with the real sockets, which use more of them.
#[allow(dead_code)]
#[path = "../address.rs"]
mod address;
#[path = "../error.rs"]
mod error;
#[allow(dead_code)]
#[path = "../host.rs"]
mod host;
#[allow(dead_code)]
#[path = "../queue.rs"]
mod queue;
#[path = "../redial.rs"]
mod redial;
#[path = "../send_queue.rs"]
mod send_queue;

mod dial;
pub mod time;
mod websocket;

pub use address::{Address, AddressError};
pub use dial::Sockets;
pub use error::LinkError;
pub use host::{Host, Outlet, Traffic};
pub use redial::PeerState;

/// The time since the Unix epoch, for [`Config::wall_clock`](crate::Config::wall_clock).
pub(crate) fn system_time() -> std::time::Duration {
    web_time::UNIX_EPOCH.elapsed().unwrap_or_default()
}
