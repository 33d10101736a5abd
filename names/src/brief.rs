//! A version of a feed, without the parts that whoever asked for it already knows.

use std::time::Duration;

use bytes::Bytes;

use crate::component::Component;
use crate::data::Data;
use crate::error::DecodeError;
use crate::feed::{FeedName, FeedTag};
use crate::key::Signature;
use crate::tlv::{Element, Writer, kind};

/// How a version crosses a native link: about half of a small packet is its name and headers.
///
/// The receiver puts the signed packet together again, byte for byte, and checks it as ever.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Brief {
    /// Stands for the feed's name.
    pub tag: FeedTag,
    /// Which version it is.
    pub version: u64,
    signature: Signature,
    content: Bytes,
}

impl Brief {
    /// The freshness of the versions that have a brief form. For that long, a cache may answer
    /// with one after its last follower has left.
    pub const FRESHNESS: Duration = Duration::from_millis(250);

    /// The brief form of `data`, if it is a version with just the usual headers.
    pub fn of(data: &Data) -> Option<Self> {
        let (feed, version) = FeedName::parse_version(data.name())?;
        let (_, signature) = data.ed25519()?;
        let brief = Self { tag: feed.tag(), version, signature, content: data.content() };
        (brief.expand(&feed)?.wire() == data.wire()).then_some(brief)
    }

    /// The whole packet, given the feed that the tag stands for, unless that is too large.
    pub fn expand(&self, feed: &FeedName) -> Option<Data> {
        let name = feed.version(self.version);
        let builder = Data::builder(&name).freshness(Self::FRESHNESS).content(&self.content);
        builder.signed_with(|_| self.signature).ok()
    }

    /// Parses one whole element.
    pub fn decode(wire: &Bytes) -> Result<Self, DecodeError> {
        let value = Element::whole(wire, kind::BRIEF)?.value;
        let (&tag, rest) = value.split_first_chunk().ok_or(DecodeError::Truncated)?;
        let (signature, rest) = rest.split_first_chunk::<64>().ok_or(DecodeError::Truncated)?;
        let version = Element::whole(Element::first(rest)?.wire, Component::VERSION.into())?;
        Ok(Self {
            tag: FeedTag(tag),
            version: version.number()?,
            signature: Signature::from_slice(signature).expect("it has 64 bytes"),
            content: wire.slice_ref(&rest[version.wire.len()..]),
        })
    }

    /// The element.
    pub fn encode(&self) -> Bytes {
        let mut writer = Writer::with_capacity(self.content.len() + 88);
        writer.nested(kind::BRIEF, |brief| {
            brief.raw(&self.tag.0).raw(self.signature.as_bytes());
            brief.number(Component::VERSION.into(), self.version).raw(&self.content);
        });
        writer.finish()
    }
}
