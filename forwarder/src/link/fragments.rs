//! Splitting a packet that its link cannot carry whole, and joining the pieces again.

use std::time::Duration;

use bytes::Bytes;
use foldhash::fast::FixedState;
use lru::LruCache;
use namecast_names::{Fragmentation, LinkPacket, MAX_PACKET};

use crate::face::FaceId;
use crate::time::Instant;

/// A face that claims a smaller MTU is given this one.
pub(super) const MIN_MTU: usize = 256;

/// The envelope of a piece: its own header, the sequence, index and count, and the fragment's.
const PIECE_OVERHEAD: usize = 4 + 10 + 3 + 3 + 4;

/// The most pieces of one packet: what the largest needs at the smallest MTU.
const MAX_PIECES: u64 = 64;

/// The most packets being joined at once, over all faces. The stalest is given up.
const MAX_PARTIAL: usize = 2048;

/// How long pieces wait for the rest.
const REASSEMBLY_TIMEOUT: Duration = Duration::from_secs(2);

/// The frames, of at most `mtu` bytes, that carry `packet`. The first has its headers.
pub(super) fn split(packet: LinkPacket, mtu: usize, sequence: &mut u64) -> Vec<Bytes> {
    let whole = packet.fragment.clone();
    let mut headers = Some(LinkPacket { fragment: Bytes::new(), ..packet });
    let headers_len = headers.clone().map_or(0, |headers| headers.encode().len());
    let pieces = whole.chunks(mtu - PIECE_OVERHEAD - headers_len);
    let count = pieces.len() as u64;
    let frames = (0..).zip(pieces).map(|(index, piece)| {
        *sequence = sequence.wrapping_add(1);
        let fragmentation = Some(Fragmentation { sequence: *sequence, index, count });
        let fragment = whole.slice_ref(piece);
        LinkPacket { fragmentation, fragment, ..headers.take().unwrap_or_default() }.encode()
    });
    frames.collect()
}

/// A link packet that arrived, with the header that [`LinkPacket`] does not hold.
#[derive(Debug, Default)]
pub(super) struct Received {
    pub(super) packet: LinkPacket,
    pub(super) no_cache: bool,
}

/// Packets of which some pieces have come, by face and by the sequence of their first piece.
#[derive(Debug)]
pub(super) struct Reassembly {
    partial: LruCache<(FaceId, u64), Partial, FixedState>,
}

#[derive(Debug)]
struct Partial {
    started: Instant,
    headers: Received,
    pieces: Vec<Option<Bytes>>,
}

#[derive(Debug, thiserror::Error)]
#[error("a fragment cannot belong to a valid packet")]
pub(super) struct BadPiece;

impl Reassembly {
    pub(super) fn new(seed: u64) -> Self {
        Self { partial: LruCache::unbounded_with_hasher(FixedState::with_seed(seed)) }
    }

    /// Gives up the packets that have waited too long or have no room, and counts them.
    pub(super) fn sweep(&mut self, now: Instant) -> u64 {
        let before = self.partial.len();
        while self.partial.len() >= MAX_PARTIAL
            || self.partial.peek_lru().is_some_and(|(_, it)| now - it.started > REASSEMBLY_TIMEOUT)
        {
            if let Some(((face, _), _)) = self.partial.pop_lru() {
                tracing::debug!("dropped a packet from face {face}: fragments are missing");
            }
        }
        (before - self.partial.len()) as u64
    }

    /// Adds a piece, and returns its packet if that is now whole.
    pub(super) fn add(
        &mut self,
        now: Instant,
        face: FaceId,
        Fragmentation { sequence, index, count }: Fragmentation,
        mut piece: Received,
    ) -> Result<Option<Received>, BadPiece> {
        let key = (face, sequence.wrapping_sub(index));
        if count > MAX_PIECES {
            return Err(BadPiece);
        }
        let mut partial = self.partial.pop(&key).unwrap_or_else(|| Partial {
            started: now,
            headers: Received::default(),
            pieces: vec![None; count as usize],
        });
        if partial.pieces.len() as u64 != count {
            return Err(BadPiece);
        }
        partial.pieces[index as usize] = Some(std::mem::take(&mut piece.packet.fragment));
        if index == 0 {
            piece.packet.fragmentation = None;
            partial.headers = piece;
        }
        if partial.pieces.iter().flatten().map(Bytes::len).sum::<usize>() > MAX_PACKET {
            return Err(BadPiece);
        }
        let pieces: Option<Vec<&[u8]>> = partial.pieces.iter().map(Option::as_deref).collect();
        match pieces.map(|pieces| pieces.concat().into()) {
            Some(fragment) => {
                partial.headers.packet.fragment = fragment;
                Ok(Some(partial.headers))
            }
            None => {
                self.partial.put(key, partial);
                Ok(None)
            }
        }
    }
}
