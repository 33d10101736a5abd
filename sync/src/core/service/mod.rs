//! Signed requests and replies. The wire format is in `docs/protocol/services.md`.
//!
//! A caller first asks for an offer, which the nearest server gives. It then sends its request to
//! that server alone, however often, so the request runs at most once.

mod call;
mod message;
mod server;
#[cfg(test)]
mod tests;

use std::time::Duration;

use bytes::Bytes;
use namecast_names::PublicKey;

pub(crate) use self::call::Call;
pub(crate) use self::server::{Accepted, RequestId, Server};

/// How to make a call. By default any server will do, and it may take 10 s.
#[derive(Clone, Debug)]
#[must_use]
pub struct CallOptions {
    timeout: Duration,
    from: Option<Vec<PublicKey>>,
}

/// The answer to a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Response {
    /// The key that signed it.
    pub server: PublicKey,
    /// What the server replied.
    pub value: Bytes,
}

/// Why a call has no [`Response`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// No server of that name can be reached, or none of those that are trusted. Nothing ran.
    #[error("nobody serves this")]
    NoServer,
    /// The node had no link in all the time allowed. Nothing ran.
    #[error("timed out without a link to the network")]
    NoLink,
    /// The time allowed has passed. The request may have run, or still be running.
    #[error("timed out without a reply; the request may still run")]
    Timeout,
    /// The server does not take requests from this key. Nothing ran.
    #[error("the server does not allow the key {0}")]
    NotAllowed(PublicKey),
    /// The server is at a limit, or is stopping. Nothing ran.
    #[error("the server is busy, and did not run the request; try again")]
    Busy,
    /// The server took the request, and gave this reason for failing.
    #[error("the server failed: {0}")]
    Failed(String),
    /// The server went away before its reply had arrived. The request may have run.
    #[error("the server went away before it had replied; the request may have run")]
    Lost,
}

impl Default for CallOptions {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(10), from: None }
    }
}

impl CallOptions {
    /// Sets how long the whole call may take.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Asks only servers that sign with one of `keys`, and takes no other's reply. With no
    /// key, no server will do.
    pub fn from(mut self, keys: impl IntoIterator<Item = PublicKey>) -> Self {
        self.from.get_or_insert_default().extend(keys);
        self
    }
}
