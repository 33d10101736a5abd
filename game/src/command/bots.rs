//! The options that add bots.

use clap::builder::RangedU64ValueParser;
use petri::bots::{Kind, Strength};
use petri::rules::Mode;
use petri::session::Session;

/// More than one thread can play for.
const MAX_BOTS: u64 = 1000;
/// The players in a world that nobody else can join, unless the options say.
const LONE_FILL: usize = 30;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Bots {
    /// Add this many bots, each a full peer with its own key [default: 0; headless without --fill, 1]
    #[arg(long, value_name = "N", value_parser = up_to(MAX_BOTS))]
    bots: Option<usize>,
    /// Keep the world at this many players, with bots that make room as people arrive [default: 30
    /// in a mode, in a window that nobody else can join]
    #[arg(long, value_name = "N", value_parser = up_to(Session::MAX_FILL as u64))]
    fill: Option<usize>,
    /// How the bots play
    #[arg(long, value_name = "KIND", default_value = "hunter")]
    bot_kind: Kind,
    /// How well hunters play
    #[arg(long, value_name = "STRENGTH", default_value = "mixed")]
    bot_strength: Choice,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Choice {
    /// Slow and careless: food for a beginner.
    Easy,
    /// Keeps out of reach, and splits for an easy kill.
    Normal,
    /// Quick and accurate, and uses viruses and corners.
    Hard,
    /// Of every seven, four easy, two normal and one hard.
    Mixed,
}

impl Bots {
    /// Whether any were asked for, which skips the lobby.
    #[cfg(feature = "window")]
    pub(super) fn are_chosen(&self) -> bool {
        self.bots.is_some() || self.fill.is_some()
    }

    pub(super) fn add_to(&self, session: &mut Session, headless: bool) -> anyhow::Result<()> {
        let count = self.bots.unwrap_or((headless && self.fill.is_none()).into());
        if self.bot_kind == Kind::Walker {
            anyhow::ensure!(
                self.fill.is_none() && self.bot_strength == Choice::Mixed,
                "--fill and --bot-strength are for hunters, so leave out --bot-kind walker"
            );
            return Ok(session.add_bots(count, Kind::Walker)?);
        }
        let strength = match self.bot_strength {
            Choice::Easy => Some(Strength::Easy),
            Choice::Normal => Some(Strength::Normal),
            Choice::Hard => Some(Strength::Hard),
            Choice::Mixed => None,
        };
        session.add_hunters(count, strength)?;
        let is_alone = !headless && self.bots.is_none() && session.invite().is_none();
        let fills = is_alone && session.definition().mode() != Mode::Classic;
        Ok(session.fill(self.fill.unwrap_or(if fills { LONE_FILL } else { 0 }), strength)?)
    }
}

fn up_to(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(..=most)
}
