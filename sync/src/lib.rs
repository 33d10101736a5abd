//! Serverless pub/sub and sync over named data.
//!
//! Start with a [`Node`]. It embeds a forwarder, so nothing else has to run, and it gives:
//!
//! - a [`Topic`], for each member's latest value, or a single [`Feed`];
//! - a [`Collection`], for entries that must not be lost;
//! - objects of any size, through [`Node::put_object`].
//!
//! An [`App`] is the other way in: a state machine that runs unchanged on a node and in the
//! [simulator](sim).
//!
//! ```
#![doc = include_str!("../examples/hello.rs")]
//! ```

#![warn(clippy::disallowed_methods)]

pub mod collection;
mod core;
mod error;
mod feed;
mod home;
mod node;
mod object;
pub mod payload;
mod routing;
pub mod sim;
mod store;
mod timers;
mod topic;
mod trie;

pub use bytes::Bytes;
pub use namecast_forwarder::socket::{Address, AddressError, LinkError, PeerState, Traffic};
pub use namecast_forwarder::{Instant, Pace, Transport};
pub use namecast_names::{
    Component, Data, FeedName, Interest, Keypair, NackReason, Name, PublicKey, Signature, Verifier,
};

pub use self::collection::{Definition, Invite, SliceHash};
pub use self::core::{
    App, CollectionInfo, Context, Event, Failure, KeyConflict, Overview, Settings, TopicId,
};
pub use self::error::Error;
pub use self::feed::{MAX_VALUE, Update};
pub use self::home::{Home, HomeError, generate_key};
pub use self::node::{
    AppHandle, Collection, Feed, HeldObject, Inspection, LanBrowser, Node, NodeBuilder, Offer,
    Peer, Receipt, Server, Subscription, Tap, Topic, ValueReader, Watch, lan_addresses,
};
pub use self::object::{DownloadError, NotAnObject, ObjectRef};
pub use self::routing::{Access, Role};
pub use self::store::StoreError;
pub use self::topic::TopicEvent;
