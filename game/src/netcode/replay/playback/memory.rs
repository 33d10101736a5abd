//! What the recorder knew at one moment. All of it expires unless the recording says it again.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use namecast::{Bytes, FeedName, Instant, Update, Verifier};
use tracing::debug;

use crate::netcode::fair_play::read_state;
use crate::netcode::peers::Track;
use crate::netcode::player::{News, Notice};
use crate::netcode::prediction::Sightings;
use crate::netcode::regions::Contents;
use crate::netcode::replay::file::Replay;
use crate::netcode::replay::format::Entry;
use crate::netcode::replay::packets::{self, Content};
use crate::netcode::tap::Overview;
use crate::netcode::transfers::Projectiles;
use crate::netcode::view::PLACES;
use crate::netcode::wire::{
    Item, MAX_CHAT, Namespace, PlayerId, Profile, RegionState, Snapshot, plain_text,
};
use crate::rules::Region;

/// How long a player, a claim, sightings or the leaderboard count after they were last heard.
const LIFETIME: Duration = Duration::from_millis(2500);
/// The same for a region, whose silent keeper the recorder waits for for 6 s.
const REGION_LIFETIME: Duration = Duration::from_millis(7500);
const LINE_LIFETIME: Duration = Duration::from_secs(7);
/// These are above what a player can hold. Past them, what is new is ignored.
const MAX_TRACKS: usize = 1100;
const MAX_REGIONS: usize = 1024;
const MAX_CLAIMS: usize = 1024;
/// The newest so many lines are kept.
const MAX_LINES: usize = 16;

#[derive(Default)]
pub(super) struct Memory {
    /// The followed players, and the recorder itself.
    pub tracks: BTreeMap<PlayerId, (FeedName, Track)>,
    pub regions: BTreeMap<Region, KnownRegion>,
    pub projectiles: Projectiles,
    /// What the recorder has lately run over.
    pub claimed: VecDeque<(Instant, Item)>,
    pub lines: VecDeque<(Instant, Line)>,
    pub overview: Option<(Instant, Overview)>,
    pub spectated: Option<(Instant, PlayerId)>,
}

pub(super) struct KnownRegion {
    pub contents: Contents,
    pub sightings: Option<(Instant, Sightings)>,
    heard: Instant,
    /// Whether the recorder is its keeper.
    is_own: bool,
}

/// Something that a snapshot tells of.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Line {
    Chat(Notice),
    Kill(News),
}

impl Memory {
    pub(super) fn take_in(&mut self, source: (&Replay, &Verifier), now: Instant, entry: Entry) {
        self.expire(now);
        match entry {
            Entry::Packet(packet) => self.on_packet(source, now, &packet),
            Entry::Unfollowed(id) => _ = self.tracks.remove(&id),
            Entry::Claimed(item) if self.claimed.len() < MAX_CLAIMS => {
                self.claimed.push_back((now, item));
            }
            Entry::Claimed(item) => debug!(?item, "ignored a claim: there are too many"),
            Entry::Spectating(id) => self.spectated = id.map(|id| (now, id)),
            Entry::Overview(mut overview) => {
                overview.leaders.truncate(PLACES);
                self.overview = Some((now, overview));
            }
            Entry::Unkept(region, state) => match read_state(source.0.world(), region, &state) {
                Ok(state) => self.region(now, region).into_iter().for_each(|known| {
                    known.contents.copy(now, &state);
                }),
                Err(rejection) => debug!(?region, ?rejection, "ignored a region's contents"),
            },
            // The index has these.
            Entry::Profile(..) | Entry::Dropped(_) => {}
        }
    }

    /// Makes it ready to be drawn at `now`.
    pub(super) fn settle(&mut self, world: &Namespace, now: Instant) {
        self.expire(now);
        self.tracks.values_mut().for_each(|(_, track)| track.predict(now, world));
    }

    fn expire(&mut self, now: Instant) {
        let is_old = |heard: Instant| now - heard > LIFETIME;
        self.tracks.retain(|_, (_, track)| !is_old(track.heard));
        self.regions.retain(|_, known| {
            known.sightings.take_if(|it| is_old(it.0));
            now - known.heard <= REGION_LIFETIME
        });
        self.projectiles.expire(now);
        while self.claimed.pop_front_if(|it| is_old(it.0)).is_some() {}
        while self.lines.pop_front_if(|it| now - it.0 > LINE_LIFETIME).is_some() {}
        self.overview.take_if(|it| is_old(it.0));
        self.spectated.take_if(|it| is_old(it.0));
    }

    fn on_packet(
        &mut self,
        (replay, verifier): (&Replay, &Verifier),
        now: Instant,
        packet: &Bytes,
    ) {
        let track_of = |feed: &FeedName| {
            let known = self.tracks.get(&PlayerId::of(&feed.author()));
            known.filter(|it| it.0 == *feed).map(|it| &it.1)
        };
        match packets::check((replay.world(), verifier), packet, track_of) {
            Ok((update, Content::Snapshot(it))) => self.on_snapshot(replay, now, &update, it),
            Ok((update, Content::State(region, state))) => {
                self.on_state(replay, now, (region, PlayerId::of(&update.author())), &state);
            }
            Ok((_, Content::Repeat)) => {}
            Err(refusal) => debug!(?refusal, "did not play a packet"),
        }
    }

    fn on_snapshot(&mut self, replay: &Replay, now: Instant, update: &Update, snapshot: Snapshot) {
        let (id, world) = (PlayerId::of(&update.author()), replay.world());
        let earlier = self.tracks.remove(&id).filter(|it| it.0 == update.feed).map(|it| it.1);
        if self.tracks.len() >= MAX_TRACKS {
            return debug!(player = ?id, "ignored a snapshot: there are too many players");
        }
        snapshot.offers.iter().for_each(|&offer| self.projectiles.launch(now, offer));
        snapshot.claims.iter().for_each(|claim| self.projectiles.mark_eaten(claim.item));
        let before = earlier.as_ref().map(|track| &track.snapshot);
        let lines = lines(|id| replay.profile(id, now), id, before, &snapshot);
        self.lines.extend(lines.map(|line| (now, line)));
        self.lines.drain(..self.lines.len().saturating_sub(MAX_LINES));
        let track = match earlier {
            Some(mut track) => {
                track.predict(now, world);
                track.update(now, world, update, snapshot);
                track
            }
            None => Track::new(now, world, update, snapshot),
        };
        self.tracks.insert(id, (update.feed.clone(), track));
    }

    fn on_state(
        &mut self,
        replay: &Replay,
        now: Instant,
        (region, keeper): (Region, PlayerId),
        state: &RegionState,
    ) {
        let Some(known) = self.region(now, region) else { return };
        let is_own = keeper == replay.recorder();
        // The last state of the keeper before may come after the recorder has taken over.
        if state.resigned && known.is_own && !is_own {
            return;
        }
        known.contents.copy(now, state);
        known.is_own = is_own && !state.resigned;
        if !is_own && !state.resigned {
            let earlier = known.sightings.take().map(|it| it.1);
            let source = (keeper, replay.world().rect(region).centre());
            known.sightings = Some((now, Sightings::next(earlier, now, source, state)));
        }
    }

    /// The `region` that has just been heard of, unless there are too many.
    fn region(&mut self, now: Instant, region: Region) -> Option<&mut KnownRegion> {
        if self.regions.len() >= MAX_REGIONS && !self.regions.contains_key(&region) {
            debug!(?region, "ignored a region: there are too many");
            return None;
        }
        let contents = Contents::untouched(region);
        let new = KnownRegion { contents, sightings: None, heard: now, is_own: false };
        let known = self.regions.entry(region).or_insert(new);
        known.heard = now;
        Some(known)
    }
}

/// What the player `id` has said since its snapshot `before`, and who took its last cell.
fn lines(
    profile: impl Fn(PlayerId) -> Profile,
    id: PlayerId,
    before: Option<&Snapshot>,
    snapshot: &Snapshot,
) -> impl Iterator<Item = Line> {
    let chat = snapshot.chat.as_ref().filter(|_| before.is_none_or(|it| it.chat != snapshot.chat));
    let chat =
        chat.map(|it| Notice::Chat { from: profile(id), text: plain_text(&it.text, MAX_CHAT) });
    let lost = before.filter(|_| snapshot.cells.is_empty()).map_or(&[][..], |it| &it.cells);
    let mut grants = snapshot.replies.iter().filter(|it| it.mass.is_some());
    let last = grants.rfind(|it| lost.iter().any(|cell| it.item == Item::Cell(id, cell.id)));
    let kill = last.map(|it| News::Kill {
        eater: profile(it.to),
        prey: profile(id),
        eater_id: Some(it.to),
        prey_id: id,
    });
    chat.map(Line::Chat).into_iter().chain(kill.map(Line::Kill))
}
