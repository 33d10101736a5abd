//! The `petri` command.

mod command;

use std::io;
use std::process::ExitCode;

use clap::Parser;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{fmt, registry};

fn main() -> ExitCode {
    let arguments = command::Arguments::parse();
    let (game, library) = match arguments.verbose {
        0 if arguments.is_simulated() => (Level::INFO, Level::WARN),
        0 => (Level::INFO, Level::INFO),
        1 => (Level::DEBUG, Level::INFO),
        2 => (Level::DEBUG, Level::DEBUG),
        _ => (Level::TRACE, Level::TRACE),
    };
    // The window system's libraries have much to say that no player can act on.
    let ours = Targets::new().with_targets([("petri", game), ("namecast", library)]);
    let lines = fmt::layer().with_writer(io::stderr).with_target(false).without_time();
    registry().with(lines).with(ours.with_default(Level::ERROR)).init();
    match arguments.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("petri: {error:#}");
            ExitCode::FAILURE
        }
    }
}
