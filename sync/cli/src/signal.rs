//! The system's ways of asking a process to stop, or to reload.

use std::io;

use futures_util::{Stream, stream};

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

/// Yields at each SIGHUP. From this call on, none kills the process.
#[cfg(unix)]
pub(crate) fn hangups() -> io::Result<impl Stream<Item = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut hangup = signal(SignalKind::hangup())?;
    Ok(stream::poll_fn(move |cx| hangup.poll_recv(cx)))
}

#[cfg(windows)]
pub(crate) fn hangups() -> io::Result<impl Stream<Item = ()>> {
    Ok(stream::pending())
}

/// Resolves at Ctrl-C. From this call on, it does not kill the process.
#[cfg(windows)]
pub(crate) fn stop() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
