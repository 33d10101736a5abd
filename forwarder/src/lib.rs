//! An NDN forwarder with latest-version Interests.
//!
//! The default feature `socket` adds faces on real sockets. Without it the crate does no IO and
//! reads no clock, so it also builds for a browser.

#![warn(clippy::disallowed_methods)]

mod backoff;
mod config;
mod face;
mod feed;
mod forwarder;
mod hash;
mod inspect;
mod link;
mod management;
mod output;
mod pipeline;
mod plane;
mod rate_limit;
mod report;
mod route;
#[cfg(feature = "socket")]
#[cfg_attr(target_family = "wasm", path = "socket/browser/mod.rs")]
pub mod socket;
mod table;
mod time;
mod timers;

pub use backoff::Backoff;
pub use config::{Config, Limits};
pub use face::{FaceId, FaceRole, FaceSpec, TooManyFaces, Transport, UplinkState};
pub use feed::Pace;
pub use forwarder::{Forwarder, MAX_MESSAGE};
pub use output::Output;
pub use rate_limit::RateLimit;
pub use report::{
    CachedInfo, Capture, Counters, Direction, Explanation, FaceInfo, FeedInfo, PendingInfo,
    RouteInfo, Status, Tapped, Traffic, Usage,
};
pub use route::{NextHop, Origin, Strategy};
pub use time::Instant;
pub use timers::Timers;
