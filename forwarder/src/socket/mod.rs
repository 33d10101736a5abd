//! Faces on real sockets, under tokio.
//!
//! This layer knows frames and nothing of what is in them. [`Sockets`] listens and dials, and
//! hands each link and its frames to a [`Host`], which answers through the link's [`Outlet`].

#![expect(clippy::disallowed_methods, reason = "a driver reads the clock")]

mod address;
mod dial;
mod error;
mod host;
mod listen;
mod punch;
mod queue;
mod quic;
mod redial;
mod send_queue;
mod sockets;
mod stream;
#[cfg(test)]
mod tests;
mod tls;
mod udp;
#[cfg(unix)]
mod unix;
mod websocket;

pub use address::{Address, AddressError};
pub use error::LinkError;
pub use host::{Host, Outlet, Traffic};
pub use listen::Listener;
pub use punch::Puncher;
pub use redial::PeerState;
pub use sockets::Sockets;
use tokio::time;
pub use websocket::{WebConfig, WebError};

/// The time since the Unix epoch, for [`Config::wall_clock`](crate::Config::wall_clock).
pub(crate) fn system_time() -> std::time::Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}
