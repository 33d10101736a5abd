//! Finding the sound blocks of a file, and telling damage from a cut.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom};

use namecast::Instant;
use tracing::debug;

use super::format::{Block, BlockReader, Entry, Frame, HEAD, MAX_BLOCKS};
use super::verdict::{Cause, Fault, Verdict};
use crate::netcode::wire::{PlayerId, Profile, Tag};

/// The search for the next sound block ends for good after this many bytes, or bad frames.
const MAX_SKIPPED: u64 = 64 << 20;
const MAX_BAD_FRAMES: u32 = 10_000;
const SEARCH_CHUNK: usize = 4096;
/// The most names and changes of colour kept. Players past that have no name.
const MAX_PROFILES: usize = 1 << 18;

/// The bytes of a recording.
pub(super) struct Source(pub Box<dyn ReadSeek>);

pub(super) trait ReadSeek: Read + Seek + Send {}
impl<T: Read + Seek + Send> ReadSeek for T {}

/// What is where a frame should be.
pub(super) enum Found {
    Frame(Vec<u8>),
    /// The start of a frame, and then the end of the file.
    Cut,
    Junk,
}

/// What one pass over a file learns of it.
#[derive(Default)]
pub(super) struct Index {
    /// The offset and the start of each sound block, in order.
    pub blocks: Vec<(u64, Instant)>,
    pub start: Instant,
    pub end: Instant,
    pub profiles: Profiles,
    /// With the damage, and no packets yet.
    pub verdict: Verdict,
    next_number: u64,
}

/// Each player's name and colour, from the times at which they were heard.
#[derive(Default)]
pub(super) struct Profiles(BTreeMap<(PlayerId, Instant), Profile>);

impl Source {
    /// Fewer than `length` bytes mean that the file ends there.
    pub(super) fn read_at(&mut self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length);
        self.0.seek(SeekFrom::Start(offset))?;
        self.0.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub(super) fn frame_at(&mut self, offset: u64) -> io::Result<Found> {
        let head = self.read_at(offset, HEAD)?;
        let Some(size) = Frame::size(&head) else {
            return Ok(if Frame::starts_head(&head) { Found::Cut } else { Found::Junk });
        };
        let frame = self.read_at(offset, size)?;
        Ok(if frame.len() == size { Found::Frame(frame) } else { Found::Cut })
    }
}

/// Walks through a file from one signed block to the next.
struct Scanner<'a> {
    source: &'a mut Source,
    reader: &'a BlockReader,
    skipped: u64,
    bad_frames: u32,
}

impl Scanner<'_> {
    /// The first block from `offset` on that `fits`, with where it starts and ends.
    fn next(
        &mut self,
        mut offset: u64,
        fits: impl Fn(&Block) -> bool,
    ) -> io::Result<Option<(Block, u64, u64)>> {
        while self.bad_frames < MAX_BAD_FRAMES {
            if let Found::Frame(frame) = self.source.frame_at(offset)?
                && let Some(block) = self.reader.read(&frame).filter(&fits)
            {
                return Ok(Some((block, offset, offset + frame.len() as u64)));
            }
            self.bad_frames += 1;
            let Some(head) = self.next_head(offset + 1)? else { return Ok(None) };
            offset = head;
        }
        debug!(offset, "stopped searching a recording: too many frames are bad");
        Ok(None)
    }

    fn next_head(&mut self, mut offset: u64) -> io::Result<Option<u64>> {
        while self.skipped < MAX_SKIPPED {
            let chunk = self.source.read_at(offset, SEARCH_CHUNK + HEAD - 1)?;
            let found = chunk.windows(HEAD).position(|head| Frame::size(head).is_some());
            let step = found.unwrap_or(SEARCH_CHUNK) as u64;
            (offset, self.skipped) = (offset + step, self.skipped + step);
            if found.is_some() || chunk.len() < HEAD {
                return Ok(found.map(|_| offset));
            }
        }
        debug!(offset, "stopped searching a recording: too many bytes are bad");
        Ok(None)
    }
}

impl Index {
    /// Reads the blocks from `offset` on, of a recording that began at `start`.
    pub(super) fn build(
        source: &mut Source,
        reader: &BlockReader,
        (mut offset, start): (u64, Instant),
    ) -> io::Result<Self> {
        let mut index = Self { start, end: start, ..Self::default() };
        let mut scanner = Scanner { source, reader, skipped: 0, bad_frames: 0 };
        while let Some((block, from, to)) = scanner.next(offset, |block| index.fits(block))? {
            if from != offset {
                index.note_damage(offset, "the file was changed");
            } else if block.number != index.next_number {
                index.note_damage(offset, "a part of the file was removed");
            }
            index.add(from, &block);
            offset = to;
            if block.is_last {
                if !scanner.source.read_at(offset, 1)?.is_empty() {
                    index.note_damage(offset, "bytes follow the recording's end");
                }
                return Ok(index);
            }
        }
        match source.frame_at(offset)? {
            Found::Cut => index.verdict.cut_off = true,
            Found::Frame(_) | Found::Junk => index.note_damage(offset, "the file was changed"),
        }
        Ok(index)
    }

    /// The seconds from the recording's start to `time`.
    pub(super) fn seconds(&self, time: Instant) -> f64 {
        (time - self.start).as_secs_f64()
    }

    /// Whether `block` can come after those so far.
    fn fits(&self, block: &Block) -> bool {
        (self.next_number..MAX_BLOCKS as u64).contains(&block.number)
            && block.start >= self.end.as_micros()
            && block.entries.is_sorted_by_key(|entry| entry.0)
    }

    fn add(&mut self, offset: u64, block: &Block) {
        let start = Instant::from_micros(block.start);
        self.blocks.push((offset, start));
        (self.next_number, self.end) = (block.number + 1, block.end());
        for (time, entry) in block.timed_entries() {
            match entry {
                Entry::Profile(id, profile) => self.profiles.insert(*id, time, profile),
                Entry::Dropped(count) => {
                    self.verdict.dropped = self.verdict.dropped.saturating_add(*count);
                }
                _ => {}
            }
        }
    }

    fn note_damage(&mut self, offset: u64, reason: &str) {
        let fault = Fault { offset, seconds: self.seconds(self.end), reason: reason.to_owned() };
        self.verdict.reject(Cause::Damaged, fault);
    }
}

impl Profiles {
    /// How `id` looked at `time`, or else when it was first heard of.
    pub(super) fn at(&self, id: PlayerId, time: Instant) -> Option<&Profile> {
        let before = self.0.range((id, Instant::ZERO)..=(id, time)).next_back();
        let known = before.or_else(|| self.0.range((id, time)..).next().filter(|it| it.0.0 == id));
        known.map(|(_, profile)| profile)
    }

    /// A player whose key starts with `tag`.
    pub(super) fn tagged(&self, tag: Tag) -> Option<PlayerId> {
        let ids = PlayerId::all_with(tag);
        let (&(id, _), _) = self.0.range((*ids.start(), Instant::ZERO)..).next()?;
        ids.contains(&id).then_some(id)
    }

    fn insert(&mut self, id: PlayerId, time: Instant, profile: &Profile) {
        if self.0.len() >= MAX_PROFILES {
            debug!(player = ?id, "ignored a name: the recording has too many");
        } else if self.at(id, time) != Some(profile) {
            self.0.insert((id, time), profile.clone());
        }
    }
}
