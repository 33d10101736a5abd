//! Feeds: the versions that one writer signs. The forwarder delivers them.

use bytes::Bytes;
use namecast_names::{Brief, Data, FeedName, Keypair, Name, PublicKey, Verified, Verifier};

use crate::error::Error;
use crate::object::ObjectRef;

/// The most bytes in one version of a feed.
pub const MAX_VALUE: usize = 8000;

/// The most bytes in a topic's value, a request or a reply: 32 MiB.
pub const MAX_LARGE_VALUE: usize = 32 << 20;

/// NDN's content type for a manifest, which here is the name of the object that holds the value.
const MANIFEST: u64 = 4;

/// One verified version of a feed.
#[derive(Clone, Debug, Eq)]
#[non_exhaustive]
pub struct Update {
    /// The feed.
    pub feed: FeedName,
    /// Which version it is. Versions count from 1; a follower may miss some, but never goes back.
    pub version: u64,
    /// What the writer published.
    pub value: Bytes,
    /// The signed packet, which proves to anyone what the writer said: see [`Update::verify`].
    ///
    /// That of a value over 8,000 bytes holds only the value's hash. A retained one has none.
    pub packet: Bytes,
    /// The topic that it came from. It is empty if the feed was followed by itself.
    pub topic: String,
    /// How many versions a topic or a subscription passed over since the last that it gave.
    pub skipped: u64,
    /// Whether it comes from a node that keeps the topic's last value, and not from a member.
    pub retained: bool,
    is_manifest: bool,
}

/// What a version holds.
#[derive(Clone, Copy)]
pub(crate) enum Content<'a> {
    Value(&'a [u8]),
    /// The name of the object that holds the value.
    Manifest(&'a Name),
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
        let (packet, is_manifest) = (data.wire().clone(), data.content_type() == MANIFEST);
        Self { packet, is_manifest, ..Self::unsigned(feed, version, data.content()) }
    }

    pub(crate) fn unsigned(feed: FeedName, version: u64, value: Bytes) -> Self {
        let (packet, topic, skipped, retained, is_manifest) = Default::default();
        Self { feed, version, value, packet, topic, skipped, retained, is_manifest }
    }

    /// The object that holds the value, if this only names it.
    pub(crate) fn object(&self) -> Option<ObjectRef> {
        let name = self.is_manifest.then(|| str::from_utf8(&self.value).ok()?.parse().ok());
        ObjectRef::from_name(&name??).ok()
    }

    /// Notes the versions between `last` and this one.
    pub(crate) fn follows(&mut self, last: Option<u64>) {
        self.skipped = last.map_or(0, |last| self.version.saturating_sub(last).saturating_sub(1));
    }
}

/// How an update reached its reader does not count.
impl PartialEq for Update {
    fn eq(&self, other: &Self) -> bool {
        (&self.feed, self.version, &self.value, &self.packet)
            == (&other.feed, other.version, &other.value, &other.packet)
    }
}

pub(crate) fn check_len(value: &[u8]) -> Result<(), Error> {
    if value.len() > MAX_VALUE { Err(Error::ValueTooLarge { len: value.len() }) } else { Ok(()) }
}

pub(crate) fn check_large_len(value: &[u8]) -> Result<(), Error> {
    let len = value.len();
    if len > MAX_LARGE_VALUE { Err(Error::ValueTooLarge { len }) } else { Ok(()) }
}

/// Signs `content` as one version of `feed`, whose author `key` is.
pub(crate) fn sign(
    key: &Keypair,
    feed: &FeedName,
    version: u64,
    content: Content<'_>,
) -> Result<Verified, Error> {
    let name = feed.version(version);
    let data = Data::builder(&name).freshness(Brief::FRESHNESS);
    Ok(match content {
        Content::Value(value) => Verified::sign(data.content(value), key),
        Content::Manifest(object) => {
            Verified::sign(data.content_type(MANIFEST).content(object.to_string().as_bytes()), key)
        }
    }?)
}
