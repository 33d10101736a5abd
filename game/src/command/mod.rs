//! The command line.

mod bots;
mod headless;
mod output;
mod play;
mod record;

use clap::{Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  petri                                 open the lobby
  petri --bots 8                        play against bots; nothing leaves this machine
  petri --lan                           play with everyone on the local network
  petri --peer relay.example            play through a relay
  petri --peer relay.example --direct   the same, and play on if the relay goes
  petri --listen 0.0.0.0:6367 --private host a game, and print its invite
  petri --listen 0.0.0.0:6367 --map-port
                                        host from home, if the router will forward the port
  petri --web target/web                open the lobby, and host for browsers too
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
    /// Play a whole world of bots in virtual time, and report what it cost
    Sim(petri::sim::Scenario),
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
            None if self.play.headless => {
                let report = headless::run(&self.play.session()?, self.play.seconds)?;
                output::print(&report, self.json)
            }
            None => self.play.in_window(),
        }
    }
}
