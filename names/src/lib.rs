//! NDN v0.3 names, packets, keys and signatures. Nothing here does IO.
//!
//! Parsing checks everything once and yields a value that keeps its wire bytes, so a packet is
//! forwarded without being copied or encoded again.

#![warn(clippy::disallowed_methods)]

mod array;
mod brief;
mod component;
mod data;
mod error;
mod feed;
mod interest;
mod key;
mod link;
mod name;
mod packet;
mod precomputed;
pub mod tlv;
mod uri;
mod verifier;

pub use brief::Brief;
pub use component::Component;
pub use data::{Data, DataBuilder};
pub use error::{DecodeError, TooLarge};
pub use feed::{FeedName, FeedRequest, FeedTag, NotAFeed};
pub use interest::{Interest, InterestBuilder};
pub use key::{KeyError, Keypair, PublicKey, Signature};
pub use link::{Fragmentation, LinkPacket, NackReason};
pub use name::Name;
pub use packet::Packet;
pub use uri::UriError;
pub use verifier::{Verified, Verifier, VerifyError};

/// The most bytes in one Interest or Data, as in NFD.
pub const MAX_PACKET: usize = 8800;
