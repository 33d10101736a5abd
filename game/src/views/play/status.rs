//! What the panels show, which changes too slowly to be worth gathering for every frame.

use namecast::Context;

use crate::netcode::{FeedStatus, Player, RegionStatus, Standing};

pub(super) struct Status {
    pub leaders: Vec<Standing>,
    pub nearby: Vec<Standing>,
    pub population: usize,
    pub regions: Vec<RegionStatus>,
    pub feeds: Vec<FeedStatus>,
}

impl Status {
    /// The seconds between two refreshes.
    pub(super) const INTERVAL: f64 = 0.1;

    pub(super) fn of(player: &Player, cx: &Context<'_>) -> Self {
        Self {
            leaders: player.leaderboard(),
            nearby: player.minimap(),
            population: player.population(),
            regions: player.regions(cx),
            feeds: player.feeds(cx.now()),
        }
    }
}
