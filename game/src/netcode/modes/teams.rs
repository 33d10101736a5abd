//! A team's chat, and its share of the mass.

use std::time::Duration;

use namecast::Context;

use crate::netcode::local::{self, Local};
use crate::netcode::view::Standing;
use crate::netcode::wire::{Team, TeamLine};
use crate::rules::{Mass, Mode};
use crate::timer::Timer;

/// How long a line stays on the board. It is gone before its renewal could be taken for a new one.
const LINE_LIFETIME: Duration = Duration::from_secs(10);

/// This player's lines to its team. They go by the board, so they reach team-mates anywhere.
#[derive(Debug, Default)]
pub(crate) struct TeamChat {
    unsent: Option<String>,
    removal: Option<Timer>,
}

impl TeamChat {
    pub(crate) fn say(&mut self, text: String) {
        self.unsent = Some(text);
    }

    pub(crate) fn update(&mut self, cx: &mut Context<'_>, local: &Local) {
        if let Some(text) = self.unsent.take() {
            let line = TeamLine { profile: local.card.profile.clone(), text };
            local.put(cx, local.board, TeamLine::PATH, &line);
            self.removal = Some(Timer::at(cx.now() + LINE_LIFETIME));
        } else if self.removal.take_if(|it| it.is_due(cx.now())).is_some() {
            local::remove(cx, local.board, TeamLine::PATH);
        }
    }
}

/// Each team of `mode`, with the mass of its members among `standings`.
pub(crate) fn team_masses(mode: Mode, standings: &[Standing]) -> Vec<(Team, Mass)> {
    let mass = |team| {
        standings.iter().filter(|it| it.player.team(mode) == Some(team)).map(|it| it.mass).sum()
    };
    Team::in_mode(mode).map(|team| (team, mass(team))).collect()
}
