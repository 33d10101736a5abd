//! The control protocol, by which commands talk to the daemon of their home.
//!
//! A connection carries one [`Request`] as a line of JSON, then any number of [`Reply::Row`]
//! lines, then [`Reply::Done`] or [`Reply::Failed`]. It reaches the daemon's keys and store, so it
//! has a socket of its own that only the home's owner can open, apart from the NDN face.

mod client;
mod message;
mod server;
mod socket;

pub(crate) use self::client::Daemon;
pub(crate) use self::message::{Edit, Operation, Query, Request};
pub(crate) use self::server::{Caller, Listener};
