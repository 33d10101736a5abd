//! Votes against players, and the committee whose majority convicts.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use namecast::{Context, Instant, PublicKey};
use tracing::debug;

use crate::netcode::local::{self, Local};
use crate::netcode::regions::Regions;
use crate::netcode::wire::{Accusation, Charge, PlayerId};

/// The fewest and the most nodes on a committee. In a large one, a minority is seldom the
/// majority by chance.
const MIN_COMMITTEE: usize = 5;
const MAX_COMMITTEE: usize = 25;
/// How long a vote lasts unless it convicts, and how long it makes others follow the accused.
const VOTE_LIFETIME: Duration = Duration::from_secs(25);
/// The most votes remembered, and the most accused players followed at once.
const MAX_VOTES: usize = 4096;
const MAX_ACCUSED: usize = 4;
const PATH_PREFIX: &str = "vote/";

/// The votes against one player, by voter, each with the time when it came.
type Ballots = BTreeMap<PlayerId, (Charge, Instant)>;

#[derive(Debug, Default)]
pub(super) struct Votes(BTreeMap<PublicKey, Ballots>);

/// The path of a vote against `accused`.
pub(crate) fn vote_path(accused: &PublicKey) -> String {
    format!("{PATH_PREFIX}{accused}")
}

impl Votes {
    /// Votes against `accused`, unless this player already has.
    pub(super) fn cast(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        accused: PublicKey,
        charge: Charge,
    ) {
        if !self.0.get(&accused).is_some_and(|ballots| ballots.contains_key(&local.id)) {
            self.count(cx.now(), local.id, accused, charge);
            local.put(cx, local.board, &vote_path(&accused), &Accusation::Vote(accused, charge));
        }
    }

    pub(super) fn count(
        &mut self,
        now: Instant,
        voter: PlayerId,
        accused: PublicKey,
        charge: Charge,
    ) {
        if self.0.values().map(BTreeMap::len).sum::<usize>() >= MAX_VOTES {
            return debug!(?voter, "dropped a vote: too many are held");
        }
        debug!(?voter, %accused, ?charge, "counted a vote");
        self.0.entry(accused).or_default().entry(voter).or_insert((charge, now));
    }

    /// Forgets the vote that was at `path`, if one was.
    pub(super) fn retract(&mut self, voter: PlayerId, path: &str) {
        if let Some(accused) = path.strip_prefix(PATH_PREFIX).and_then(|key| key.parse().ok())
            && self.0.get_mut::<PublicKey>(&accused).and_then(|it| it.remove(&voter)).is_some()
        {
            debug!(?voter, %accused, "a vote was retracted");
        }
    }

    pub(super) fn forget(&mut self, accused: &PublicKey) {
        self.0.remove(accused);
    }

    /// Withdraws this player's old votes.
    pub(super) fn expire_own(&mut self, cx: &mut Context<'_>, local: &Local) {
        self.0.retain(|accused, ballots| {
            if ballots.get(&local.id).is_some_and(|vote| cx.now() - vote.1 > VOTE_LIFETIME) {
                debug!(%accused, "withdrew a vote");
                ballots.remove(&local.id);
                local::remove(cx, local.board, &vote_path(accused));
            }
            !ballots.is_empty()
        });
    }

    /// The listed players with the most votes, if some are fresh.
    pub(super) fn accused(&self, now: Instant, regions: &Regions) -> Vec<PlayerId> {
        let open = self.0.iter().filter(|(accused, ballots)| {
            ballots.values().any(|vote| now - vote.1 < VOTE_LIFETIME)
                && regions.entry(PlayerId::of(accused)).is_some()
        });
        let mut open: Vec<_> = open.collect();
        open.sort_by_key(|(_, ballots)| Reverse(ballots.len()));
        open.into_iter().take(MAX_ACCUSED).map(|(accused, _)| PlayerId::of(accused)).collect()
    }

    /// A player against whom a committee has a majority, and on what charge.
    pub(super) fn majority(&self, local: &Local, regions: &Regions) -> Option<(PublicKey, Charge)> {
        let mut open = self.0.iter().filter(|(_, ballots)| ballots.len() > MIN_COMMITTEE / 2);
        open.find_map(|(accused, ballots)| {
            Some((*accused, tally(local, &regions.lately_listed(), accused, ballots)?))
        })
    }
}

/// The charge on which most of the best-ranked of `nodes` have voted. Each node has one vote.
fn tally(
    local: &Local,
    nodes: &BTreeMap<PublicKey, PlayerId>,
    accused: &PublicKey,
    ballots: &Ballots,
) -> Option<Charge> {
    let (id, accused_node) = (PlayerId::of(accused), *nodes.get(accused)?);
    let players = nodes.iter().map(|(key, node)| (PlayerId::of(key), *node));
    let voters = players.chain([(local.id, local.card.node)]).filter(|it| it.1 != accused_node);
    let mut by_rank = BTreeMap::<_, Option<Charge>>::new();
    for (player, node) in voters {
        let vote = by_rank.entry(local.world.rank_hash(id.bits(), node)).or_default();
        *vote = vote.or(ballots.get(&player).map(|ballot| ballot.0));
    }
    let committee: Vec<_> = by_rank.into_values().take(MAX_COMMITTEE).collect();
    let has_majority = |&charge: &Charge| {
        2 * committee.iter().filter(|&&vote| vote == Some(charge)).count() > committee.len()
    };
    committee
        .iter()
        .flatten()
        .copied()
        .find(has_majority)
        .filter(|_| committee.len() >= MIN_COMMITTEE)
}
