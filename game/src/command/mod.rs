//! The command line.

mod bots;
mod headless;
mod output;
mod play;
mod record;
mod replay;

use anyhow::ensure;
use clap::{Parser, Subcommand};
use petri::recording::RecordFile;

const EXAMPLES: &str = "\
Examples:
  petri                                 open the lobby
  petri --fill 30                       play against bots; nothing leaves this machine
  petri --world rounds                  the same, in timed rounds; or --world teams
  petri --lan                           play with everyone on the local network
  petri --peer relay.example            play through a relay
  petri --peer relay.example --direct   the same, and play on if the relay goes
  petri --listen 0.0.0.0:6367 --private host a game, and print its invite
  petri --listen 0.0.0.0:6367 --map-port
                                        host from home, if the router will forward the port
  petri --web target/web                open the lobby, and host for browsers too
  petri --record game.petri             open the lobby, and record the game
  petri replay game.petri               watch a recording, and check it
  petri replay game.petri --headless --json
  petri --headless --bots 4 --seconds 10 --json
  petri sim --players 100 --bots hunter --seconds 60";

/// An agar game with no server.
#[derive(Debug, Parser)]
#[command(name = "petri", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    play: play::Play,
    /// Print the report as one JSON object
    #[arg(long, global = true)]
    json: bool,
    /// Log every drop, refusal and change of state to standard error; repeat for more still
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub(crate) verbose: u8,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Play a recording, and check that its players signed it and kept to the rules
    Replay(replay::Options),
    /// Play a whole world of bots in virtual time, and report what it cost
    Sim(Box<petri::sim::Scenario>),
}

impl Arguments {
    /// Whether the links are simulated, so that their coming and going is no news.
    pub(crate) fn is_simulated(&self) -> bool {
        matches!(self.command, Some(Command::Sim(_)))
    }

    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self.command {
            Some(Command::Sim(scenario)) => {
                output::print(&petri::sim::run_scenario(&scenario)?, self.json)
            }
            Some(Command::Replay(options)) => options.run(self.json),
            None => run_game(self.play, self.json),
        }
    }
}

fn run_game(mut play: play::Play, json: bool) -> anyhow::Result<()> {
    let recording = play.record.prepare()?;
    if play.headless {
        let session = play.session()?;
        let has_player = recording.iter().all(RecordFile::has_player);
        ensure!(has_player, "with --headless, --record needs a bot to watch");
        output::print(&headless::run(&session, play.seconds)?, json)?;
    } else {
        play.in_window()?;
    }
    Ok(recording.iter().try_for_each(RecordFile::finish)?)
}
