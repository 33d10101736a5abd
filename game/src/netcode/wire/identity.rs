//! Who a player is, and how it looks.

use std::fmt::{self, Debug, Formatter};
use std::ops::RangeInclusive;
use std::sync::Arc;

use namecast::PublicKey;
use serde::{Deserialize, Serialize};

use crate::rules::Mode;

/// The first eight bytes of a player's key, which stand for it in claims and grants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlayerId([u8; 8]);

/// The first three bytes of a key: enough to tell apart the players of one region.
pub(crate) type Tag = [u8; 3];

impl PlayerId {
    /// How many skins there are.
    pub const SKINS: u8 = 12;

    /// The id of the player that signs with `key`.
    pub fn of(key: &PublicKey) -> Self {
        Self(std::array::from_fn(|index| key.as_bytes()[index]))
    }

    /// Its bytes as a number.
    pub fn bits(self) -> u64 {
        u64::from_be_bytes(self.0)
    }

    /// Which skin its cells wear. To pick a skin, a player draws keys until one has it.
    pub fn skin(self) -> u8 {
        self.0[7] % Self::SKINS
    }

    /// Its team in `mode`, if that has teams. It cannot change sides without changing its key.
    pub fn team(self, mode: Mode) -> Option<Team> {
        Team::in_mode(mode).cycle().nth(self.0[6].into())
    }

    pub(crate) fn tag(self) -> Tag {
        std::array::from_fn(|index| self.0[index])
    }

    /// All ids that start with `tag`.
    pub(crate) fn all_with([a, b, c]: Tag) -> RangeInclusive<Self> {
        Self([a, b, c, 0, 0, 0, 0, 0])..=Self([a, b, c, 255, 255, 255, 255, 255])
    }
}

impl Debug for PlayerId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.bits())
    }
}

/// One of the sides in a world of teams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Team(u8);

impl Team {
    const LOOKS: [(&str, Colour); Mode::MAX_TEAMS as usize] = [
        ("Red", Colour(253)),
        ("Blue", Colour(150)),
        ("Yellow", Colour(34)),
        ("Violet", Colour(200)),
    ];

    /// The teams of `mode`, which may be none.
    pub fn in_mode(mode: Mode) -> impl Iterator<Item = Self> + Clone {
        let count = if let Mode::Teams(count) = mode { count } else { 0 };
        (0..count.min(Mode::MAX_TEAMS)).map(Self)
    }

    /// What it is called, which is its colour.
    pub fn name(self) -> &'static str {
        Self::LOOKS[usize::from(self.0)].0
    }

    /// The colour of all its members.
    pub fn colour(self) -> Colour {
        Self::LOOKS[usize::from(self.0)].1
    }
}

/// A hue, in 256ths of the colour wheel from red. The theme supplies the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Colour(pub u8);

impl Colour {
    /// A random hue among those that are least like any of `taken`.
    pub(crate) fn unlike(taken: &[Self], rng: &mut fastrand::Rng) -> Self {
        let hues = (0..=u8::MAX).map(Self);
        let widest = hues.clone().map(|hue| hue.distance(taken)).max().unwrap_or_default();
        // Two players who choose at the same moment should not both take the very best.
        let free: Vec<_> = hues.filter(|hue| hue.distance(taken) >= widest - widest / 3).collect();
        rng.choice(free).unwrap_or_default()
    }

    /// The steps round the wheel to the nearest of `others`.
    pub(crate) fn distance(self, others: &[Self]) -> u8 {
        let steps = |other: &Self| (self.0.wrapping_sub(other.0) as i8).unsigned_abs();
        others.iter().map(steps).min().unwrap_or(u8::MAX)
    }
}

/// A player's name and colour. The name is always safe to draw. Cloning one shares it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(String, Colour)", into = "(String, Colour)")]
pub struct Profile {
    name: Arc<str>,
    colour: Colour,
}

impl Profile {
    /// The most bytes in a name.
    pub const MAX_NAME: usize = 32;

    /// Drops the control characters from `name`, and cuts it to fit.
    pub fn new(name: &str, colour: Colour) -> Self {
        Self { name: plain_text(name, Self::MAX_NAME).into(), colour }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The colour.
    pub fn colour(&self) -> Colour {
        self.colour
    }

    pub(crate) fn with_colour(&self, colour: Colour) -> Self {
        Self { name: self.name.clone(), colour }
    }
}

impl From<(String, Colour)> for Profile {
    fn from((name, colour): (String, Colour)) -> Self {
        Self::new(&name, colour)
    }
}

impl From<Profile> for (String, Colour) {
    fn from(profile: Profile) -> Self {
        (profile.name.to_string(), profile.colour)
    }
}

/// `text` without control characters and changes of direction, in at most `limit` bytes.
pub(crate) fn plain_text(text: &str, limit: usize) -> String {
    let steers = |it: char| matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let plain: String = text.chars().filter(|&it| !it.is_control() && !steers(it)).collect();
    let plain = plain.trim_start();
    plain[..plain.floor_char_boundary(limit)].trim_end().to_owned()
}
