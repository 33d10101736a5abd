//! How well a hunter plays.

/// How well a hunter plays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "native", derive(clap::ValueEnum))]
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

    /// What it is called.
    pub fn name(self) -> &'static str {
        match self {
            Self::Easy => "Easy",
            Self::Normal => "Normal",
            Self::Hard => "Hard",
        }
    }
}
