//! Counting a world's players, and agreeing on which process fills it with bots.
//!
//! Each process lists its people and its permanent bots in one collection. The bots that fill are
//! not listed, so nothing that they do changes the count, and their number cannot oscillate.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::collection::Change;
use namecast::{
    App, Context, Definition, Event, Instant, PublicKey, SealingKey, SliceHash, payload,
};
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::seats::{PerTeam, Seats, team_count};
use crate::rules::Mode;
use crate::session::Invite;

const PATH: &str = "count";
/// How long a crashed process is still counted.
const RETENTION: Duration = Duration::from_secs(20);
const REVIEW_INTERVAL: Duration = Duration::from_millis(500);
/// The most processes counted. It is above the largest target.
const MAX_ENTRIES: usize = 2048;
/// A tenure stops growing at about four minutes, and its entry stops changing.
const MAX_TENURE: u32 = 8;

/// One process's entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Headcount {
    /// Its people, and its bots that never leave.
    players: PerTeam,
    /// The number of players that it would fill the world up to.
    target: u16,
    /// The base-2 logarithm of the seconds for which it has been the one to fill.
    tenure: u8,
}

impl Headcount {
    fn total(&self) -> usize {
        self.players.iter().copied().map(usize::from).sum()
    }
}

/// One process's part in the count.
pub(super) struct Census {
    mode: Mode,
    definition: Definition,
    /// In a private world it follows from the gate, so that no stranger can read or write a count.
    key: SealingKey,
    seats: Seats,
    own: Headcount,
    written: Option<Headcount>,
    others: BTreeMap<PublicKey, Headcount>,
    /// The collection, from when it has caught up until this process leaves.
    slice: Option<SliceHash>,
    filling_since: Option<Instant>,
}

impl Census {
    pub(super) fn new(invite: &Invite, seats: Seats) -> Self {
        let gate = invite.gate.as_ref().map_or([0; 32], |gate| gate.secret());
        let secret = [&gate[..], &invite.world.to_bytes()].concat();
        let id = blake3::Hash::from(blake3::derive_key("petri census", &secret)).to_hex();
        Self {
            mode: invite.world.mode(),
            definition: Definition::new(&format!("petri/census/{}", &id[..16]))
                .with_retention(RETENTION),
            key: SealingKey::from_secret(&blake3::derive_key("petri census key", &secret)),
            seats,
            own: Headcount::default(),
            written: None,
            others: BTreeMap::new(),
            slice: None,
            filling_since: None,
        }
    }

    /// Counts a person of this process, or a bot that never leaves.
    pub(super) fn add_player(&mut self, team: usize) {
        self.own.players[team] = self.own.players[team].saturating_add(1);
    }

    pub(super) fn set_target(&mut self, players: u16) {
        self.own.target = players;
    }

    /// The team with the fewest players that stay, unless none is known to have any.
    pub(super) fn smallest_team(&self) -> Option<usize> {
        Some(self.players()).filter(|it| it.iter().any(|&count| count > 0)).map(|it| smallest(&it))
    }

    /// The players in the world, bots included, as far as the census knows.
    #[cfg(any(feature = "window", feature = "browser"))]
    pub(super) fn population(&self) -> usize {
        let targets = self.others.values().chain([&self.own]).map(|it| usize::from(it.target));
        targets.fold(self.players().into_iter().sum(), usize::max)
    }

    #[cfg(test)]
    pub(super) fn is_listed(&self) -> bool {
        self.written.is_some()
    }

    pub(super) fn leave(&mut self, cx: &mut Context<'_>) {
        self.write(cx, None);
        self.slice.take().into_iter().for_each(|slice| cx.leave(slice));
    }

    /// The players that stay, in each team of the world.
    fn players(&self) -> Vec<usize> {
        let all = || self.others.values().chain([&self.own]);
        (0..team_count(self.mode))
            .map(|team| all().map(|it| usize::from(it.players[team])).sum())
            .collect()
    }

    fn on_change(&mut self, Change { author, path, entry, .. }: &Change) {
        if path != PATH {
            return debug!(%author, ?path, "ignored a census entry at an unknown path");
        }
        self.others.remove(author);
        let Some(sealed) = entry.as_ref().and_then(|entry| entry.value()) else { return };
        let plain = self.key.open(author.as_bytes(), sealed);
        match plain.and_then(|plain| Some(payload::decode_extended(&plain).ok()?.0)) {
            None => debug!(%author, "ignored a census entry that cannot be read"),
            Some(_) if self.others.len() >= MAX_ENTRIES => debug!(%author, "the census is full"),
            Some(headcount) => drop(self.others.insert(*author, headcount)),
        }
    }

    fn review(&mut self, cx: &mut Context<'_>) {
        let (now, me) = (cx.now(), cx.key().public());
        // The highest target wins. Tenure keeps a newcomer from replacing bots that are playing.
        let rank = |key, it: &Headcount| (it.target, it.tenure, key);
        let fills = self.own.target > 0
            && self.others.iter().all(|(&key, it)| rank(key, it) < rank(me, &self.own));
        if fills != self.filling_since.is_some() {
            debug!(fills, "changed whether this process fills the world");
            self.filling_since = fills.then_some(now);
        }
        let seconds = self.filling_since.map_or(0, |since| (now - since).as_secs());
        self.own.tenure = (seconds + 1).ilog2().min(MAX_TENURE) as u8;
        let target = if fills { self.own.target.into() } else { 0 };
        self.seats.offer(bots_wanted(self.players(), target));
        self.write(cx, (fills || self.is_needed(me)).then_some(self.own));
    }

    /// Whether its players matter to whoever fills. So the collection is empty while nobody does,
    /// and is never much larger than the target.
    fn is_needed(&self, me: PublicKey) -> bool {
        let target = self.others.values().map(|it| it.target).max().unwrap_or(0);
        // Of too many that are listed, only those with the highest keys withdraw.
        let counted = self.others.iter().filter(|&(&key, _)| self.written.is_none() || key < me);
        self.own.total() > 0 && counted.map(|(_, it)| it.total()).sum::<usize>() < target.into()
    }

    fn write(&mut self, cx: &mut Context<'_>, entry: Option<Headcount>) {
        let Some(slice) = self.slice.filter(|_| entry != self.written) else { return };
        let me = cx.key().public();
        let result = match entry {
            Some(it) => cx.put(slice, PATH, self.key.seal(me.as_bytes(), &payload::encode(&it), 0)),
            None => cx.remove(slice, PATH),
        };
        match result {
            Ok(_) => self.written = entry,
            Err(error) => debug!(%error, "a census entry was not written"),
        }
    }
}

impl App for Census {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Start => drop(cx.join(self.definition.clone())),
            Event::Changed { change, .. } if change.author != cx.key().public() => {
                self.on_change(&change);
            }
            Event::Synced { slice, .. } => {
                self.slice = Some(slice);
                cx.wake_at(cx.now());
            }
            Event::Timer if self.slice.is_some() => {
                self.review(cx);
                cx.wake_at(cx.now() + REVIEW_INTERVAL);
            }
            _ => {}
        }
    }
}

/// The bots that bring the teams of `players` up to `target` in all, and as level as can be.
fn bots_wanted(mut players: Vec<usize>, target: usize) -> PerTeam {
    let mut bots = PerTeam::default();
    for _ in players.iter().sum()..target {
        let team = smallest(&players);
        players[team] += 1;
        bots[team] += 1;
    }
    bots
}

fn smallest(players: &[usize]) -> usize {
    (0..players.len()).min_by_key(|&team| players[team]).unwrap_or(0)
}
