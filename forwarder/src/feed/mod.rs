//! Feeds, hop by hop: each forwarder follows a feed once, for all who follow it there.

mod feeds;
mod handover;
mod state;
mod subscriber;
mod upstream;
mod wrapper;

pub(crate) use feeds::{Feeds, feed_of};
pub use subscriber::Pace;
