//! The async handles that programs hold: a [`Node`], and all that comes from it.

#![expect(clippy::disallowed_methods, reason = "the handles wait in real time")]

mod app;
mod backend;
mod builder;
mod collection;
mod consumer;
mod download;
mod feed;
mod inbox;
mod inspect;
#[cfg(feature = "json")]
mod json;
#[cfg(not(target_family = "wasm"))]
mod listening;
mod lookup;
mod node;
mod object;
mod observer;
#[cfg(not(target_family = "wasm"))]
mod operate;
mod peers;
#[cfg(not(target_family = "wasm"))]
mod save;
mod scan;
mod serve;
mod service;
mod store;
mod tap;
mod topic;
mod watch;
mod watchers;
#[cfg(not(target_family = "wasm"))]
mod web;

pub use app::AppHandle;
pub use builder::NodeBuilder;
pub use collection::{Collection, Receipt};
pub use feed::{Feed, Subscription};
pub use inspect::Inspection;
pub use node::Node;
pub use object::{HeldObject, ValueReader};
#[cfg(not(target_family = "wasm"))]
pub use operate::BackupError;
pub use peers::Peer;
pub use scan::{Listed, Scan};
pub use serve::Server;
pub use service::{Request, Service};
pub use tap::Tap;
pub use topic::{Topic, TopicInfo, TopicReceiver, TopicSender};
pub use watch::{Changes, Watch, WatchEvent, WatchOptions};
