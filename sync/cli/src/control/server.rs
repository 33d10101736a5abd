//! The daemon's end of the control socket.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tokio::io::{self, AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use super::message::{self, Reply, Request};
use super::socket::{self, Stream};

/// The longest request, which an import of about a million entries reaches.
const MAX_REQUEST: u64 = 256 << 20;

/// The pause after a failed accept, as when the daemon is out of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// The socket of one home. Dropping it removes the file.
pub(crate) struct Listener {
    socket: socket::Listener,
    path: PathBuf,
}

/// One command's connection.
pub(crate) struct Caller {
    socket: BufReader<Stream>,
}

impl Listener {
    pub(crate) fn bind(home: &Path) -> Result<Self> {
        let path = socket::path(home);
        let socket =
            socket::bind(&path).with_context(|| format!("cannot listen on {}", path.display()))?;
        Ok(Self { socket, path })
    }

    pub(crate) async fn accept(&self) -> Caller {
        loop {
            match socket::accept(&self.socket, &self.path).await {
                Ok(stream) => return Caller { socket: BufReader::new(stream) },
                Err(error) => tracing::warn!("refused a control connection: {error}"),
            }
            tokio::time::sleep(ACCEPT_PAUSE).await;
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

impl Caller {
    pub(crate) async fn request(&mut self) -> Result<Request> {
        let mut line = Vec::new();
        (&mut self.socket).take(MAX_REQUEST).read_until(b'\n', &mut line).await?;
        ensure!(line.ends_with(b"\n"), "a request is one line of at most {MAX_REQUEST} bytes");
        // An import is large enough to hold up forwarding.
        tokio::task::spawn_blocking(move || serde_json::from_slice(&line))
            .await?
            .context("the daemon is of another version than this command; restart it")
    }

    /// The bytes that follow the request.
    pub(crate) fn body(&mut self) -> impl AsyncRead + Unpin + Send {
        &mut self.socket
    }

    pub(crate) async fn send(&mut self, row: impl Serialize) -> Result<()> {
        Ok(message::send(&mut self.socket, &Reply::Row(row)).await?)
    }

    pub(crate) async fn send_all(
        &mut self,
        rows: impl IntoIterator<Item: Serialize>,
    ) -> Result<()> {
        for row in rows {
            self.send(row).await?;
        }
        Ok(())
    }

    /// Waits for `event`, unless the caller hangs up first.
    pub(crate) async fn unless_gone<T>(&mut self, event: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            value = event => Ok(value),
            _ = self.socket.read_u8() => Err(io::Error::from(io::ErrorKind::BrokenPipe).into()),
        }
    }

    pub(crate) async fn finish(mut self, outcome: Result<()>) {
        let last: Reply<()> = match outcome {
            Ok(()) => Reply::Done,
            Err(error) => Reply::Failed(format!("{error:#}")),
        };
        // A caller that has hung up wants no more.
        let _ = message::send(&mut self.socket, &last).await;
    }
}
