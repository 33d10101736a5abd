//! An NDN forwarder with latest-version Interests.

mod time;

pub use time::Instant;
