//! Taking in what others publish and write.

use namecast::collection::Change;
use namecast::payload::NeedsNewer;
use namecast::{Context, Instant, PublicKey, SliceHash, Update};

use super::{MAX_SEEN, Player};
use crate::netcode::evidence::{Offence, Rejection, check_step, read_snapshot, read_state};
use crate::netcode::identity::{PlayerId, plain_text};
use crate::netcode::journal::Record;
use crate::netcode::scene::Notice;
use crate::netcode::seat::Seat;
use crate::netcode::stage::Stage;
use crate::netcode::wire::{DecodeError, Item, MAX_CHAT, Message, Snapshot};
use crate::netcode::{board, site};
use crate::rules::Region;

/// How far outside the view chat is heard.
const EARSHOT: f64 = 1000.0;

impl Player {
    pub(super) fn on_change(
        &mut self,
        cx: &mut Context<'_>,
        seat: &Seat,
        slice: SliceHash,
        change: &Change,
    ) {
        let id = PlayerId::of(&change.author);
        if self.court.is_convicted(&change.author) {
            return;
        }
        if slice == seat.board && change.path == board::PATH {
            let score = self.read_entry(change);
            self.board.set(cx, seat, change.author, score);
        } else if slice == seat.board {
            self.on_accusation(cx, seat, change);
        } else if change.path == site::PATH
            && let presence = self.read_entry(change)
            && let Some(site) = self.sites.of_slice(slice)
            && let Some(member) = site.on_presence(cx, seat, change.author, presence)
        {
            let (card, knocked) = (member.presence.card.clone(), member.knocked.is_some());
            // A player that has started again replaces its old self.
            if knocked && self.peers.get(id).is_some_and(|peer| peer.feed.run() != card.run) {
                self.peers.forget(cx, id);
                self.follow(cx, seat, change.author, &card);
            }
            if self.seen.len() < MAX_SEEN {
                self.seen.insert(change.author, card.node);
            }
        }
    }

    /// The value that `change` writes. One that cannot be read counts as removed.
    pub(super) fn read_entry<M: Message>(&mut self, change: &Change) -> Option<M> {
        match M::decode(change.entry.as_ref()?.value()?) {
            Ok(message) => return Some(message),
            Err(DecodeError::NeedsNewer(error)) => self.ignore_newer(change.author, error),
            Err(error) => tracing::debug!(author = %change.author, %error, "ignored an entry"),
        }
        None
    }

    fn ignore_newer(&mut self, author: PublicKey, error: NeedsNewer) {
        tracing::debug!(%author, "ignored a message with an unknown critical part");
        self.needs_newer = Some(error);
    }

    pub(super) fn on_update(&mut self, cx: &mut Context<'_>, seat: &Seat, update: &Update) {
        let id = PlayerId::of(&update.author());
        if self.peers.get(id).is_some_and(|peer| peer.feed == update.feed) {
            return self.on_snapshot(cx, seat, id, update);
        }
        let mut sites = self.sites.values();
        let site =
            sites.find(|site| site.upstream.as_ref().is_some_and(|it| it.feed == update.feed));
        if let Some(region) = site.map(|site| site.region) {
            self.on_state(cx, seat, region, update);
        }
    }

    fn on_state(&mut self, cx: &mut Context<'_>, seat: &Seat, region: Region, update: &Update) {
        let now = cx.now();
        let state = match read_state(&self.world, region, &update.value) {
            Ok(state) => state,
            Err(Rejection::NeedsNewer(error)) => return self.ignore_newer(update.author(), error),
            Err(Rejection::Proves(offence)) => {
                return self.prove(cx, update.author(), offence, (update.packet.clone(), None));
            }
        };
        let Some(site) = self.sites.get_mut(&region) else { return };
        if site.glimpses.is_none() {
            self.next_review = now;
        }
        site.on_state(cx, seat, update.version, &state);
        self.settle(now, seat, region);
        state.verdicts.into_iter().for_each(|verdict| self.note_grant(now, verdict));
    }

    fn on_snapshot(&mut self, cx: &mut Context<'_>, seat: &Seat, id: PlayerId, update: &Update) {
        let now = cx.now();
        let read = match read_snapshot(&self.world, &update.value) {
            Ok(snapshot) => Ok(snapshot),
            Err(Rejection::Proves(offence)) => Err(offence),
            Err(Rejection::NeedsNewer(error)) => {
                self.peers.get_mut(id).into_iter().for_each(|peer| peer.remember(update));
                return self.ignore_newer(update.author(), error);
            }
        };
        let Some(snapshot) = self.check(cx, update, read) else {
            self.avatar.counters.snapshots_rejected += 1;
            return;
        };
        self.avatar.counters.snapshots_verified += 1;
        self.avatar.journal.note(now, Record::Heard(id, update.version));
        self.overhear(now, id, &snapshot);
        self.collect(now, seat, id, &snapshot);
        let Some(peer) = self.peers.get_mut(id) else { return };
        let (is_new, profile) = (peer.track.is_none(), peer.profile.clone());
        let track = peer.hear(now, &self.world, update, snapshot);
        self.avatar.judge(now, seat, id, track);
        if self.stage == Stage::Alive && !self.avatar.is_alive() {
            (self.stage, self.avatar.life.eaten_by) = (Stage::Dead, Some(profile));
        }
        if is_new {
            let at = track.snapshot.eye.point();
            let keeper =
                self.sites.get_mut(&self.world.region_at(at)).and_then(|it| it.keeper.as_mut());
            keeper.into_iter().for_each(|keeper| keeper.has_news = true);
        }
        self.serve_peer(now, seat, id);
        self.publish_regions(cx, seat);
        self.scrutinise(cx, seat, id);
    }

    /// The snapshot in `update`, unless it proves its writer a cheat.
    fn check(
        &mut self,
        cx: &mut Context<'_>,
        update: &Update,
        read: Result<Snapshot, Offence>,
    ) -> Option<Snapshot> {
        let (id, packet) = (PlayerId::of(&update.author()), update.packet.clone());
        let (offence, packets) = match (read, self.peers.track(id)) {
            (Err(offence), _) => (offence, (packet, None)),
            (Ok(snapshot), None) => return Some(snapshot),
            (Ok(_), Some(track)) if update.version <= track.packet.0 => return None,
            (Ok(snapshot), Some(track)) => {
                match check_step(&self.world.rules, &track.snapshot, &snapshot) {
                    Ok(()) => return Some(snapshot),
                    Err(offence) => (offence, (track.packet.1.clone(), Some(packet))),
                }
            }
        };
        self.prove(cx, update.author(), offence, packets);
        None
    }

    /// Takes what a snapshot says to everyone: chat, and things thrown and caught.
    fn overhear(&mut self, now: Instant, id: PlayerId, snapshot: &Snapshot) {
        snapshot.offers.iter().for_each(|&offer| self.flights.launch(now, offer));
        snapshot.claims.iter().for_each(|claim| self.flights.catch(claim.item));
        let is_news = self.peers.track(id).is_none_or(|track| track.snapshot.said != snapshot.said);
        let is_near = self.view().grown(EARSHOT).touches(snapshot.eye.point(), 0.0);
        if let Some((said, peer)) =
            snapshot.said.as_ref().filter(|_| is_news && is_near).zip(self.peers.get(id))
        {
            self.notify(Notice::Chat {
                from: peer.profile.clone(),
                text: plain_text(&said.text, MAX_CHAT),
            });
        }
    }

    /// Takes a prey's answers to this player's claims.
    fn collect(&mut self, now: Instant, seat: &Seat, prey: PlayerId, snapshot: &Snapshot) {
        // A player can give only its own cells, and no more than it was seen to have.
        let had = self.peers.track(prey).map(|track| &track.snapshot);
        let most = had.map(|had| had.body().mass() + (snapshot.gained - had.gained));
        for &verdict in snapshot.verdicts.iter().filter(|it| it.item.player() == Some(prey)) {
            self.note_grant(now, verdict);
            match verdict.mass {
                _ if verdict.to != seat.id => {}
                Some(mass) => {
                    self.avatar.receive(
                        now,
                        &self.world.rules,
                        verdict.item,
                        mass.min(most.unwrap_or(mass)),
                    );
                }
                None => self.avatar.claims.withdraw(|item| item == verdict.item),
            }
        }
        let is_gone = |cell| snapshot.cells.iter().all(|it| it.id != cell);
        self.avatar.claims.withdraw(
            |item| matches!(item, Item::Cell(owner, cell) if owner == prey && is_gone(cell)),
        );
    }
}
