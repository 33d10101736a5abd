//! Why a call failed.

use namecast_forwarder::TooManyFaces;
#[cfg(feature = "node")]
use namecast_forwarder::socket::{Address, AddressError};
use namecast_names::{DecodeError, FeedName, NackReason, Name, TooLarge};

use crate::collection::{CollectionError, MAX_NAME, SliceHash};
use crate::core::service::CallError;
use crate::feed::MAX_LARGE_VALUE;
#[cfg(all(feature = "node", not(target_family = "wasm")))]
use crate::home::HomeError;
use crate::object::DownloadError;
use crate::payload::NeedsNewer;
use crate::storage::StoreError;
use crate::topic::MAX_RETAINED_NAME;

/// Why a call to the library failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A feed's value is over [`MAX_VALUE`](crate::MAX_VALUE), or a topic's value, a request or a
    /// reply over [`MAX_LARGE_VALUE`](crate::MAX_LARGE_VALUE).
    #[error("a value of {len} bytes is over {}; publish it as an object", value_limit(*len))]
    ValueTooLarge {
        /// The value's size in bytes.
        len: usize,
    },
    /// A name and its content do not fit one packet.
    #[error(transparent)]
    PacketTooLarge(#[from] TooLarge),
    /// An Interest cannot be made for a name.
    #[error("no Interest can ask for this name: {0}")]
    BadInterest(#[from] DecodeError),
    /// A feed is not one that this application created and still has open.
    #[error("{0} is not a feed that this application has open")]
    NotOpen(FeedName),
    /// The application has not joined a collection or topic.
    #[error(
        "this application has not joined {0}, or has left it; join it first, and to commit or \
         forget, do so with `join_stored` and wait for its outcome"
    )]
    NotJoined(SliceHash),
    /// The application only listens to a topic.
    #[error("a listener has no value to set; join the topic as a member")]
    NotAMember,
    /// A prefix belongs to another key, or to the node itself.
    #[error("{0} cannot be served here; serve a prefix under your own key, or outside the root")]
    NotYours(Name),
    /// A collection refused a write.
    #[error(transparent)]
    Collection(#[from] CollectionError),
    /// The node runs as many applications and connections as it may.
    #[error(transparent)]
    Busy(#[from] TooManyFaces),
    /// An Interest came back.
    #[error("no Data for {name}: {reason}")]
    Nack {
        /// The name that it asked for.
        name: Name,
        /// Why it came back.
        reason: NackReason,
    },
    /// An Interest got no answer in its lifetime.
    #[error("no Data for {0}: nothing answered in time")]
    Timeout(Name),
    /// Text given as an address is not one.
    #[cfg(feature = "node")]
    #[error("{text:?} is not an address: {cause}")]
    Address {
        /// The text.
        text: String,
        /// What is wrong with it.
        cause: AddressError,
    },
    /// An invite's only addresses have schemes from a later version, and the node has no peer.
    #[error("cannot dial {0:?}: {NeedsNewer}")]
    UnknownScheme(String),
    /// A name cannot be the root.
    #[error("{0} cannot be the root; choose a short name such as /lab, with no key in it")]
    Root(Name),
    /// The system would not let the node listen.
    #[cfg(feature = "node")]
    #[error("cannot listen on {address}: {cause}{}", listen_advice(cause))]
    Listen {
        /// Where it tried.
        address: Address,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The node cannot serve browsers as it was asked to.
    #[cfg(all(feature = "node", not(target_family = "wasm")))]
    #[error(transparent)]
    Web(#[from] namecast_forwarder::socket::WebError),
    /// The node cannot announce itself, or look for others, on the local network.
    #[error("cannot use the local network: {0}")]
    Lan(String),
    /// A home or one of its keys cannot be used.
    #[cfg(all(feature = "node", not(target_family = "wasm")))]
    #[error(transparent)]
    Home(#[from] HomeError),
    /// The store, or an object's file, cannot be opened or written.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// An object could not be fetched.
    #[error(transparent)]
    Download(#[from] DownloadError),
    /// The reader of a new object's bytes failed.
    #[error("cannot read the object's bytes: {0}")]
    Input(std::io::Error),
    /// A pattern was given to a private collection.
    #[error("the names of private topics are hidden, so no pattern matches them; name one topic")]
    PrivatePattern,
    /// No node stored the value given for this topic.
    #[error(
        "no relay has stored the value of {0:?}; start one with --keep and a prefix of the topic"
    )]
    NotRetained(String),
    /// A topic's name leaves no room for that of the collection with its retained value.
    #[error("a topic with a retained value has a name of 1 to {MAX_RETAINED_NAME} bytes, not {0}")]
    RetainedName(usize),
    /// Text is not the name of a service.
    #[error(
        "a service has a plain name of 1 to {MAX_NAME} bytes without a leading /, such as pump/control"
    )]
    ServiceName,
    /// A call got no reply.
    #[error(transparent)]
    Call(#[from] CallError),
    /// A typed value cannot be written as JSON, or a value is not the JSON of its type.
    #[cfg(feature = "json")]
    #[error("the value does not fit its type as JSON: {0}")]
    Json(#[from] serde_json::Error),
    /// The node has been shut down.
    #[error("the node has been shut down")]
    Stopped,
}

fn value_limit(len: usize) -> &'static str {
    if len > MAX_LARGE_VALUE { "the limit of 32 MiB" } else { "a feed's limit of 8,000" }
}

/// An address that can never be listened on comes with advice of its own.
#[cfg(feature = "node")]
fn listen_advice(cause: &std::io::Error) -> &'static str {
    match cause.kind() {
        std::io::ErrorKind::Unsupported => "",
        _ => "; choose another address or port",
    }
}
