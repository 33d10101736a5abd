//! The tokio driver: a core on real sockets, and async handles on it.

#![expect(clippy::disallowed_methods, reason = "a driver reads the clock")]

mod blocking;
mod builder;
mod collection;
mod consumer;
mod driver;
mod engine;
mod feed;
mod handle;
mod inbox;
mod inspect;
mod lan;
mod library;
mod lookup;
mod object;
mod serve;
mod spawned;
mod storage;
mod tap;
mod topic;
mod watch;

pub use builder::NodeBuilder;
pub use collection::{Collection, Receipt};
pub use feed::{Feed, Subscription};
pub use handle::{Node, Peer};
pub use inspect::Inspection;
pub use lan::{LanBrowser, Offer, lan_addresses};
pub use object::{HeldObject, ValueReader};
pub use serve::Server;
pub use spawned::AppHandle;
pub use tap::Tap;
pub use topic::Topic;
pub use watch::Watch;
