//! Finding cheats. Each player convicts for itself, on evidence or on a committee's votes.

mod evidence;
mod filing;
mod monitor;
mod observations;
mod votes;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use namecast::collection::Change;
use namecast::{Bytes, Context, Instant, PublicKey, Update};
use tracing::{debug, debug_span};

use self::evidence::examine;
#[cfg(any(test, feature = "native"))]
pub(crate) use self::evidence::read_state;
pub(crate) use self::evidence::{Offence, Rejection, open_state, read_next_snapshot};
#[cfg(test)]
pub(crate) use self::evidence::{check_step, read_snapshot};
use self::filing::Filing;
use self::monitor::Monitor;
pub(crate) use self::observations::Observations;
use self::votes::Votes;
pub(crate) use self::votes::vote_path;
use crate::netcode::local::Local;
use crate::netcode::peers::{Continuity, Peers, Track};
use crate::netcode::regions::Regions;
use crate::netcode::wire::{Accusation, PlayerId, Reply};
use crate::rules::Rect;

/// The most convictions remembered.
const MAX_CONVICTED: usize = 4096;

#[derive(Debug, Default)]
pub(crate) struct FairPlay {
    convicted: BTreeSet<PublicKey>,
    /// The same keys, oldest first.
    conviction_order: VecDeque<PublicKey>,
    monitors: BTreeMap<PlayerId, Monitor>,
    votes: Votes,
    filing: Filing,
}

/// A player that has just been found to cheat, and must be removed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conviction {
    pub key: PublicKey,
    pub offence: Offence,
}

impl FairPlay {
    pub(crate) fn is_convicted(&self, key: &PublicKey) -> bool {
        self.convicted.contains(key)
    }

    pub(crate) fn has_convicted(&self, id: PlayerId) -> bool {
        self.convicted.iter().any(|key| PlayerId::of(key) == id)
    }

    /// The players nearby with fresh votes against them.
    pub(crate) fn accused(&self, now: Instant, regions: &Regions) -> Vec<PlayerId> {
        self.votes.accused(now, regions)
    }

    /// Whom to follow in order to check the accused.
    pub(crate) fn players_to_follow(&self, seen: &Observations<'_>) -> Vec<PlayerId> {
        let accused = self.accused(seen.now, seen.regions).into_iter();
        accused.flat_map(|id| seen.counterparts(id).chain([id])).collect()
    }

    /// Where to watch in order to check the accused.
    pub(crate) fn areas_to_watch(&self, seen: &Observations<'_>) -> Vec<Rect> {
        let accused = self.accused(seen.now, seen.regions).into_iter();
        accused.filter_map(|id| seen.area_around(id)).collect()
    }

    /// Convicts on one or two packets that this player holds, and files them.
    pub(crate) fn prove(
        &mut self,
        cx: &mut Context<'_>,
        key: PublicKey,
        offence: Offence,
        (first, second): (Bytes, Option<Bytes>),
    ) -> Option<Conviction> {
        let conviction = self.convict(key, offence)?;
        self.filing.schedule(cx, key, Accusation::Evidence(first, second));
        Some(conviction)
    }

    /// Takes in the accusation that `change` writes, or its removal.
    pub(crate) fn on_accusation(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        peers: &Peers,
        (change, accusation): (&Change, Option<Accusation>),
    ) -> Option<Conviction> {
        let accuser = PlayerId::of(&change.author);
        match accusation {
            Some(Accusation::Evidence(first, second)) => {
                if let Some((key, offence)) =
                    examine(&local.world, cx.verifier(), &first, second.as_ref())
                {
                    self.filing.cancel(&key);
                    return self.convict(key, offence);
                }
                debug!(?accuser, "ignored evidence that proves nothing");
            }
            Some(Accusation::Exhibit(packet)) => return self.compare(cx, local, peers, packet),
            Some(Accusation::Vote(accused, charge)) => {
                if change.path == vote_path(&accused)
                    && accused != local.key
                    && !self.is_convicted(&accused)
                {
                    self.votes.count(cx.now(), accuser, accused, charge);
                } else {
                    debug!(?accuser, %accused, "ignored a vote");
                }
            }
            None => self.votes.retract(accuser, &change.path),
        }
        None
    }

    /// Convicts the writer of `theirs` if this player was sent something else in its place.
    fn compare(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        peers: &Peers,
        theirs: Bytes,
    ) -> Option<Conviction> {
        let update = Update::verify(theirs.clone(), cx.verifier())?;
        let ours = peers.get(PlayerId::of(&update.author()))?.packet(update.version)?.clone();
        let (key, offence) = examine(&local.world, cx.verifier(), &ours, Some(&theirs))?;
        self.prove(cx, key, offence, (ours, Some(theirs)))
    }

    /// Remembers a grant, as what explains its receiver's growth.
    pub(crate) fn on_reply(&mut self, now: Instant, reply: Reply) {
        if let Some((monitor, mass)) = self.monitors.get_mut(&reply.to).zip(reply.mass) {
            monitor.credit(now, reply.item, mass);
        }
    }

    /// Starts to monitor a player at its first snapshot, and makes allowance for an outage.
    pub(crate) fn on_snapshot(
        &mut self,
        now: Instant,
        id: PlayerId,
        track: &Track,
        continuity: Continuity,
    ) {
        match continuity {
            Continuity::First => {
                self.monitors.insert(id, Monitor::new(now, &track.snapshot, track.clock.lead()));
            }
            Continuity::AfterOutage => {
                _ = self.monitors.entry(id).and_modify(|it| it.on_outage(now))
            }
            Continuity::Unbroken => {}
        }
    }

    /// Checks the newest snapshot of `id` for strikes, and votes if there are enough.
    pub(crate) fn check(&mut self, cx: &mut Context<'_>, seen: &Observations<'_>, id: PlayerId) {
        let &Observations { now, local, peers, .. } = seen;
        let Some((peer, track)) = peers.get(id).zip(peers.track(id)) else { return };
        let _span = debug_span!("check", peer = ?id).entered();
        for (prey, cell) in seen.fair_claims(id, track) {
            self.monitors.entry(prey).and_modify(|monitor| monitor.expect_grant(now, cell));
        }
        if let Some(packet) = track.snapshot.echo.and_then(|echo| seen.contradicts(echo)) {
            self.filing.exhibit(cx, local, packet);
        }
        let Some(monitor) = self.monitors.get_mut(&id) else { return };
        if !seen.hears_all_grants_to(track) {
            monitor.excuse(now);
        }
        if let Some(charge) =
            monitor.check(now, &local.world.rules, &track.snapshot, track.clock.lead())
        {
            self.votes.cast(cx, local, peer.key, charge);
        }
    }

    /// Files the evidence that is due, forgets what is old, and counts the votes.
    pub(crate) fn review(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        peers: &Peers,
        regions: &Regions,
    ) -> Option<Conviction> {
        self.filing.file_due(cx, local);
        self.monitors.retain(|&id, _| peers.track(id).is_some());
        self.votes.expire_own(cx, local);
        let (key, charge) = self.votes.majority(local, regions)?;
        self.convict(key, Offence::Voted(charge))
    }

    /// Returns the conviction, if it is new.
    fn convict(&mut self, key: PublicKey, offence: Offence) -> Option<Conviction> {
        self.votes.forget(&key);
        if !self.convicted.insert(key) {
            return None;
        }
        debug!(%key, ?offence, "convicted a player");
        self.conviction_order.push_back(key);
        if self.conviction_order.len() > MAX_CONVICTED
            && let Some(oldest) = self.conviction_order.pop_front()
        {
            debug!(key = %oldest, "forgot the oldest of too many convictions");
            self.convicted.remove(&oldest);
        }
        Some(Conviction { key, offence })
    }
}
