//! The system's ways of asking a process to stop.

use std::io;

/// Resolves at SIGTERM or Ctrl-C. From this call on, neither kills the process.
#[cfg(unix)]
pub(crate) fn stop() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// From this call on, SIGHUP is only reported. To stop at it would defeat `nohup`.
#[cfg(unix)]
pub(crate) fn survive_hangup() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut hangup = signal(SignalKind::hangup())?;
    tokio::spawn(async move {
        while hangup.recv().await.is_some() {
            tracing::warn!(
                "ignored SIGHUP; SIGTERM stops the daemon, and new settings need a restart"
            );
        }
    });
    Ok(())
}

#[cfg(windows)]
pub(crate) fn survive_hangup() -> io::Result<()> {
    Ok(())
}

/// Resolves at Ctrl-C. From this call on, it does not kill the process.
#[cfg(windows)]
pub(crate) fn stop() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
