//! What a player does with a snapshot or a region's state.

use namecast::{Context, Update};
use tracing::debug;

use super::Engine;
use crate::netcode::avatar::Record;
use crate::netcode::fair_play::{
    Conviction, Observations, Rejection, open_state, read_next_snapshot,
};
use crate::netcode::local::Local;
use crate::netcode::peers::Continuity;
use crate::netcode::player::lifecycle::Lifecycle;
use crate::netcode::player::notices::{News, Notice};
use crate::netcode::regions::Requests;
use crate::netcode::wire::{Item, MAX_CHAT, PlayerId, Profile, Snapshot, plain_text};
use crate::rules::Region;
use crate::timer::Timer;

/// How far outside the view chat is heard.
const CHAT_RANGE: f64 = 1000.0;

impl Engine {
    pub(crate) fn on_update(&mut self, cx: &mut Context<'_>, local: &Local, update: &Update) {
        let id = PlayerId::of(&update.author());
        let is_checked = self.liveness.hear(cx.now(), &update.feed);
        if self.peers.get(id).is_some_and(|peer| peer.feed == update.feed) {
            local.tap.update(cx.now(), update);
            match read_next_snapshot(&local.world, update, self.peers.track(id)) {
                Ok(snapshot) => self.on_snapshot(cx, local, update, snapshot),
                Err(rejection) => {
                    match (&rejection, self.peers.get_mut(id)) {
                        (Rejection::NeedsNewer(_), Some(peer)) => peer.remember(update),
                        _ => self.avatar.stats.counters.snapshots_rejected += 1,
                    }
                    self.reject(cx, update, rejection);
                }
            }
        } else if let Some(joined) = self.regions.of_feed(&update.feed) {
            local.tap.update(cx.now(), update);
            self.on_state(cx, local, joined.region, update);
        } else if !is_checked {
            debug!(writer = ?id, "ignored an update of a feed that is no longer followed");
        }
    }

    fn on_state(&mut self, cx: &mut Context<'_>, local: &Local, region: Region, update: &Update) {
        let now = cx.now();
        let state = match open_state(&local.world, region, update) {
            Ok(state) => state,
            Err(rejection) => return self.reject(cx, update, rejection),
        };
        // A region's first sightings may show players that should be followed.
        if self.regions.get(region).is_some_and(|it| it.sightings.is_none()) {
            self.next_review = Timer::default();
        }
        self.regions.on_state(cx, local, region, (update.version, &state));
        self.regions.settle(now, local, region, &mut self.avatar, &self.projectiles);
        state.replies.into_iter().for_each(|reply| self.fair_play.on_reply(now, reply));
    }

    fn on_snapshot(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        update: &Update,
        snapshot: Snapshot,
    ) {
        let (now, id) = (cx.now(), PlayerId::of(&update.author()));
        self.avatar.stats.counters.snapshots_verified += 1;
        self.avatar.journal.note(now, Record::Heard(id, update.version));
        snapshot.offers.iter().for_each(|&offer| self.projectiles.launch(now, offer));
        snapshot.claims.iter().for_each(|claim| self.projectiles.mark_eaten(claim.item));
        self.hear_chat(local, id, &snapshot);
        self.notice_kill(local, id, &snapshot);
        let own_cells = snapshot.replies.iter().filter(|it| it.item.player() == Some(id));
        own_cells.for_each(|&reply| self.fair_play.on_reply(now, reply));
        let previous = self.peers.track(id).map(|track| &track.snapshot);
        let has_appeared = previous.is_some_and(|it| it.spawning) && !snapshot.spawning;
        self.avatar.settle_claims(now, local, id, previous, &snapshot);

        let Some(peer) = self.peers.get_mut(id) else { return };
        let profile = peer.profile.clone();
        let (track, continuity) = peer.receive(now, &local.world, update, snapshot);
        self.fair_play.on_snapshot(now, id, track, continuity);
        self.avatar.answer_claims(now, local, id, track);
        if self.lifecycle == Lifecycle::Alive && !self.avatar.is_alive() {
            self.lifecycle.enter(Lifecycle::Dead);
            self.leaderboard.report_death(cx, local, profile.clone());
            let (eater, prey) = (profile.clone(), local.card.profile.clone());
            self.notices.report(News::Kill { eater, prey, eater_id: Some(id), prey_id: local.id });
            (self.avatar.stats.life.eaten_by, self.avatar.stats.killer) = (Some(profile), Some(id));
        }

        if self.regions.kept().next().is_some() {
            if continuity == Continuity::First || has_appeared {
                self.regions.publish_soon(local.world.region_at(track.snapshot.eye.point()));
            }
            let requests = Requests::of(id, &track.snapshot);
            self.serve(now, local, &requests);
            self.regions.publish(cx, local, &self.avatar, &self.peers);
        }
        let Self { avatar, peers, regions, fair_play, .. } = self;
        fair_play.check(cx, &Observations { now, local, avatar, peers, regions }, id);
    }

    fn hear_chat(&mut self, local: &Local, id: PlayerId, snapshot: &Snapshot) {
        if let Some((chat, peer)) = snapshot.chat.as_ref().zip(self.peers.get(id))
            && peer.track.as_ref().is_none_or(|track| track.snapshot.chat != snapshot.chat)
            && self.view_of(local).rect().grown(CHAT_RANGE).touches(snapshot.eye.point(), 0.0)
        {
            let (from, text) = (peer.profile.clone(), plain_text(&chat.text, MAX_CHAT));
            self.notices.push(Notice::Chat { from, text });
        }
    }

    /// Reports it if the player `id` has granted its last cell in `snapshot`.
    fn notice_kill(&mut self, local: &Local, id: PlayerId, snapshot: &Snapshot) {
        let Some((peer, track)) = self.peers.get(id).zip(self.peers.track(id)) else { return };
        let had = |item| track.snapshot.cells.iter().any(|cell| item == Item::Cell(id, cell.id));
        if snapshot.cells.is_empty()
            && let Some(grant) =
                snapshot.replies.iter().rfind(|it| it.mass.is_some() && had(it.item))
            && let Some(eater) = self.profile_of(local, grant.to)
        {
            let (eater, prey) = (eater.clone(), peer.profile.clone());
            self.notices.report(News::Kill { eater, prey, eater_id: Some(grant.to), prey_id: id });
        }
    }

    fn profile_of<'a>(&'a self, local: &'a Local, id: PlayerId) -> Option<&'a Profile> {
        let own = (id == local.id).then_some(&local.card);
        let listed = self.regions.entry(id).map(|entry| &entry.presence.card);
        let card = own.or(listed).or(self.leaderboard.get(id).map(|(_, score)| &score.card));
        card.map(|card| &card.profile).or(self.peers.get(id).map(|peer| &peer.profile))
    }

    fn reject(&mut self, cx: &mut Context<'_>, update: &Update, rejection: Rejection) {
        let (author, packet) = (update.author(), update.packet.clone());
        let (offence, packets) = match rejection {
            Rejection::Proves(offence) => (offence, (packet, None)),
            Rejection::ProvesAfter(earlier, offence) => (offence, (earlier, Some(packet))),
            Rejection::Outdated => return debug!(%author, "ignored an outdated snapshot"),
            Rejection::NeedsNewer(error) => return self.notices.ignored_newer(author, error),
        };
        let conviction = self.fair_play.prove(cx, author, offence, packets);
        self.remove_cheat(cx, conviction);
    }

    pub(super) fn remove_cheat(&mut self, cx: &mut Context<'_>, conviction: Option<Conviction>) {
        let Some(Conviction { key, offence }) = conviction else { return };
        let id = PlayerId::of(&key);
        let listed = self.regions.entry(id).map(|entry| &entry.presence.card);
        let card = listed.or(self.leaderboard.get(id).map(|(_, score)| &score.card));
        let name = card.map(|card| card.profile.name().to_owned());
        self.notices.push(Notice::Removed { key, name, reason: offence.to_string() });
        self.peers.unfollow(cx, id);
        self.leaderboard.remove(id);
        self.rounds.ballots.disqualify(id);
        self.party.iter_mut().for_each(|party| party.remove(id));
        self.regions.remove_player(&key);
    }
}
