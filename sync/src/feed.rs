//! Feeds: the versions that one writer signs. The forwarder delivers them.

use bytes::Bytes;
use namecast_names::{Brief, Data, FeedName, Keypair, PublicKey, Verified, Verifier};

use crate::error::Error;

/// The most bytes in one version of a feed.
pub const MAX_VALUE: usize = 8000;

/// One verified version of a feed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Update {
    /// The feed.
    pub feed: FeedName,
    /// Which version it is. Versions count from 1; a follower may miss some, but never goes back.
    pub version: u64,
    /// What the writer published.
    pub value: Bytes,
    /// The signed packet, which proves to anyone what the writer said: see [`Update::verify`].
    pub packet: Bytes,
}

impl Update {
    /// The update in `packet`, if it is a version of a feed and its writer signed it.
    pub fn verify(packet: Bytes, verifier: &Verifier) -> Option<Self> {
        let data = Data::decode(packet).ok()?;
        let (feed, version) = FeedName::parse_version(data.name())?;
        Some(Self::new(feed, version, &verifier.verify(data).ok()?))
    }

    /// Who wrote it.
    pub fn author(&self) -> PublicKey {
        self.feed.author()
    }

    pub(crate) fn new(feed: FeedName, version: u64, data: &Verified) -> Self {
        Self { feed, version, value: data.content(), packet: data.wire().clone() }
    }
}

pub(crate) fn check_len(value: &[u8]) -> Result<(), Error> {
    if value.len() > MAX_VALUE { Err(Error::ValueTooLarge { len: value.len() }) } else { Ok(()) }
}

/// Signs `value` as one version of `feed`, whose author `key` is.
pub(crate) fn sign(
    key: &Keypair,
    feed: &FeedName,
    version: u64,
    value: &[u8],
) -> Result<Verified, Error> {
    let name = feed.version(version);
    Ok(Verified::sign(Data::builder(&name).freshness(Brief::FRESHNESS).content(value), key)?)
}
