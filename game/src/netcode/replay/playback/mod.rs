//! Playing a recording from any moment.

mod memory;
mod scene;

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::time::Duration;

use namecast::{Instant, Verifier};

pub(crate) use self::memory::Line;
use self::memory::Memory;
use crate::netcode::replay::file::Replay;
use crate::netcode::replay::format::Entry;

/// Nothing in a [`Memory`] depends on what came longer ago than this, so a seek plays only so much.
const WARM_UP: Duration = Duration::from_secs(10);
/// The most entries played in one call, so that no file can freeze the window.
const MAX_ENTRIES: usize = 4000;
/// So many signatures are remembered, since dragging the seek bar reads the same ones again.
const REMEMBERED: NonZeroUsize = NonZeroUsize::new(1 << 16).unwrap();

/// A recording, at one moment of it.
pub(crate) struct Playback {
    replay: Replay,
    verifier: Verifier,
    memory: Memory,
    /// How far it has played, and from when on its memory is whole.
    now: Instant,
    warm_at: Instant,
    /// What is left of the last block that was read.
    entries: VecDeque<(Instant, Entry)>,
    next_block: usize,
}

impl Playback {
    pub(crate) fn of(replay: Replay) -> Self {
        let (start, verifier) = (replay.index().start, Verifier::remembering(REMEMBERED));
        let (memory, entries) = Default::default();
        Self { replay, verifier, memory, now: start, warm_at: start, entries, next_block: 0 }
    }

    /// Plays or seeks toward `time` after the start. Returns whether it is there, or needs another
    /// call.
    pub(crate) fn go_to(&mut self, time: Duration) -> bool {
        let goal = self.replay.index().start + time;
        if goal < self.now.max(self.warm_at) || goal - self.now > 2 * WARM_UP {
            self.rewind(goal);
        }
        for _ in 0..MAX_ENTRIES {
            if let Some((time, entry)) = self.entries.pop_front_if(|entry| entry.0 <= goal) {
                self.now = time;
                self.memory.take_in((&self.replay, &self.verifier), time, entry);
            } else if !self.entries.is_empty() || !self.read_block() {
                self.now = goal;
                self.memory.settle(self.replay.world(), goal);
                return true;
            }
        }
        false
    }

    /// Forgets everything, and starts early enough to know all that matters at `goal`.
    fn rewind(&mut self, goal: Instant) {
        let blocks = &self.replay.index().blocks;
        let too_early = blocks.partition_point(|&(_, start)| goal - start > WARM_UP);
        (self.memory, self.entries) = Default::default();
        self.next_block = too_early.saturating_sub(1);
        let from =
            Instant::from_micros(goal.as_micros().saturating_sub(WARM_UP.as_micros() as u64));
        (self.now, self.warm_at) = (from, goal);
    }

    /// Returns whether there was another.
    fn read_block(&mut self) -> bool {
        let Some(&place) = self.replay.index().blocks.get(self.next_block) else { return false };
        self.next_block += 1;
        if let Some(block) = self.replay.block(place) {
            let unplayed = block.timed_entries().filter(|&(time, _)| time >= self.now);
            self.entries.extend(unplayed.map(|(time, entry)| (time, entry.clone())));
        }
        true
    }
}
