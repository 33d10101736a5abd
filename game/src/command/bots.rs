//! The options that add bots.

use clap::builder::RangedU64ValueParser;
use petri::bots::Kind;
use petri::session::{Session, SessionError};

/// More than one thread can play for.
const MAX_BOTS: u64 = 1000;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Bots {
    /// Add this many bots, each a full peer with its own key [default: 0; headless, 1]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(..=MAX_BOTS))]
    bots: Option<usize>,
    /// How the bots play
    #[arg(long, value_name = "KIND", default_value = "hunter")]
    bot_kind: Kind,
}

impl Bots {
    /// Whether any were asked for, which skips the lobby.
    #[cfg(feature = "window")]
    pub(super) fn are_chosen(&self) -> bool {
        self.bots.is_some()
    }

    pub(super) fn add_to(&self, session: &mut Session, headless: bool) -> Result<(), SessionError> {
        session.add_bots(self.bots.unwrap_or(headless.into()), self.bot_kind)
    }
}
