//! Checking every packet of a recording, a block at a time.

use std::collections::{BTreeMap, BTreeSet};

use namecast::{Bytes, FeedName, Instant, Verifier};
use tracing::debug;

use super::file::Replay;
use super::format::Entry;
use super::packets::{self, Content, Refusal};
use super::verdict::{Cause, Fault, Verdict};
use crate::netcode::peers::Track;
use crate::netcode::wire::PlayerId;

/// The most feeds whose last snapshot is kept, to check the next against. Past it, the one that has
/// been silent for longest goes.
const MAX_FEEDS: usize = 4096;
/// The most players counted.
const MAX_PLAYERS: usize = 1 << 20;

pub(crate) struct Audit {
    /// Of the blocks so far, and of the whole file's damage.
    pub verdict: Verdict,
    replay: Replay,
    verifier: Verifier,
    next_block: usize,
    tracks: BTreeMap<FeedName, Track>,
    players: BTreeSet<PlayerId>,
}

impl Audit {
    pub(crate) fn of(replay: Replay) -> Self {
        let (verifier, tracks, players) = Default::default();
        Self { verdict: replay.first_verdict(), replay, verifier, next_block: 0, tracks, players }
    }

    /// Checks one more block. Returns whether there was one.
    pub(crate) fn step(&mut self) -> bool {
        let Some(&place) = self.replay.index().blocks.get(self.next_block) else { return false };
        self.next_block += 1;
        let Some(block) = self.replay.block(place) else {
            let reason = "the file changed, or failed, while it was being read";
            self.reject(place, Cause::Damaged, reason.to_owned());
            return true;
        };
        for (time, entry) in block.timed_entries() {
            if let Entry::Packet(packet) = entry
                && let Err(refusal) = self.check(time, packet)
            {
                self.refuse((place.0, time), refusal);
            }
        }
        true
    }

    /// The share of the blocks that have been checked.
    pub(crate) fn progress(&self) -> f64 {
        (self.next_block + 1) as f64 / (self.replay.index().blocks.len() + 1) as f64
    }

    fn check(&mut self, time: Instant, packet: &Bytes) -> Result<(), Refusal> {
        let world = self.replay.world();
        let (update, content) =
            packets::check((world, &self.verifier), packet, |feed| self.tracks.get(feed))?;
        self.verdict.verified += 1;
        let Content::Snapshot(snapshot) = content else { return Ok(()) };
        if self.players.len() < MAX_PLAYERS && self.players.insert(PlayerId::of(&update.author())) {
            self.verdict.players += 1;
        }
        self.tracks.insert(update.feed.detached(), Track::new(time, world, &update, snapshot));
        if self.tracks.len() > MAX_FEEDS
            && let Some((oldest, _)) = self.tracks.iter().min_by_key(|(_, track)| track.heard)
        {
            debug!(writer = %oldest.author(), "forgot the oldest of too many feeds");
            self.tracks.remove(&oldest.clone());
        }
        Ok(())
    }

    fn refuse(&mut self, (offset, time): (u64, Instant), refusal: Refusal) {
        let (cause, reason) = match refusal {
            Refusal::BadSignature => (Cause::Forged, "a packet's signature is false".to_owned()),
            Refusal::OtherWorld => (Cause::Forged, "a packet is not of this world".to_owned()),
            Refusal::Illegal(key, offence) => {
                let profile = self.replay.profile(PlayerId::of(&key), time);
                let who = format!("{} (key {key:.8})", profile.name());
                (Cause::Illegal, format!("{} was caught {offence}", who.trim_start()))
            }
            Refusal::NeedsNewer => {
                debug!(offset, "skipped a packet that needs a newer version");
                return self.verdict.unreadable += 1;
            }
        };
        self.reject((offset, time), cause, reason);
    }

    fn reject(&mut self, (offset, time): (u64, Instant), cause: Cause, reason: String) {
        let seconds = self.replay.index().seconds(time);
        self.verdict.reject(cause, Fault { offset, seconds, reason });
    }
}
