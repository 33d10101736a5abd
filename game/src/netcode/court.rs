//! Accusations, and the convictions that this player draws from them for itself.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use namecast::{Bytes, Context, Instant, PublicKey};

use super::evidence::Offence;
use super::identity::PlayerId;
use super::seat::{self, Seat};
use super::sites::Sites;
use super::wire::{Accusation, Charge};

/// The fewest and the most nodes on a panel. A large one is hard for a minority to pack by luck.
const PANEL: (usize, usize) = (5, 25);
/// How long a vote stands unless it convicts, and how long it makes others look.
const VOTE_LIFE: Duration = Duration::from_secs(25);
/// The least time between two exhibits, which a false echo could otherwise provoke at will.
const EXHIBIT_REST: Duration = Duration::from_secs(10);
/// Witnesses wait up to this long before filing evidence, so that one of them is usually enough.
const FILING_SPREAD: Duration = Duration::from_millis(600);
/// The most convictions and votes remembered, and the most cases watched at once.
const MAX_CONVICTED: usize = 4096;
const MAX_VOTES: usize = 4096;
const MAX_CASES: usize = 4;
/// The most pieces of evidence that one player keeps on file.
const MAX_FILED: usize = 8;
const VOTE: &str = "vote/";

#[derive(Debug, Default)]
pub(super) struct Court {
    convicted: BTreeSet<PublicKey>,
    /// The same, oldest first.
    docket: VecDeque<PublicKey>,
    /// By accused, then voter.
    votes: BTreeMap<PublicKey, BTreeMap<PlayerId, (Charge, Instant)>>,
    /// Evidence that nobody has filed yet, and when to.
    unfiled: BTreeMap<PublicKey, (Instant, Accusation)>,
    filed: usize,
    exhibited: Option<Instant>,
}

/// The path of a vote against `accused`.
pub(super) fn vote_path(accused: &PublicKey) -> String {
    format!("{VOTE}{accused}")
}

impl Court {
    pub(super) fn is_convicted(&self, key: &PublicKey) -> bool {
        self.convicted.contains(key)
    }

    /// Returns whether the conviction is new.
    pub(super) fn convict(&mut self, key: PublicKey) -> bool {
        self.votes.remove(&key);
        if !self.convicted.insert(key) {
            return false;
        }
        self.docket.push_back(key);
        if self.docket.len() > MAX_CONVICTED {
            self.docket.pop_front().map(|oldest| self.convicted.remove(&oldest));
        }
        true
    }

    /// Files evidence soon, unless someone else does first.
    pub(super) fn prepare(
        &mut self,
        cx: &mut Context<'_>,
        against: PublicKey,
        packets: (Bytes, Option<Bytes>),
    ) {
        let when = cx.now() + FILING_SPREAD.mul_f64(cx.rng().f64());
        self.unfiled.insert(against, (when, Accusation::Evidence(packets.0, packets.1)));
    }

    pub(super) fn note_filed(&mut self, against: &PublicKey) {
        self.unfiled.remove(against);
    }

    /// Shows a snapshot that another follower seems to have got differently.
    pub(super) fn exhibit(&mut self, cx: &mut Context<'_>, seat: &Seat, packet: Bytes) {
        if self.exhibited.is_none_or(|when| cx.now() - when > EXHIBIT_REST) {
            self.exhibited = Some(cx.now());
            seat::put(cx, seat.board, "exhibit", &Accusation::Exhibit(packet));
        }
    }

    /// Votes against `accused`, unless this player already has.
    pub(super) fn vote(
        &mut self,
        cx: &mut Context<'_>,
        seat: &Seat,
        accused: PublicKey,
        charge: Charge,
    ) {
        if !self.votes.get(&accused).is_some_and(|votes| votes.contains_key(&seat.id)) {
            self.count(cx.now(), seat.id, accused, charge);
            seat::put(cx, seat.board, &vote_path(&accused), &Accusation::Vote(accused, charge));
        }
    }

    pub(super) fn count(
        &mut self,
        now: Instant,
        voter: PlayerId,
        accused: PublicKey,
        charge: Charge,
    ) {
        let held: usize = self.votes.values().map(BTreeMap::len).sum();
        if held < MAX_VOTES && !self.is_convicted(&accused) {
            self.votes.entry(accused).or_default().entry(voter).or_insert((charge, now));
        }
    }

    /// Forgets the vote that was at `path`, if one was.
    pub(super) fn retract(&mut self, voter: PlayerId, path: &str) {
        let accused = path.strip_prefix(VOTE).and_then(|key| key.parse::<PublicKey>().ok());
        accused.and_then(|accused| self.votes.get_mut(&accused)?.remove(&voter));
    }

    /// The listed players with the most votes, if some are fresh.
    pub(super) fn cases(&self, now: Instant, sites: &Sites) -> Vec<PlayerId> {
        let open = self.votes.iter().filter(|(accused, votes)| {
            votes.values().any(|vote| now - vote.1 < VOTE_LIFE)
                && sites.member(PlayerId::of(accused)).is_some()
        });
        let mut cases: Vec<_> = open.collect();
        cases.sort_by_key(|(_, votes)| std::cmp::Reverse(votes.len()));
        cases.into_iter().take(MAX_CASES).map(|(accused, _)| PlayerId::of(accused)).collect()
    }

    /// Files what is due, withdraws this player's old votes, and returns whom a panel has found guilty.
    pub(super) fn sit(
        &mut self,
        cx: &mut Context<'_>,
        seat: &Seat,
        sites: &Sites,
    ) -> Option<(PublicKey, Offence)> {
        let now = cx.now();
        for (_, (_, evidence)) in self.unfiled.extract_if(.., |_, (when, _)| *when <= now) {
            seat::put(cx, seat.board, &format!("evidence/{}", self.filed), &evidence);
            self.filed = (self.filed + 1) % MAX_FILED;
        }
        self.votes.retain(|accused, votes| {
            if votes.get(&seat.id).is_some_and(|vote| now - vote.1 > VOTE_LIFE) {
                votes.remove(&seat.id);
                seat::remove(cx, seat.board, &vote_path(accused));
            }
            !votes.is_empty()
        });
        let mut open = self.votes.iter().filter(|(_, votes)| votes.len() > PANEL.0 / 2);
        open.find_map(|(accused, votes)| {
            Some((*accused, tally(seat, &sites.nearby(), accused, votes)?))
        })
    }
}

/// The finding of the best-ranked nodes nearby, if most of them have voted on one charge.
fn tally(
    seat: &Seat,
    acquaintances: &BTreeMap<PublicKey, PlayerId>,
    accused: &PublicKey,
    votes: &BTreeMap<PlayerId, (Charge, Instant)>,
) -> Option<Offence> {
    let id = PlayerId::of(accused);
    let own_node = *acquaintances.get(accused)?;
    let players = acquaintances.iter().map(|(key, node)| (PlayerId::of(key), *node));
    let mut voices = BTreeMap::<_, Option<Charge>>::new();
    for (player, node) in players.chain([(seat.id, seat.card.node)]).filter(|it| it.1 != own_node) {
        let voice = voices.entry(seat.world.lot(id.bits(), node)).or_default();
        *voice = voice.or(votes.get(&player).map(|vote| vote.0));
    }
    let panel: Vec<_> = voices.into_values().take(PANEL.1).collect();
    let has_majority = |&&charge: &&Charge| {
        2 * panel.iter().filter(|&&voice| voice == Some(charge)).count() > panel.len()
    };
    let charge = panel.iter().flatten().find(has_majority).filter(|_| panel.len() >= PANEL.0)?;
    Some(Offence::Voted(*charge))
}
