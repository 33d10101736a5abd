//! Data packets.

use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;
use sha2::{Digest, Sha256};

use crate::component::Component;
use crate::error::{DecodeError, TooLarge};
use crate::key::{Keypair, Signature};
use crate::name::Name;
use crate::tlv::{Element, Reader, Writer, kind};

const DIGEST_SHA256: u64 = 0;
pub(crate) const ED25519: u64 = 5;

/// Ed25519 needs a KeyLocator. This one says that the key is in the packet's own name.
const SELF_CERTIFYING: &[u8] = b"\x20\x04self";

/// A well-formed Data packet, not yet verified. Cloning one shares its bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    wire: Bytes,
    name: Name,
    freshness_ms: u32,
    content: Span,
    final_block: Span,
    signed: Span,
    /// Empty unless the signature is Ed25519.
    ed25519: Span,
}

/// A part of the packet. Caches hold many packets, so the offsets are small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Span(u16, u16);

impl Span {
    /// `part` lies inside `wire`, which is at most `MAX_PACKET` long.
    fn of(part: &[u8], wire: &[u8]) -> Self {
        let start = part.as_ptr().addr() - wire.as_ptr().addr();
        Self(start as u16, (start + part.len()) as u16)
    }

    fn range(self) -> Range<usize> {
        self.0.into()..self.1.into()
    }
}

impl Data {
    /// Starts a packet that is stale at once and holds nothing.
    pub fn builder(name: &Name) -> DataBuilder<'_> {
        DataBuilder {
            name,
            content: &[],
            content_type: 0,
            freshness: Duration::ZERO,
            final_segment: None,
        }
    }

    /// Parses one whole Data element.
    pub fn decode(wire: Bytes) -> Result<Self, DecodeError> {
        use kind::{CONTENT, META_INFO, NAME, SIGNATURE_INFO, SIGNATURE_VALUE};

        TooLarge::check(wire.len())?;
        let packet = Element::whole(&wire, kind::DATA)?;
        let name = Element::whole(Element::first(packet.value)?.wire, NAME)?;
        let (mut content, mut meta, mut info, mut signature) = (Span::default(), None, None, None);
        for field in packet.fields(&[NAME, META_INFO, CONTENT, SIGNATURE_INFO, SIGNATURE_VALUE]) {
            let field = field?;
            match field.kind {
                META_INFO => meta = Some(field),
                CONTENT => content = Span::of(field.value, &wire),
                SIGNATURE_INFO => info = Some(field),
                SIGNATURE_VALUE => signature = Some(Span::of(field.value, &wire)),
                _ => {}
            }
        }
        let info = info.ok_or(DecodeError::Missing(SIGNATURE_INFO))?;
        let signature = signature.ok_or(DecodeError::Missing(SIGNATURE_VALUE))?;
        let scheme = Element::whole(Element::first(info.value)?.wire, kind::SIGNATURE_TYPE)?;
        let (freshness_ms, final_block) = match meta {
            Some(meta) => read_meta_info(meta, &wire)?,
            None => (0, Span::default()),
        };
        Ok(Self {
            name: Name::from_bytes(wire.slice_ref(name.value))?,
            freshness_ms,
            content,
            final_block,
            signed: Span(Span::of(name.wire, &wire).0, Span::of(info.wire, &wire).1),
            ed25519: if scheme.number()? == ED25519 { signature } else { Span::default() },
            wire,
        })
    }

    /// The whole packet.
    pub fn wire(&self) -> &Bytes {
        &self.wire
    }

    /// Its name.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Its content.
    pub fn content(&self) -> Bytes {
        self.wire.slice(self.content.range())
    }

    /// What kind of content it has, by NDN's numbers. Plain bytes are 0.
    pub fn content_type(&self) -> u64 {
        let find = |fields, kind| Reader::new(fields).flatten().find(|field| field.kind == kind);
        let meta = find(&self.wire[self.signed.range()], kind::META_INFO);
        let field = meta.and_then(|meta| find(meta.value, kind::CONTENT_TYPE));
        field.and_then(|field| field.number().ok()).unwrap_or(0)
    }

    /// How long after its arrival it still satisfies MustBeFresh; at most 49 days.
    pub fn freshness(&self) -> Duration {
        Duration::from_millis(self.freshness_ms.into())
    }

    /// The last segment of the object that it is part of, if it says.
    pub fn final_segment(&self) -> Option<u64> {
        let element = Element::first(&self.wire[self.final_block.range()]).ok()?;
        Component::from_element(element).ok()?.as_number(Component::SEGMENT)
    }

    /// Its implicit digest.
    pub fn digest(&self) -> [u8; 32] {
        Sha256::digest(&self.wire).into()
    }

    /// The signed bytes and their signature, if it is an Ed25519 one.
    pub(crate) fn ed25519(&self) -> Option<(&[u8], Signature)> {
        let signature = Signature::from_slice(&self.wire[self.ed25519.range()])?;
        Some((&self.wire[self.signed.range()], signature))
    }
}

fn read_meta_info(meta: Element, wire: &[u8]) -> Result<(u32, Span), DecodeError> {
    let (mut freshness_ms, mut final_block) = (0, Span::default());
    for field in meta.fields(&[kind::CONTENT_TYPE, kind::FRESHNESS_PERIOD, kind::FINAL_BLOCK_ID]) {
        match field {
            Ok(field) if field.kind == kind::FRESHNESS_PERIOD => {
                freshness_ms = field.number()?.try_into().unwrap_or(u32::MAX);
            }
            Ok(field) if field.kind == kind::FINAL_BLOCK_ID => {
                final_block = Span::of(field.value, wire);
            }
            // Applications may add fields of their own here, with odd types too.
            Ok(_) | Err(DecodeError::Unexpected(128..=252)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok((freshness_ms, final_block))
}

/// Data that has yet to be signed.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct DataBuilder<'a> {
    name: &'a Name,
    content: &'a [u8],
    content_type: u64,
    freshness: Duration,
    final_segment: Option<u64>,
}

impl<'a> DataBuilder<'a> {
    /// Sets the content.
    pub fn content(self, content: &'a [u8]) -> Self {
        Self { content, ..self }
    }

    /// Says what kind of content it has.
    pub fn content_type(self, content_type: u64) -> Self {
        Self { content_type, ..self }
    }

    /// Sets how long caches may treat it as fresh.
    pub fn freshness(self, freshness: Duration) -> Self {
        Self { freshness, ..self }
    }

    /// Says which segment ends the object.
    pub fn final_segment(self, segment: u64) -> Self {
        Self { final_segment: Some(segment), ..self }
    }

    /// Signs it with Ed25519.
    pub fn sign(self, key: &Keypair) -> Result<Data, TooLarge> {
        self.signed_with(|signed| key.sign_raw(signed))
    }

    pub(crate) fn signed_with(
        self,
        sign: impl FnOnce(&[u8]) -> Signature,
    ) -> Result<Data, TooLarge> {
        self.finish(|packet| {
            packet.nested(kind::SIGNATURE_INFO, |info| {
                info.number(kind::SIGNATURE_TYPE, ED25519).nested(kind::KEY_LOCATOR, |locator| {
                    locator.element(kind::NAME, SELF_CERTIFYING);
                });
            });
            let signature = sign(packet.as_bytes());
            packet.element(kind::SIGNATURE_VALUE, signature.as_bytes());
        })
    }

    /// Seals it with a SHA-256 digest, which proves nothing about who made it. This is for
    /// content that verifies itself.
    pub fn seal(self) -> Result<Data, TooLarge> {
        self.finish(|packet| {
            packet.nested(kind::SIGNATURE_INFO, |info| {
                info.number(kind::SIGNATURE_TYPE, DIGEST_SHA256);
            });
            let digest = Sha256::digest(packet.as_bytes());
            packet.element(kind::SIGNATURE_VALUE, &digest);
        })
    }

    fn finish(self, sign: impl FnOnce(&mut Writer)) -> Result<Data, TooLarge> {
        let room = self.name.as_bytes().len() + self.content.len() + 112;
        let mut writer = Writer::with_capacity(room);
        writer.nested(kind::DATA, |packet| {
            packet.element(kind::NAME, self.name.as_bytes());
            if self.content_type != 0 || !self.freshness.is_zero() || self.final_segment.is_some() {
                packet.nested(kind::META_INFO, |meta| self.write_meta_info(meta));
            }
            packet.element(kind::CONTENT, self.content);
            sign(packet);
        });
        TooLarge::check(writer.as_bytes().len())?;
        Ok(Data::decode(writer.finish()).expect("the packet was just encoded"))
    }

    fn write_meta_info(&self, meta: &mut Writer) {
        if self.content_type != 0 {
            meta.number(kind::CONTENT_TYPE, self.content_type);
        }
        if !self.freshness.is_zero() {
            meta.millis(kind::FRESHNESS_PERIOD, self.freshness);
        }
        if let Some(segment) = self.final_segment {
            meta.element(kind::FINAL_BLOCK_ID, Name::EMPTY.segment(segment).as_bytes());
        }
    }
}
