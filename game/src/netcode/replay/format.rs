//! The bytes of a recording: a preamble, and then frames that the recorder has signed. The first
//! frame holds the [`Header`], and each of the others a [`Block`].

use namecast::{Bytes, Instant, Keypair, PublicKey, Signature, Verifier, payload};
use serde::{Deserialize, Serialize};

use crate::netcode::tap::Overview;
use crate::netcode::wire::{Item, PlayerId, Profile};
use crate::rules::Region;

/// As in PNG, the first byte and the line end show a transfer that took the file for text.
pub(crate) const MAGIC: &[u8] = b"\x89PETRI\r\n";
/// The magic, and the version of the format.
pub(crate) const PREAMBLE: &[u8] = b"\x89PETRI\r\n\x01";
/// The most blocks in a recording, which bounds the memory that its index takes.
pub(super) const MAX_BLOCKS: usize = 1 << 20;

/// A frame's marker, its body's length, and that length with every bit flipped.
pub(super) const HEAD: usize = 8;
const MARKER: [u8; 4] = *b"\xffBLK";
const SIGNATURE: usize = 64;
const ROLE: &str = "petri replay";

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Header {
    pub recorder: PublicKey,
    /// Microseconds on the recorder's clock, as are all times.
    pub start: u64,
    /// The world's definition.
    pub world: Bytes,
    /// What opens the packets of a sealed world.
    pub secret: Option<[u8; 32]>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Block {
    /// How many came before it.
    pub number: u64,
    pub start: u64,
    pub is_last: bool,
    /// Each with its time after `start`.
    pub entries: Vec<(u32, Entry)>,
}

/// One thing that the recorder saw. All but a packet is the recorder's own word.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Entry {
    /// A snapshot or a region's state, as its writer signed it.
    Packet(Bytes),
    Profile(PlayerId, Profile),
    Unfollowed(PlayerId),
    /// The recorder ran over this. Its snapshots may say so only later.
    Claimed(Item),
    Spectating(Option<PlayerId>),
    Overview(Overview),
    /// The state of a region that has no keeper.
    Unkept(Region, Bytes),
    /// So many entries were lost, because the disk was too slow.
    Dropped(u64),
}

/// A frame whose signature has yet to be checked.
pub(super) struct Frame<'a> {
    pub body: &'a [u8],
    signature: Signature,
}

/// What a signature covers beside its own frame, so that it is good in no other recording.
#[derive(Clone, Copy)]
pub(super) struct Scope(blake3::Hash);

impl Block {
    fn time_of(&self, offset: u32) -> Instant {
        Instant::from_micros(self.start.saturating_add(offset.into()))
    }

    /// The time of its last entry.
    pub(super) fn end(&self) -> Instant {
        self.time_of(self.entries.last().map_or(0, |entry| entry.0))
    }

    pub(super) fn timed_entries(&self) -> impl Iterator<Item = (Instant, &Entry)> {
        self.entries.iter().map(|(offset, entry)| (self.time_of(*offset), entry))
    }
}

impl Scope {
    pub(super) fn of_header() -> Self {
        Self(blake3::hash(PREAMBLE))
    }

    /// That of the blocks after the header whose body is `header`.
    pub(super) fn of_blocks(header: &[u8]) -> Self {
        Self(blake3::hash(&[PREAMBLE, header].concat()))
    }

    fn message(self, body: &[u8]) -> [u8; 32] {
        blake3::keyed_hash(self.0.as_bytes(), body).into()
    }
}

impl<'a> Frame<'a> {
    /// Appends a frame of `body`, which is under 64 KiB, to `out`.
    pub(super) fn write(out: &mut Vec<u8>, key: &Keypair, scope: Scope, body: &[u8]) {
        let length = u16::try_from(body.len()).expect("a block is closed long before this");
        out.extend(head(length).iter().chain(body));
        out.extend(key.sign(ROLE, &scope.message(body)).as_bytes());
    }

    /// The size of the whole frame that starts with `bytes`, if those are a sound head.
    pub(super) fn size(bytes: &[u8]) -> Option<usize> {
        let length = u16::from_le_bytes(*bytes.get(MARKER.len()..)?.first_chunk()?);
        bytes.starts_with(&head(length)).then_some(HEAD + usize::from(length) + SIGNATURE)
    }

    /// Whether `bytes` could be what a cut has left of a head.
    pub(super) fn starts_head(bytes: &[u8]) -> bool {
        let byte = |index: usize| bytes.get(MARKER.len() + index).copied().unwrap_or_default();
        head(u16::from_le_bytes([byte(0), byte(1)])).starts_with(bytes)
    }

    /// The frame that takes up all of `bytes`.
    pub(super) fn parse(bytes: &'a [u8]) -> Option<Self> {
        let rest = Self::size(bytes).filter(|&size| size == bytes.len()).map(|_| &bytes[HEAD..])?;
        let (body, signature) = rest.split_at(rest.len() - SIGNATURE);
        Some(Self { body, signature: Signature::from_slice(signature)? })
    }

    pub(super) fn is_signed(&self, verifier: &Verifier, key: &PublicKey, scope: Scope) -> bool {
        verifier.check(key, ROLE, &scope.message(self.body), &self.signature).is_ok()
    }
}

/// Checks the blocks of one recording.
pub(super) struct BlockReader {
    pub recorder: PublicKey,
    pub scope: Scope,
    pub verifier: Verifier,
}

impl BlockReader {
    /// The block in `frame`, if the recorder signed it for this recording.
    pub(super) fn read(&self, frame: &[u8]) -> Option<Block> {
        let frame = Frame::parse(frame)?;
        let is_signed = frame.is_signed(&self.verifier, &self.recorder, self.scope);
        is_signed.then(|| payload::decode(frame.body).ok())?
    }
}

fn head(length: u16) -> [u8; HEAD] {
    let ([a, b, c, d], [low, high]) = (MARKER, length.to_le_bytes());
    [a, b, c, d, low, high, !low, !high]
}
