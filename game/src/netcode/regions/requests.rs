//! A player's claims and offers, as a keeper serves them.

use namecast::Instant;

use super::contents::{Contents, Landing};
use crate::netcode::avatar::Avatar;
use crate::netcode::local::Local;
use crate::netcode::transfers::can_wait;
use crate::netcode::wire::{Claim, MAX_REPLIES, Namespace, Offer, PlayerId, Reply, Snapshot};
use crate::rules::{Body, Point};

/// With this many grants to repeat, a state goes out at once, so that room is made for more.
const MAX_WAITING: usize = MAX_REPLIES * 3 / 4;

/// What one player asks of keepers.
pub(crate) struct Requests {
    player: PlayerId,
    body: Body,
    claims: Vec<Claim>,
    offers: Vec<Offer>,
    /// It is the keeper, and nobody sees it, so its pellets and blobs can wait for the heartbeat.
    is_unseen: bool,
}

/// What came of a player's requests.
#[derive(Default)]
pub(crate) struct Served {
    pub grants: Vec<Reply>,
    /// The viruses that its blobs made shoot: from where, and which way.
    pub shots: Vec<(Point, Point)>,
}

impl Requests {
    pub(crate) fn of(player: PlayerId, snapshot: &Snapshot) -> Self {
        let (claims, offers) = (snapshot.claims.clone(), snapshot.offers.clone());
        Self { player, body: snapshot.body(), claims, offers, is_unseen: false }
    }

    pub(crate) fn own(local: &Local, avatar: &Avatar) -> Self {
        Self {
            player: local.id,
            body: avatar.body.clone(),
            claims: avatar.claims.active().map(|(&claim, _)| claim).collect(),
            offers: avatar.offers.iter().map(|&(offer, _)| offer).collect(),
            is_unseen: avatar.publisher.is_unseen,
        }
    }

    /// Serves those that are for `contents`. Returns whether its followers should hear at once.
    pub(super) fn serve(
        &self,
        now: Instant,
        world: &Namespace,
        contents: &mut Contents,
        served: &mut Served,
    ) -> bool {
        let mut is_news = false;
        contents.replies.acknowledge(self.player, &self.claims);
        for offer in &self.offers {
            match contents.adopt(now, world, offer) {
                Landing::Nothing => continue,
                Landing::Adopted => {}
                Landing::Shot { from, direction } => served.shots.push((from, direction)),
            }
            is_news = true;
        }
        for claim in &self.claims {
            let grant = contents.grant(now, world, (self.player, &self.body), claim);
            let waits =
                can_wait(world.mode, claim.item) && contents.replies.list().len() < MAX_WAITING;
            is_news |= grant.is_some() && !waits && (!self.is_unseen || claim.item.is_virus());
            served.grants.extend(grant);
        }
        is_news
    }
}
