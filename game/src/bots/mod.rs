//! Players that steer themselves. A bot is a full peer, and sees no more than a person would.

mod hunter;
mod strength;
#[cfg(all(test, feature = "native"))]
mod tests;
mod walker;

use namecast::{App, Context, Event};

use crate::netcode::{Colour, Input, Phase, Player, Profile, Spawn};
use hunter::Hunter;
pub use strength::Strength;
use walker::Walker;

pub(crate) const NAMES: [&str; 24] = [
    "Amoeba",
    "Volvox",
    "Euglena",
    "Stentor",
    "Diatom",
    "Rotifer",
    "Hydra",
    "Yeast",
    "Spore",
    "Vibrio",
    "Coccus",
    "Nostoc",
    "Didinium",
    "Plankton",
    "Phage",
    "Daphnia",
    "Bacillus",
    "Mould",
    "Archaea",
    "Chlorella",
    "Ciliate",
    "Blob",
    "Zygote",
    "Tardigrade",
];

/// How a bot plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "native", derive(clap::ValueEnum))]
pub enum Kind {
    /// Wanders at random, as in the published region-size experiment.
    Walker,
    /// Feeds, flees, chases its prey and splits to kill.
    Hunter,
}

/// A [`Player`] with something to steer it. It starts a new life as soon as it has none.
pub struct Bot {
    player: Player,
    strategy: Strategy,
    spawn: Spawn,
}

enum Strategy {
    Walker(Walker),
    Hunter(Box<Hunter>),
}

impl Bot {
    /// Puts a bot in charge of `player`. The same `seed` makes the same choices. A hunter is of
    /// [`Strength::Normal`].
    pub fn new(player: Player, kind: Kind, spawn: Spawn, seed: u64) -> Self {
        match kind {
            Kind::Walker => {
                let walker = Walker::new(fastrand::Rng::with_seed(seed));
                Self { player, strategy: Strategy::Walker(walker), spawn }
            }
            Kind::Hunter => Self::hunter(player, Strength::Normal, spawn, seed),
        }
    }

    /// The same, for a hunter of any strength.
    pub fn hunter(player: Player, strength: Strength, spawn: Spawn, seed: u64) -> Self {
        let hunter = Hunter::new(strength, fastrand::Rng::with_seed(seed));
        Self { player, strategy: Strategy::Hunter(Box::new(hunter)), spawn }
    }

    /// A name and colour for the bot numbered `number`. Consecutive ones look unlike.
    pub fn profile(number: usize) -> Profile {
        Profile::new(NAMES[number % NAMES.len()], Colour((number as u8).wrapping_mul(97)))
    }

    /// The player that it steers.
    pub fn player(&self) -> &Player {
        &self.player
    }

    /// The player that it steers.
    pub fn player_mut(&mut self) -> &mut Player {
        &mut self.player
    }
}

impl App for Bot {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if matches!(event, Event::Timer) {
            match (self.player.phase(), &mut self.strategy) {
                (Phase::Idle | Phase::Dead, _) => self.player.input(Input::Spawn(self.spawn)),
                (Phase::Alive, Strategy::Walker(walker)) => walker.play(cx.now(), &mut self.player),
                (Phase::Alive, Strategy::Hunter(hunter)) => hunter.play(cx.now(), &mut self.player),
                (Phase::Spawning | Phase::Spectating, _) => {}
            }
        }
        self.player.handle(cx, event);
    }
}
