//! The `namecast` command: the daemon, and the tools that talk to it.

mod args;
mod commands;
mod control;
mod daemon;
mod flow;
mod import;
mod input;
mod output;
mod private;
mod record;
mod report;
mod sealed_key;
mod signal;
mod text;
mod value;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use tokio::runtime::Builder;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{fmt, registry};

use crate::args::Cli;
use crate::output::Closed;

/// Forwarding allocates for each packet, which this does faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli = Cli::parse();
    start_log(cli.global.verbose);
    match run(cli) {
        Err(error) if !error.is::<Closed>() => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(cli: Cli) -> Result<()> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(commands::run(cli));
    // A read of standard input cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

fn start_log(verbosity: u8) {
    let (ours, libraries) = match verbosity {
        0 => (Level::WARN, Level::WARN),
        1 => (Level::DEBUG, Level::INFO),
        2 => (Level::DEBUG, Level::DEBUG),
        _ => (Level::TRACE, Level::TRACE),
    };
    // A target is a prefix, so this one covers all our crates.
    let levels = Targets::new().with_target("namecast", ours).with_default(libraries);
    registry().with(fmt::layer().with_writer(|| Log)).with(levels).init();
}

/// Standard error, for log lines that may quote what a peer sent.
struct Log;

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        output::note(text::line(line.trim_ascii_end()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
