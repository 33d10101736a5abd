//! Turning what a player's tap passes on into the bytes of a recording.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use namecast::{Instant, Keypair, payload};

use super::format::{Block, Entry, Frame, Header, MAX_BLOCKS, Scope};
use crate::netcode::player::Player;
use crate::netcode::tap::{Tap, Tapped, Tick};
use crate::netcode::wire::{Message, Namespace, PlayerId, Profile};
use crate::rules::{WorldDefinition, WorldError};
use crate::timer::Timer;

/// How many things may wait for the disk: about half a minute of a busy game.
const QUEUE: usize = 16_384;
/// A block is closed at this age or size. That is all that a cut or a changed byte loses.
const BLOCK_SPAN: Duration = Duration::from_millis(200);
const BLOCK_BYTES: usize = 16 << 10;
/// A name that is heard again after this long is written again, in case damage took the first.
const REPEAT_PROFILES: Duration = Duration::from_secs(30);

/// Makes a recording of one player, but for its preamble. It does no IO.
pub(crate) struct Recorder {
    queue: Receiver<(Instant, Tapped)>,
    dropped: Arc<AtomicU64>,
    world: WorldDefinition,
    secret: Option<[u8; 32]>,
    /// `None` until the player starts.
    writer: Option<BlockWriter>,
    known: Known,
}

/// A recording has as many blocks as can be played.
#[derive(Debug, thiserror::Error)]
#[error("it has reached the limit of {MAX_BLOCKS} blocks")]
pub(crate) struct TooLong;

/// What has been written, and need not be again until it changes.
#[derive(Default)]
struct Known {
    profiles: BTreeMap<PlayerId, Profile>,
    next_repeat: Timer,
    followed: Vec<PlayerId>,
    spectated: Option<PlayerId>,
}

pub(super) struct BlockWriter {
    key: Keypair,
    scope: Scope,
    now: Instant,
    open: Block,
    open_bytes: usize,
    pub out: Vec<u8>,
}

impl Recorder {
    /// Records `player`, which plays in `world` and has yet to start.
    pub(crate) fn of(player: &mut Player, world: WorldDefinition) -> Result<Self, WorldError> {
        let namespace = Namespace::new(world.clone())?;
        let gate = player.config.gate.as_ref().filter(|_| world.is_sealed());
        let secret = gate.map(|gate| namespace.sealing_secret(gate));
        let ((sender, queue), dropped) = (mpsc::sync_channel(QUEUE), Arc::default());
        player.config.tap = Tap::to(sender, Arc::clone(&dropped));
        Ok(Self { queue, dropped, world, secret, writer: None, known: Known::default() })
    }

    /// The frames that have been completed since the last call.
    pub(crate) fn take_bytes(&mut self) -> Result<Vec<u8>, TooLong> {
        self.drain()?;
        Ok(self.writer.as_mut().map(|writer| mem::take(&mut writer.out)).unwrap_or_default())
    }

    /// The rest of the recording, with the block that marks its end.
    pub(crate) fn finish(mut self) -> Result<Vec<u8>, TooLong> {
        self.drain()?;
        Ok(self.writer.map(BlockWriter::finish).unwrap_or_default())
    }

    fn drain(&mut self) -> Result<(), TooLong> {
        // The bound ends this even if the player fills the queue as fast as it is emptied.
        for _ in 0..QUEUE {
            let Ok((now, tapped)) = self.queue.try_recv() else { break };
            if let Tapped::Start(key) = tapped {
                let (start, world) = (now.as_micros(), self.world.to_bytes().into());
                let header = Header { recorder: key.public(), start, world, secret: self.secret };
                self.writer = Some(BlockWriter::new(key, &header));
            } else if let Some(writer) = &mut self.writer {
                writer.advance(now);
                self.known.entries(now, tapped).into_iter().for_each(|entry| writer.push(entry));
            }
        }
        let Some(writer) = &mut self.writer else { return Ok(()) };
        if let dropped @ 1.. = self.dropped.swap(0, Ordering::Relaxed) {
            tracing::warn!(
                "the disk is too slow: {dropped} entries are missing from the recording"
            );
            writer.push(Entry::Dropped(dropped));
        }
        // Finishing takes up to two more.
        if writer.open.number + 2 > MAX_BLOCKS as u64 { Err(TooLong) } else { Ok(()) }
    }
}

impl Known {
    /// What is new in `tapped`.
    fn entries(&mut self, now: Instant, tapped: Tapped) -> Vec<Entry> {
        if self.next_repeat.fire(now, REPEAT_PROFILES) {
            self.profiles.clear();
        }
        match tapped {
            Tapped::Start(_) => Vec::new(),
            Tapped::Packet(packet) => vec![Entry::Packet(packet)],
            Tapped::Profile(id, profile) => {
                let is_new = self.profiles.insert(id, profile.clone()).as_ref() != Some(&profile);
                is_new.then_some(Entry::Profile(id, profile)).into_iter().collect()
            }
            Tapped::Tick(tick) => self.changes(tick),
            // A seek reads only the last few seconds, so whom it spectates is said again.
            Tapped::Overview(it) => vec![Entry::Overview(it), Entry::Spectating(self.spectated)],
            Tapped::Unkept(region, state) => vec![Entry::Unkept(region, state.encode().into())],
        }
    }

    fn changes(&mut self, Tick { followed, claimed, spectated }: Tick) -> Vec<Entry> {
        let mut gone = mem::replace(&mut self.followed, followed);
        gone.retain(|id| self.followed.binary_search(id).is_err());
        let has_turned = mem::replace(&mut self.spectated, spectated) != spectated;
        let entries = gone.into_iter().map(Entry::Unfollowed);
        let entries = entries.chain(claimed.into_iter().map(Entry::Claimed));
        entries.chain(has_turned.then_some(Entry::Spectating(spectated))).collect()
    }
}

impl BlockWriter {
    pub(super) fn new(key: Keypair, header: &Header) -> Self {
        let (body, mut out) = (payload::encode(header), Vec::new());
        Frame::write(&mut out, &key, Scope::of_header(), &body);
        let (scope, now) = (Scope::of_blocks(&body), Instant::from_micros(header.start));
        Self { key, scope, now, open: Block::default(), open_bytes: 0, out }
    }

    /// Moves the clock on, which may close the open block.
    pub(super) fn advance(&mut self, now: Instant) {
        self.now = self.now.max(now);
        if self.age() >= BLOCK_SPAN {
            self.close();
        }
    }

    pub(super) fn push(&mut self, entry: Entry) {
        if self.open.entries.is_empty() {
            self.open.start = self.now.as_micros();
        }
        let entry = (self.age().as_micros() as u32, entry);
        self.open_bytes += payload::encode(&entry).len();
        self.open.entries.push(entry);
        if self.open_bytes >= BLOCK_BYTES {
            self.close();
        }
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        self.close();
        (self.open.start, self.open.is_last) = (self.now.as_micros(), true);
        self.close();
        self.out
    }

    fn age(&self) -> Duration {
        self.now - Instant::from_micros(self.open.start)
    }

    fn close(&mut self) {
        if !self.open.entries.is_empty() || self.open.is_last {
            Frame::write(&mut self.out, &self.key, self.scope, &payload::encode(&self.open));
            self.open = Block { number: self.open.number + 1, ..Block::default() };
            self.open_bytes = 0;
        }
    }
}
