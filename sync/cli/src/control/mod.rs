//! The control protocol, by which commands talk to the daemon of their home.
//!
//! A connection carries one [`ControlRequest`] as a line of JSON, then any number of [`Reply::Row`]
//! lines, then [`Reply::Done`] or [`Reply::Failed`]. It reaches the daemon's keys and store, so it
//! has a socket of its own that only the home's owner can open, apart from the NDN face.
//!
//! A [`ControlRequest::Hello`] may come first. Records travel either way as rows, each followed
//! by its bytes, and end with [`Reply::Done`].
//!
//! A daemon outlives an upgrade, so a released message never changes its meaning. What is new gets
//! a new request, which an older daemon refuses.

mod client;
mod folder;
mod message;
mod operation;
mod server;
mod socket;

pub(crate) use self::client::{Daemon, Records};
pub(crate) use self::folder::SocketFolder;
pub(crate) use self::message::{ControlRequest, OTHER_VERSION};
pub(crate) use self::operation::{Edit, Notice, Operation, Pair, Query, WatchRequest, Watched};
pub(crate) use self::server::{Caller, Listener};
