//! The worlds that every copy of the game knows by name.

use crate::rules::{Extent, Mass, World};

/// A world that comes with the game.
#[derive(Debug)]
pub struct Preset {
    /// What `--world` calls it.
    pub name: &'static str,
    /// What sets it apart.
    pub blurb: &'static str,
    adjust: fn(&mut World),
}

/// The worlds that come with the game. The first is the default.
pub const PRESETS: [Preset; 5] = [
    Preset {
        name: "dish",
        blurb: "The classic rules, in a world for a few friends.",
        adjust: |_| {},
    },
    Preset {
        name: "drop",
        blurb: "Room for two, and nowhere to run.",
        adjust: |world| {
            (world.extent, world.region_size) = (Extent::Bounded(1), 2000);
            world.rules.pellet_area = 10_000.0;
        },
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
    },
    Preset {
        name: "pond",
        blurb: "Seven times the room of the dish, for a crowd.",
        adjust: |world| world.extent = Extent::Bounded(8),
    },
    Preset {
        name: "ocean",
        blurb: "No walls: it goes on for as long as you swim.",
        adjust: |world| world.extent = Extent::Endless,
    },
];

/// The preset called `name`, or else a world of that name with the default rules.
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
