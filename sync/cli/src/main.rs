//! The `namecast` command: the daemon, and the tools that talk to it.

mod args;
mod commands;
mod control;
mod daemon;
mod flow;
mod import;
mod input;
mod output;
mod record;
mod report;
mod signal;
mod text;
mod value;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use tracing::Level;

use crate::args::Cli;
use crate::output::Closed;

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
    // A node's work is one state machine, so more threads would only hand packets back and forth.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(commands::run(cli));
    // A read of standard input cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

fn start_log(verbosity: u8) {
    let level = match verbosity {
        0 => Level::WARN,
        1 => Level::INFO,
        2 => Level::DEBUG,
        _ => Level::TRACE,
    };
    tracing_subscriber::fmt().with_max_level(level).with_writer(|| Log).init();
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
