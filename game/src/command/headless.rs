//! Letting the bots play with no window.

use std::io;
use std::time::Duration;

use anyhow::Context;
use petri::session::{Report, Session};
use tokio::{runtime, signal, time};
use tracing::{info, warn};

const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Plays for `limit`, or until the process is asked to stop.
pub(super) fn run(session: &Session, limit: Option<Duration>) -> anyhow::Result<Report> {
    runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        tokio::select! {
            () = time::sleep(limit.unwrap_or(Duration::MAX)) => Ok(()),
            () = log_progress(session) => Ok(()),
            asked = asked_to_stop() => asked.context("cannot watch for signals"),
        }
    })?;
    Ok(session.report())
}

/// Logs who comes and goes, the direct links, and the kills each time that they double.
async fn log_progress(session: &Session) {
    let (mut last_count, mut last_links, mut kills, mut warned) = (0, 0, 0, false);
    loop {
        time::sleep(POLL_INTERVAL).await;
        let remote_players = session.remote_players();
        if remote_players != last_count {
            last_count = remote_players;
            info!("remote players: {last_count}");
        }
        let links = session.network().direct().faces.len();
        if links != last_links {
            last_links = links;
            info!("direct links: {links}");
        }
        if !warned && let Some(error) = session.needs_newer() {
            warned = true;
            warn!("a player's message was ignored: {error}");
        }
        let cells_eaten = session.report().cells_eaten;
        if cells_eaten >= (2 * kills).max(1) {
            kills = cells_eaten;
            info!("cells eaten: {kills}");
        }
    }
}

pub(super) async fn asked_to_stop() -> io::Result<()> {
    #[cfg(unix)]
    {
        let mut terminate = signal::unix::signal(signal::unix::SignalKind::terminate())?;
        tokio::select! {
            interrupted = signal::ctrl_c() => interrupted,
            _ = terminate.recv() => Ok(()),
        }
    }
    #[cfg(not(unix))]
    signal::ctrl_c().await
}
