//! An NDN forwarder with latest-version Interests.

mod config;
mod face;
mod forwarder;
mod output;
mod report;
mod route;
pub mod socket;
mod time;

pub use config::{Config, Limits};
pub use face::{FaceId, FaceSpec, TooManyFaces, Transport};
pub use forwarder::{Forwarder, MAX_MESSAGE, Pace};
pub use output::Output;
pub use report::{
    CachedInfo, Capture, Counters, Direction, Explanation, FaceInfo, FeedInfo, PendingInfo,
    RouteInfo, Status, Tapped, Traffic,
};
pub use route::{NextHop, Origin, Strategy};
pub use time::Instant;
