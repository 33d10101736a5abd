//! The lobby's choices that [`Preferences`](super::Preferences) has no field for.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::bots::Strength;
use crate::netcode::{PlayerId, Team};
use crate::rules::{Mode, WorldDefinition};
use crate::session::{DEFAULT_WORLD, definition_called, presets};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Choices {
    #[serde(with = "by_name")]
    pub world: PresetName,
    /// Without one, the skin follows from a random key.
    #[serde(deserialize_with = "skin", skip_serializing_if = "Option::is_none")]
    pub skin: Option<u8>,
    #[serde(with = "by_name")]
    pub team: Option<Team>,
    /// Without one, the bots are mixed.
    #[serde(with = "by_name")]
    pub strength: Option<Strength>,
}

/// One of a few values, which the lobby shows and a file stores by name.
pub(super) trait Named: Copy + PartialEq {
    fn all() -> impl Iterator<Item = Self>;
    fn name(self) -> &'static str;
}

/// The name of a world that comes with the game.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PresetName(&'static str);

impl PresetName {
    /// The preset whose world is `definition`.
    pub(super) fn of(definition: &WorldDefinition) -> Option<Self> {
        Self::all().find(|preset| preset.definition() == *definition)
    }

    pub(super) fn definition(self) -> WorldDefinition {
        definition_called(self.0)
    }

    pub(super) fn is_classic(self) -> bool {
        self.definition().mode() == Mode::Classic
    }

    /// What its button says.
    pub(super) fn title(self) -> &'static str {
        mode_title(self.definition().mode()).unwrap_or(self.0)
    }

    pub(super) fn blurb(self) -> &'static str {
        presets().find(|preset| preset.name == self.0).map_or("", |preset| preset.blurb)
    }
}

impl Default for PresetName {
    fn default() -> Self {
        Self(DEFAULT_WORLD)
    }
}

impl Named for PresetName {
    fn all() -> impl Iterator<Item = Self> {
        presets().map(|preset| Self(preset.name))
    }

    fn name(self) -> &'static str {
        self.0
    }
}

impl Named for Option<Team> {
    fn all() -> impl Iterator<Item = Self> {
        let teams = Team::in_mode(definition_called("teams").mode());
        [None].into_iter().chain(teams.map(Some))
    }

    fn name(self) -> &'static str {
        self.map_or("Any", Team::name)
    }
}

impl Named for Option<Strength> {
    fn all() -> impl Iterator<Item = Self> {
        [None].into_iter().chain(Strength::ALL.iter().copied().map(Some))
    }

    fn name(self) -> &'static str {
        self.map_or("Mixed", Strength::name)
    }
}

/// What a player calls `mode`, unless it is the classic one.
pub(super) fn mode_title(mode: Mode) -> Option<&'static str> {
    match mode {
        Mode::Classic => None,
        Mode::FreeForAll => Some("Free for all"),
        Mode::Teams(_) => Some("Teams"),
        Mode::Rounds(_) => Some("Rounds"),
    }
}

fn skin<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u8>, D::Error> {
    match Option::deserialize(from)? {
        Some(skin) if skin >= PlayerId::SKINS => {
            Err(Error::custom(format!("a skin is a number from 0 to {}", PlayerId::SKINS - 1)))
        }
        skin => Ok(skin),
    }
}

mod by_name {
    use super::*;

    pub(super) fn serialize<T: Named, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&value.name().to_ascii_lowercase())
    }

    pub(super) fn deserialize<'de, T: Named, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
        let name = String::deserialize(from)?;
        T::all().find(|value| value.name().eq_ignore_ascii_case(&name)).ok_or_else(|| {
            let names: Vec<_> = T::all().map(|value| value.name().to_ascii_lowercase()).collect();
            Error::custom(format!("{name:?} is not one of {}", names.join(", ")))
        })
    }
}
