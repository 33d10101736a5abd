//! Watching for cheats, and removing them.

use namecast::collection::Change;
use namecast::{Bytes, Context, Instant, PublicKey, Update};

use super::Player;
use crate::netcode::court::vote_path;
use crate::netcode::evidence::{Offence, examine};
use crate::netcode::glimpses::Glimpse;
use crate::netcode::identity::PlayerId;
use crate::netcode::peers::Track;
use crate::netcode::roster::Member;
use crate::netcode::scene::Notice;
use crate::netcode::seat::Seat;
use crate::netcode::sites::NEAR;
use crate::netcode::trail::Trail;
use crate::netcode::wire::{Accusation, Claim, Echo, Item, Verdict};
use crate::rules::Rect;

/// A claim on where a prey was more than this many seconds ago may fairly be refused as late.
const FAIR_NOTICE: f64 = 0.8;

impl Player {
    pub(super) fn on_accusation(&mut self, cx: &mut Context<'_>, seat: &Seat, change: &Change) {
        let voter = PlayerId::of(&change.author);
        match self.read_entry(change) {
            Some(Accusation::Evidence(first, second)) => {
                if let Some((key, offence)) =
                    examine(&self.world, cx.verifier(), &first, second.as_ref())
                {
                    self.court.note_filed(&key);
                    self.convict(cx, key, offence);
                }
            }
            Some(Accusation::Exhibit(packet)) => self.compare(cx, packet),
            Some(Accusation::Vote(accused, charge)) => {
                if change.path == vote_path(&accused) && accused != seat.key {
                    self.court.count(cx.now(), voter, accused, charge);
                }
            }
            None => self.court.retract(voter, &change.path),
        }
    }

    /// Convicts the writer of `theirs` if this player was sent something else in its place.
    fn compare(&mut self, cx: &mut Context<'_>, theirs: Bytes) {
        let Some(update) = Update::verify(theirs.clone(), cx.verifier()) else { return };
        let peer = self.peers.get(PlayerId::of(&update.author()));
        if let Some(ours) = peer.and_then(|peer| peer.packet(update.version)).cloned()
            && let Some((key, offence)) = examine(&self.world, cx.verifier(), &ours, Some(&theirs))
        {
            self.prove(cx, key, offence, (ours, Some(theirs)));
        }
    }

    /// Convicts on evidence that this player holds, and passes it on.
    pub(super) fn prove(
        &mut self,
        cx: &mut Context<'_>,
        key: PublicKey,
        offence: Offence,
        packets: (Bytes, Option<Bytes>),
    ) {
        if !self.court.is_convicted(&key) {
            self.court.prepare(cx, key, packets);
            self.convict(cx, key, offence);
        }
    }

    pub(super) fn convict(&mut self, cx: &mut Context<'_>, key: PublicKey, offence: Offence) {
        let id = PlayerId::of(&key);
        if !self.court.convict(key) {
            return;
        }
        let listed = self.sites.member(id).map(|member| &member.presence.card.profile);
        let profile = listed.or(self.board.get(id).map(|(_, score)| &score.card.profile));
        let name = profile.map(|profile| profile.name().to_owned());
        self.notify(Notice::Removed { key, name, reason: offence.to_string() });
        self.peers.forget(cx, id);
        self.board.remove(id);
        self.sites.values_mut().for_each(|site| site.roster.remove(&key));
    }

    /// Remembers a grant, as what explains its receiver's growth.
    pub(super) fn note_grant(&mut self, now: Instant, verdict: Verdict) {
        if let Some((track, mass)) = self.peers.track_mut(verdict.to).zip(verdict.mass) {
            track.suspicion.credit(now, verdict.item, mass);
        }
    }

    /// Weighs the snapshot that has just come from `id`, and votes if it is one too many.
    pub(super) fn scrutinise(&mut self, cx: &mut Context<'_>, seat: &Seat, id: PlayerId) {
        let now = cx.now();
        let Some(track) = self.peers.track(id) else { return };
        let (blind, echo) = (!self.can_vouch_for(now, seat, track), track.snapshot.echo);
        let claims = track.snapshot.claims.iter().map(|claim| (&track.trail, claim));
        let own =
            self.avatar.claims.standing().filter(|(claim, _)| claim.item.player() == Some(id));
        let claims = claims.chain(own.map(|(claim, _)| (&self.avatar.published, claim)));
        let fair = claims.filter(|(trail, claim)| self.is_fair(now, trail, claim));
        for item in fair.map(|(_, claim)| claim.item).collect::<Vec<_>>() {
            if let Item::Cell(prey, cell) = item
                && let Some(track) = self.peers.track_mut(prey)
            {
                track.suspicion.owe(now, cell);
            }
        }
        if let Some(packet) = echo.and_then(|echo| self.contradicts(echo)) {
            self.court.exhibit(cx, seat, packet);
        }
        let Some(peer) = self.peers.get_mut(id) else { return };
        let Some(Track { suspicion, snapshot, clock, .. }) = &mut peer.track else { return };
        if blind {
            suspicion.excuse(now);
        }
        if let Some(charge) = suspicion.weigh(now, &self.world.rules, snapshot, clock.lead()) {
            self.court.vote(cx, seat, peer.key, charge);
        }
    }

    /// The packet that this player was sent, if `echo` is of a different one.
    fn contradicts(&self, echo: Echo) -> Option<Bytes> {
        let peer = self.peers.tagged(echo.player)?;
        peer.packet(echo.version).filter(|_| peer.echo(echo.version) != Some(echo)).cloned()
    }

    /// Whether a claim by the player with `trail` is timely and true, as far as can be seen.
    fn is_fair(&self, now: Instant, trail: &Trail, claim: &Claim) -> bool {
        let (Item::Cell(prey, cell), Some(contact)) = (claim.item, claim.contact) else {
            return false;
        };
        self.peers.track(prey).is_some_and(|prey| {
            let age = prey.newest(now, &self.world) - contact.prey_tick as f64;
            age <= self.world.rules.ticks(FAIR_NOTICE) as f64
                && prey.snapshot.cells.iter().any(|it| it.id == cell)
                && trail.bears_out(&self.world, claim, &prey.trail, cell)
        })
    }

    /// Whether this player hears everyone who might be granting mass to the one of `track`.
    fn can_vouch_for(&self, now: Instant, seat: &Seat, track: &Track) -> bool {
        let hears = |prey: PlayerId| {
            prey != seat.id
                && self
                    .peers
                    .track(prey)
                    .map_or(self.sites.member(prey).is_none(), |it| it.is_live(now))
        };
        let circles = track.circles(now, &self.world);
        let mut regions =
            circles.flat_map(|(at, radius)| self.world.regions_in(Rect::of_circle(at, radius)));
        track.snapshot.claims.iter().filter_map(|claim| claim.item.player()).all(hears)
            && regions.all(|region| self.sites.get(&region).is_some_and(|site| site.is_kept(now)))
    }

    /// Those whom an open case calls this player to follow: the accused, and whomever it
    /// is eating or being eaten by.
    pub(super) fn witnessed(&self, now: Instant) -> impl Iterator<Item = PlayerId> {
        self.court.cases(now, &self.sites).into_iter().flat_map(move |accused| {
            let track = self.peers.track(accused).into_iter();
            let parties = track.flat_map(move |track| {
                let prey = track.snapshot.claims.iter().filter_map(|claim| claim.item.player());
                prey.take(2).chain(self.looming_over(now, track).take(2))
            });
            parties.chain([accused])
        })
    }

    /// The sighted players with a larger cell that is about to cover one of `track`'s.
    fn looming_over(&self, now: Instant, track: &Track) -> impl Iterator<Item = PlayerId> {
        self.sites.values().flat_map(move |site| {
            let looms = move |glimpse: &Glimpse| {
                let (centre, radius) = glimpse.circle();
                let mut circles = track.circles(now, &self.world);
                circles.any(|(at, prey)| radius > prey * 1.1 && centre.distance(at) < radius + NEAR)
            };
            let glimpses = site.glimpses.iter().flat_map(move |glimpses| glimpses.guess(now));
            glimpses.filter(looms).flat_map(|it| site.roster.tagged(it.player)).map(Member::id)
        })
    }

    /// Where the accused are.
    pub(super) fn beats(&self, now: Instant) -> Vec<Rect> {
        let tracks = self
            .court
            .cases(now, &self.sites)
            .into_iter()
            .filter_map(|accused| self.peers.track(accused));
        // Following the accused any further would let it drag its witnesses through any number of regions.
        let circles = tracks.flat_map(|track| track.circles(now, &self.world).take(1));
        circles.map(|(centre, radius)| Rect::of_circle(centre, radius + 2.0 * NEAR)).collect()
    }
}
