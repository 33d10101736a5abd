//! What a recording needs of a player, beyond the signed packets.

use namecast::Instant;

use super::Player;
use crate::netcode::tap::{Overview, Tapped, Tick};
use crate::netcode::wire::Position;

impl Player {
    /// Tells the tap of the tick that has just been played.
    pub(super) fn tap_tick(&self, now: Instant) {
        let tap = &self.config.tap;
        tap.send(now, || Tapped::Tick(self.decisions(now)));
        if tap.wants_overview(now) {
            tap.send(now, || Tapped::Overview(self.overview()));
            for joined in self.engine.regions.iter().filter(|it| !it.is_kept(now)) {
                tap.send(now, || Tapped::Unkept(joined.region, joined.contents.state()));
            }
        }
    }

    fn decisions(&self, now: Instant) -> Tick {
        let claims = self.engine.avatar.claims.active();
        Tick {
            followed: self.engine.peers.iter().map(|(id, _)| id).collect(),
            claimed: claims.filter(|it| it.1 == now).map(|(claim, _)| claim.item).collect(),
            spectated: self.engine.lifecycle.spectated(),
        }
    }

    fn overview(&self) -> Overview {
        let leaders = self.leaderboard().into_iter();
        let winner = self.round().and_then(|round| round.winner);
        Overview {
            leaders: leaders.map(|it| (it.player, it.mass, Position::of(it.position))).collect(),
            winner: winner.map(|it| (it.player, it.profile, it.mass)),
        }
    }
}
