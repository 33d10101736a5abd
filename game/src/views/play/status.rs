//! What the panels show, which changes too slowly to be worth gathering for every frame.

use namecast::Context;

use crate::netcode::{FeedStatus, Player, PlayerId, Profile, RegionStatus, Standing};
use crate::rules::Rect;

#[derive(Default)]
pub(super) struct Status {
    pub leaders: Vec<Standing>,
    /// The leaders, and those nearby.
    pub known: Vec<Standing>,
    pub population: usize,
    /// The players that the session has counted.
    pub counted: usize,
    /// The other members of the player's party.
    pub party: Vec<PlayerId>,
    /// Whom it is spectating.
    pub watched: Option<PlayerId>,
    pub regions: Vec<RegionStatus>,
    pub feeds: Vec<FeedStatus>,
}

impl Status {
    /// The seconds between two refreshes.
    pub(super) const INTERVAL: f64 = 0.1;

    pub(super) fn of(player: &Player, cx: &Context<'_>) -> Self {
        Self {
            leaders: player.leaderboard(),
            known: player.minimap(),
            population: player.population(),
            counted: 0,
            party: player.party(),
            watched: player.watched(),
            regions: player.regions(cx),
            feeds: player.feeds(cx.now()),
        }
    }

    /// The rank of each leader, and then that of the player if it is none of them. Distant players
    /// below the leaders are unknown, so there the true rank may be worse: "12+".
    pub(super) fn ranks(&self) -> impl Iterator<Item = (String, &Standing)> {
        let leaders =
            (1..).zip(&self.leaders).map(|(rank, standing)| (format!("{rank}."), standing));
        let own = self.known.iter().find(|it| it.own && !self.leaders.iter().any(|it| it.own));
        leaders.chain(own.map(|own| {
            let ahead = self.known.iter().filter(|other| other.mass > own.mass).count();
            (format!("{}+", ahead.max(self.leaders.len()) + 1), own)
        }))
    }

    pub(super) fn watched(&self) -> Option<&Profile> {
        self.known.iter().find(|it| Some(it.player) == self.watched).map(|it| &it.profile)
    }

    /// Who is on the minimap: those in `view`, so that an ambush stays one, and the leader and the
    /// party, so that players can find each other.
    pub(super) fn mapped(&self, view: Rect) -> impl DoubleEndedIterator<Item = &Standing> {
        let leader = self.leaders.first().map(|leader| leader.player);
        self.known.iter().filter(move |it| {
            it.own
                || Some(it.player) == leader
                || self.party.contains(&it.player)
                || view.touches(it.position, it.mass.radius())
        })
    }
}

#[cfg(test)]
mod tests {
    use namecast::PublicKey;

    use super::*;
    use crate::rules::{Mass, Point};

    /// Fourteen players in a row, 1,000 units apart and the heaviest first.
    fn crowd(own: u8) -> Status {
        let standing = |index: u8| Standing {
            player: PlayerId::of(&PublicKey::from_bytes([index; 32])),
            own: index == own,
            profile: Profile::default(),
            mass: Mass::new(f64::from(100 - index)),
            position: Point::new(1000.0 * f64::from(index), 0.0),
        };
        let known: Vec<_> = (0..14).map(standing).collect();
        Status { leaders: known[..10].to_vec(), known, ..Status::default() }
    }

    #[test]
    fn the_own_rank_is_shown_once_wherever_it_is() {
        for (own, rank, rows) in [(3, "4.", 10), (12, "13+", 11)] {
            let status = crowd(own);
            let ranks = status.ranks().filter(|(_, it)| it.own).map(|(rank, _)| rank);
            assert_eq!(
                (ranks.collect::<Vec<_>>(), status.ranks().count()),
                (vec![rank.to_owned()], rows)
            );
        }
    }

    #[test]
    fn the_minimap_has_only_the_leader_the_party_and_those_in_view() {
        let (mut status, view) = (crowd(6), Rect::of_circle(Point::new(6500.0, 0.0), 600.0));
        status.party.push(status.known[12].player);
        let places: Vec<_> = status.mapped(view).map(|it| it.position.x).collect();
        assert_eq!(places, [0.0, 6000.0, 7000.0, 12000.0]);
    }
}
