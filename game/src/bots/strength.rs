//! How well a hunter plays.

/// How well a hunter plays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Strength {
    /// Slow to notice and to turn: food for a beginner.
    Easy,
    /// Keeps out of reach, and splits for an easy kill.
    #[default]
    Normal,
    /// Quick and accurate, and uses viruses and corners.
    Hard,
}

impl Strength {
    /// All of them, weakest first.
    pub const ALL: &[Self] = &[Self::Easy, Self::Normal, Self::Hard];

    /// The strength of the bot numbered `number` in a mix. Seven shares no factor with any number of
    /// teams, so no team gets all the strong ones.
    pub fn mixed(number: usize) -> Self {
        use Strength::{Easy, Hard, Normal};
        [Normal, Easy, Easy, Hard, Easy, Normal, Easy][number % 7]
    }

    /// What it is called.
    pub fn name(self) -> &'static str {
        match self {
            Self::Easy => "Easy",
            Self::Normal => "Normal",
            Self::Hard => "Hard",
        }
    }
}
