//! The worlds that every copy of the game knows by name.

use crate::rules::{Extent, Mass, Mode, Schedule, World, WorldDefinition};

/// The world that players meet in when they name none.
pub const DEFAULT_WORLD: &str = MODES[0].name;

/// A world that comes with the game.
#[derive(Debug)]
pub struct Preset {
    /// What `--world` calls it.
    pub name: &'static str,
    /// What sets it apart.
    pub blurb: &'static str,
    adjust: fn(&mut World),
    mode: Mode,
}

impl Preset {
    /// Its world.
    pub fn definition(&self) -> WorldDefinition {
        let mut world = World::named(self.name);
        (self.adjust)(&mut world);
        WorldDefinition::new(world, self.mode)
    }
}

const MODES: [Preset; 3] = [
    Preset {
        name: "agar",
        blurb: "Everyone against everyone, with food everywhere.",
        adjust: lively,
        mode: Mode::FreeForAll,
    },
    Preset {
        name: "teams",
        blurb: "Red, Blue and Yellow fight for the largest share of the mass.",
        adjust: lively,
        mode: Mode::Teams(3),
    },
    Preset {
        name: "rounds",
        blurb: "Three minutes in a shrinking dish. The heaviest at the end wins.",
        adjust: lively,
        mode: Mode::Rounds(Schedule::new(180, 2000)),
    },
];

fn lively(world: &mut World) {
    let rules = &mut world.rules;
    (rules.pellet_area, rules.regrow_seconds, rules.virus_area) = (16_000.0, 15.0, 1_500_000.0);
    (rules.merge_seconds, rules.decay, rules.shield_seconds) = (12.0, 0.007, 4.0);
}

/// The classic worlds, which version 0.1.0 has too.
pub const PRESETS: [Preset; 5] = [
    Preset {
        name: "dish",
        blurb: "The classic rules, in a world for a few friends.",
        adjust: |_| {},
        mode: Mode::Classic,
    },
    Preset {
        name: "drop",
        blurb: "Room for two, and nowhere to run.",
        adjust: |world| {
            (world.extent, world.region_size) = (Extent::Bounded(1), 2000);
            world.rules.pellet_area = 10_000.0;
        },
        mode: Mode::Classic,
    },
    Preset {
        name: "broth",
        blurb: "Thick with food, and cells merge sooner: a fast round.",
        adjust: |world| {
            world.rules.start_mass = Mass::new(15.0);
            world.rules.pellet_area = 20_000.0;
            world.rules.merge_seconds = 12.0;
            world.rules.decay = 0.003;
        },
        mode: Mode::Classic,
    },
    Preset {
        name: "pond",
        blurb: "Seven times the room of the dish, for a crowd.",
        adjust: |world| world.extent = Extent::Bounded(8),
        mode: Mode::Classic,
    },
    Preset {
        name: "ocean",
        blurb: "No walls: it goes on for as long as you swim.",
        adjust: |world| world.extent = Extent::Endless,
        mode: Mode::Classic,
    },
];

/// All worlds that come with the game. The first is the default.
pub fn presets() -> impl Iterator<Item = &'static Preset> + Clone {
    MODES.iter().chain(&PRESETS)
}

/// The world of [`presets`] called `name`, or else a classic one of that name.
pub fn definition_called(name: &str) -> WorldDefinition {
    presets()
        .find(|it| it.name == name)
        .map_or_else(|| World::named(name).into(), Preset::definition)
}

/// The classic preset called `name`, or else a world of that name with the default rules.
pub fn world_called(name: &str) -> World {
    let mut world = World::named(name);
    if let Some(preset) = PRESETS.iter().find(|preset| preset.name == name) {
        (preset.adjust)(&mut world);
    }
    world
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_is_playable_and_the_first_is_the_default() {
        assert_eq!(world_called(PRESETS[0].name), World::default());
        for preset in &PRESETS {
            assert_eq!(world_called(preset.name).check(), Ok(()), "{}", preset.name);
        }
    }
}
