//! Serverless pub/sub and sync over named data.
//!
//! Start with a [`Node`]. It embeds a forwarder, so nothing else has to run, and it gives:
//!
//! - a [`Topic`], for each member's latest value, or a single [`Feed`];
//! - a [`Service`], for requests and replies;
//! - a [`Collection`], for entries that must not be lost;
//! - objects of any size, through [`Node::put_object`].
//!
//! An [`App`] is the other way in: a state machine that runs unchanged on a node and in the
//! [simulator](sim).
//!
//! [`Node`] and its handles need the default feature `node`, which brings tokio, sockets, mDNS and
//! the disk, or on `wasm32-unknown-unknown` the browser's timers and WebSockets. The rest has no IO.
//! The feature `json` adds typed values through serde, and `folder` trees of files.
//!
//! ```
#![doc = include_str!("../examples/hello.rs")]
//! ```

#![warn(clippy::disallowed_methods)]
// The core offers a driver more than the simulator needs.
#![cfg_attr(not(feature = "node"), allow(dead_code, unused_imports))]

#[cfg(feature = "node")]
mod api;
mod cipher;
pub mod collection;
mod core;
mod direct;
#[cfg(feature = "node")]
mod driver;
mod error;
mod feed;
#[cfg(all(feature = "folder", unix))]
pub mod folder;
#[cfg(all(feature = "node", not(target_family = "wasm")))]
mod home;
#[cfg(feature = "node")]
mod key;
mod object;
pub mod payload;
mod routing;
pub mod sim;
mod storage;
mod topic;
mod trie;

pub use bytes::Bytes;
#[cfg(all(feature = "node", not(target_family = "wasm")))]
pub use namecast_forwarder::socket::WebError;
#[cfg(feature = "node")]
pub use namecast_forwarder::socket::{Address, AddressError, LinkError, PeerState, Traffic};
pub use namecast_forwarder::{Backoff, Instant, Pace, Transport};
pub use namecast_names::{
    Component, Data, FeedName, Interest, Keypair, NackReason, Name, PublicKey, Signature, Verifier,
};

#[cfg(all(feature = "node", not(target_family = "wasm")))]
pub use self::api::BackupError;
#[cfg(feature = "node")]
pub use self::api::{
    AppHandle, Changes, Collection, Feed, HeldObject, Inspection, Listed, Node, NodeBuilder, Peer,
    Receipt, Request, Scan, Server, Service, Subscription, Tap, Topic, TopicInfo, TopicReceiver,
    TopicSender, ValueReader, Watch, WatchEvent, WatchOptions,
};
pub use self::cipher::SealingKey;
pub use self::collection::{Cursor, Definition, Invite, Paths, Permission, SliceHash};
pub use self::core::service::{CallError, CallOptions, Response};
pub use self::core::{
    App, CollectionInfo, Context, Event, Failure, KeyConflict, OperationId, Outcome, Overview,
    RefusedLink, Settings, TopicId,
};
pub use self::direct::{DirectStatus, PunchError};
#[cfg(all(feature = "node", not(target_family = "wasm")))]
pub use self::driver::lan::{LanBrowser, Offer, lan_addresses};
pub use self::error::Error;
pub use self::feed::{MAX_LARGE_VALUE, MAX_VALUE, Update};
#[cfg(all(feature = "node", not(target_family = "wasm")))]
pub use self::home::{Home, HomeError};
#[cfg(feature = "node")]
pub use self::key::generate_key;
pub use self::object::{DownloadError, NotAnObject, ObjectRef};
pub use self::routing::{Access, Refusal, Role};
pub use self::storage::StoreError;
pub use self::topic::{Pattern, PatternError, TopicEvent};
