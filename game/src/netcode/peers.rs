//! The players whose snapshots this one follows directly.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use namecast::{Bytes, Context, FeedName, Instant, Pace, PublicKey, Update};

use super::charter::Carries;
use super::clock::RemoteClock;
use super::identity::{PlayerId, Profile, Tag};
use super::seat::Seat;
use super::suspicion::Suspicion;
use super::trail::Trail;
use super::wire::{Card, Echo, SILENCE, Snapshot};
use crate::rules::{Cell, CellId, Point, World};

/// The most players followed at once, even by a keeper.
const MAX_PEERS: usize = 1024;
/// How many of a player's packets are kept, to compare with what others were sent.
const PACKETS_KEPT: usize = 32;
/// Players are drawn this many ticks behind the newest snapshot that could have come: one to
/// have two ticks to draw between, and a little for jitter.
const DELAY: f64 = 1.2;
/// A correction that comes too late to draw melts away with this time constant, in seconds.
const MELT: f64 = 0.08;
/// A player that has been silent for longer is not drawn.
const FADE: Duration = Duration::from_millis(1450);
/// A longer gap between snapshots means that one end was cut off.
const GAP: Duration = Duration::from_millis(1000);

/// The followed players.
#[derive(Debug, Default)]
pub(super) struct Peers(BTreeMap<PlayerId, Peer>);

#[derive(Debug)]
pub(super) struct Peer {
    pub key: PublicKey,
    pub profile: Profile,
    pub feed: FeedName,
    /// When it was first asked for.
    pub since: Instant,
    pub track: Option<Track>,
    /// Its last packets with their versions, oldest first, whether or not they could be read.
    packets: VecDeque<(u64, Bytes)>,
}

/// What has been heard of a followed player.
#[derive(Debug)]
pub(super) struct Track {
    pub heard: Instant,
    /// When it last had cells, or was about to.
    pub played: Instant,
    pub snapshot: Snapshot,
    pub trail: Trail,
    pub suspicion: Suspicion,
    pub clock: RemoteClock,
    /// The version and packet of `snapshot`.
    pub packet: (u64, Bytes),
    is_timed: bool,
    /// How far from its trail each cell was drawn when the newest snapshot came.
    corrections: Vec<(CellId, Point)>,
}

impl Peers {
    /// Follows a player. Returns whether that is new.
    pub(super) fn follow(
        &mut self,
        cx: &mut Context<'_>,
        seat: &Seat,
        key: PublicKey,
        card: &Card,
    ) -> bool {
        let id = PlayerId::of(&key);
        if id == seat.id || self.0.contains_key(&id) || self.0.len() >= MAX_PEERS {
            return false;
        }
        let feed = seat.world.feed(cx.root(), &key, Carries::Snapshots, card.run);
        cx.follow(&feed, 0, Pace::Full);
        let (profile, packets) = (card.profile.clone(), VecDeque::new());
        self.0.insert(id, Peer { key, profile, feed, since: cx.now(), track: None, packets });
        true
    }

    pub(super) fn forget(&mut self, cx: &mut Context<'_>, id: PlayerId) {
        if let Some(peer) = self.0.remove(&id) {
            cx.unfollow(&peer.feed);
        }
    }

    pub(super) fn get(&self, id: PlayerId) -> Option<&Peer> {
        self.0.get(&id)
    }

    pub(super) fn get_mut(&mut self, id: PlayerId) -> Option<&mut Peer> {
        self.0.get_mut(&id)
    }

    pub(super) fn track(&self, id: PlayerId) -> Option<&Track> {
        self.0.get(&id)?.track.as_ref()
    }

    pub(super) fn track_mut(&mut self, id: PlayerId) -> Option<&mut Track> {
        self.0.get_mut(&id)?.track.as_mut()
    }

    /// A followed player whose key starts with `tag`.
    pub(super) fn tagged(&self, tag: Tag) -> Option<&Peer> {
        self.0.range(PlayerId::all_with(tag)).next().map(|(_, peer)| peer)
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = (PlayerId, &Peer)> {
        self.0.iter().map(|(&id, peer)| (id, peer))
    }

    /// Those that have been heard from lately.
    pub(super) fn live(&self, now: Instant) -> impl Iterator<Item = (PlayerId, &Peer, &Track)> {
        self.iter().filter_map(move |(id, peer)| {
            peer.track.as_ref().filter(|track| track.is_live(now)).map(|track| (id, peer, track))
        })
    }

    /// Those that are drawn.
    pub(super) fn shown(&self, now: Instant) -> impl Iterator<Item = (PlayerId, &Peer, &Track)> {
        self.live(now).filter(move |(.., track)| now - track.heard <= FADE)
    }

    /// Extends every trail to cover the coming tick.
    pub(super) fn predict(&mut self, now: Instant, world: &World) {
        for track in self.0.values_mut().filter_map(|peer| peer.track.as_mut()) {
            track.predict(now, world);
        }
    }
}

impl Peer {
    /// How long nothing has been heard of it.
    pub(super) fn silence(&self, now: Instant) -> Duration {
        now - self.track.as_ref().map_or(self.since, |track| track.heard)
    }

    /// Keeps a packet, to compare with what others were sent.
    pub(super) fn remember(&mut self, update: &Update) {
        if self.packets.len() == PACKETS_KEPT {
            self.packets.pop_front();
        }
        self.packets.push_back((update.version, update.packet.clone()));
    }

    pub(super) fn packet(&self, version: u64) -> Option<&Bytes> {
        self.packets.iter().find(|it| it.0 == version).map(|it| &it.1)
    }

    /// What this player was sent as `version`, in brief.
    pub(super) fn echo(&self, version: u64) -> Option<Echo> {
        let (player, hash) = (PlayerId::of(&self.key).tag(), blake3::hash(self.packet(version)?));
        Some(Echo { player, version, digest: std::array::from_fn(|index| hash.as_bytes()[index]) })
    }

    pub(super) fn newest_echo(&self) -> Option<Echo> {
        self.echo(self.packets.back()?.0)
    }

    /// Takes in a checked snapshot.
    pub(super) fn hear(
        &mut self,
        now: Instant,
        world: &World,
        update: &Update,
        snapshot: Snapshot,
    ) -> &mut Track {
        let stamp = snapshot.tick as f64 * world.rules.tick().as_secs_f64();
        self.remember(update);
        let is_first = self.track.is_none();
        let track = self.track.get_or_insert_with(|| {
            let clock = RemoteClock::new(now, stamp);
            let suspicion = Suspicion::new(now, &snapshot, clock.lead());
            let (snapshot, trail, packet, corrections) = Default::default();
            Track {
                heard: now,
                played: now,
                snapshot,
                trail,
                suspicion,
                clock,
                packet,
                is_timed: false,
                corrections,
            }
        });
        let drawn = track.drawn(now, world).filter(|_| track.is_timed());
        let drawn: Vec<_> = drawn.map(|(cell, _)| cell).collect();
        track.clock.observe(now, stamp);
        track.trail.correct(world, &snapshot);
        track.predict(now, world);
        let error = |(cell, _): (Cell, Point)| {
            let was = drawn.iter().find(|it| it.id == cell.id)?;
            Some((cell.id, (was.position - cell.position).at_most(cell.mass.radius() * 4.0)))
        };
        track.corrections =
            track.trail.between(track.shown(now, world)).filter_map(error).collect();
        if now - track.heard > GAP {
            track.suspicion.interrupt(now);
        }
        if snapshot.spawning || !snapshot.cells.is_empty() {
            track.played = now;
        }
        (track.packet, track.is_timed) = ((update.version, update.packet.clone()), !is_first);
        (track.heard, track.snapshot) = (now, snapshot);
        track
    }
}

impl Track {
    pub(super) fn is_live(&self, now: Instant) -> bool {
        now - self.heard <= SILENCE
    }

    /// Whether its clock is known. A first snapshot comes from a cache, and may be a heartbeat old.
    pub(super) fn is_timed(&self) -> bool {
        self.is_timed
    }

    /// The newest of its ticks that could have been heard of by `now`.
    pub(super) fn newest(&self, now: Instant, world: &World) -> f64 {
        self.clock.read(now) / world.rules.tick().as_secs_f64()
    }

    /// The tick that is drawn at `now`.
    pub(super) fn shown(&self, now: Instant, world: &World) -> f64 {
        self.trail.nearest(self.newest(now, world) - DELAY)
    }

    /// Its cells as they are drawn at `now`, each with its step in a tick.
    pub(super) fn drawn(&self, now: Instant, world: &World) -> impl Iterator<Item = (Cell, Point)> {
        let left = (-(now - self.heard).as_secs_f64() / MELT).exp();
        self.trail.between(self.shown(now, world)).map(move |(mut cell, step)| {
            let correction = self.corrections.iter().find(|it| it.0 == cell.id);
            cell.position += correction.map_or(Point::ZERO, |it| it.1 * left);
            (cell, step)
        })
    }

    /// Its cells, or else the point where it is about to appear, with their radii.
    pub(super) fn circles(
        &self,
        now: Instant,
        world: &World,
    ) -> impl Iterator<Item = (Point, f64)> {
        let cells = self.trail.at(self.newest(now, world) as u64).map_or(&[][..], |it| &it.cells);
        let eye = cells.is_empty().then(|| (self.snapshot.eye.point(), 0.0));
        cells.iter().map(|cell| (cell.position, cell.mass.radius())).chain(eye)
    }

    fn predict(&mut self, now: Instant, world: &World) {
        self.trail.predict(world, self.newest(now, world) as u64 + 1);
    }
}
