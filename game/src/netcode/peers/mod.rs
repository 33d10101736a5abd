//! The players whose snapshots this one follows directly.

mod track;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use namecast::{Bytes, Context, FeedName, Instant, Pace, PublicKey, Update};
use tracing::debug;

pub(crate) use self::track::Track;
use crate::netcode::local::Local;
use crate::netcode::wire::{Card, Echo, FeedKind, Namespace, PlayerId, Profile, Snapshot, Tag};

/// The most players followed at once, even by a keeper.
const MAX_PEERS: usize = 1024;
/// How many of a player's packets are kept, to compare with what others were sent.
const PACKETS_KEPT: usize = 32;
/// A longer gap between snapshots means that one end was cut off.
const OUTAGE: Duration = Duration::from_millis(1000);

/// The followed players.
#[derive(Debug, Default)]
pub(crate) struct Peers(BTreeMap<PlayerId, Peer>);

#[derive(Debug)]
pub(crate) struct Peer {
    pub key: PublicKey,
    pub profile: Profile,
    pub feed: FeedName,
    /// When it was first asked for.
    pub since: Instant,
    pub track: Option<Track>,
    /// Its last packets with their versions, oldest first, whether or not they could be read.
    packets: VecDeque<(u64, Bytes)>,
}

/// How a snapshot follows on from the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Continuity {
    First,
    AfterOutage,
    Unbroken,
}

impl Peers {
    /// Follows a player. Returns whether that is new.
    pub(crate) fn follow(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        key: PublicKey,
        card: &Card,
    ) -> bool {
        let id = PlayerId::of(&key);
        if id == local.id || self.0.contains_key(&id) {
            return false;
        }
        if self.0.len() >= MAX_PEERS {
            debug!(peer = ?id, "not followed: too many peers");
            return false;
        }
        debug!(peer = ?id, name = ?card.profile.name(), "following a player");
        let feed = local.world.feed(cx.root(), &key, FeedKind::Snapshots, card.run);
        cx.follow(&feed, 0, Pace::Full);
        let (profile, packets) = (card.profile.clone(), VecDeque::new());
        self.0.insert(id, Peer { key, profile, feed, since: cx.now(), track: None, packets });
        true
    }

    pub(crate) fn unfollow(&mut self, cx: &mut Context<'_>, id: PlayerId) {
        if let Some(peer) = self.0.remove(&id) {
            debug!(peer = ?id, "stopped following a player");
            cx.unfollow(&peer.feed);
        }
    }

    pub(crate) fn unfollow_all(&mut self, cx: &mut Context<'_>) {
        std::mem::take(&mut self.0).values().for_each(|peer| cx.unfollow(&peer.feed));
    }

    pub(crate) fn get(&self, id: PlayerId) -> Option<&Peer> {
        self.0.get(&id)
    }

    pub(crate) fn get_mut(&mut self, id: PlayerId) -> Option<&mut Peer> {
        self.0.get_mut(&id)
    }

    pub(crate) fn track(&self, id: PlayerId) -> Option<&Track> {
        self.0.get(&id)?.track.as_ref()
    }

    /// A followed player whose key starts with `tag`.
    pub(crate) fn tagged(&self, tag: Tag) -> Option<&Peer> {
        self.0.range(PlayerId::all_with(tag)).next().map(|(_, peer)| peer)
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (PlayerId, &Peer)> {
        self.0.iter().map(|(&id, peer)| (id, peer))
    }

    /// Those that have been heard from lately.
    pub(crate) fn live(&self, now: Instant) -> impl Iterator<Item = (PlayerId, &Peer, &Track)> {
        self.iter().filter_map(move |(id, peer)| {
            peer.track.as_ref().filter(|track| track.is_live(now)).map(|track| (id, peer, track))
        })
    }

    /// Those that are drawn.
    pub(crate) fn shown(&self, now: Instant) -> impl Iterator<Item = (PlayerId, &Peer, &Track)> {
        self.live(now).filter(move |(.., track)| track.is_shown(now))
    }

    /// Extends every trajectory to cover the coming tick.
    pub(crate) fn predict(&mut self, now: Instant, world: &Namespace) {
        for track in self.0.values_mut().filter_map(|peer| peer.track.as_mut()) {
            track.predict(now, world);
        }
    }
}

impl Peer {
    /// How long nothing has been heard of it.
    pub(crate) fn silence(&self, now: Instant) -> Duration {
        now - self.track.as_ref().map_or(self.since, |track| track.heard)
    }

    /// Keeps a packet, to compare with what others were sent.
    pub(crate) fn remember(&mut self, update: &Update) {
        if self.packets.len() == PACKETS_KEPT {
            self.packets.pop_front();
        }
        self.packets.push_back((update.version, update.packet.clone()));
    }

    pub(crate) fn packet(&self, version: u64) -> Option<&Bytes> {
        self.packets.iter().find(|it| it.0 == version).map(|it| &it.1)
    }

    /// The digest of what this player was sent as `version`.
    pub(crate) fn echo(&self, version: u64) -> Option<Echo> {
        let (player, hash) = (PlayerId::of(&self.key).tag(), blake3::hash(self.packet(version)?));
        Some(Echo { player, version, digest: std::array::from_fn(|index| hash.as_bytes()[index]) })
    }

    pub(crate) fn newest_echo(&self) -> Option<Echo> {
        self.echo(self.packets.back()?.0)
    }

    /// Takes in a checked snapshot.
    pub(crate) fn receive(
        &mut self,
        now: Instant,
        world: &Namespace,
        update: &Update,
        snapshot: Snapshot,
    ) -> (&Track, Continuity) {
        self.remember(update);
        match &mut self.track {
            Some(track) => {
                let was_cut_off = now - track.heard > OUTAGE;
                track.update(now, world, update, snapshot);
                (track, if was_cut_off { Continuity::AfterOutage } else { Continuity::Unbroken })
            }
            none => (none.insert(Track::new(now, world, update, snapshot)), Continuity::First),
        }
    }
}
