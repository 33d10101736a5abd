//! The daemon's end of the control socket.

use std::path::PathBuf;
use std::pin::Pin;
use std::task::{self, Poll, ready};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use tokio::io::{self, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, BufStream, ReadBuf};

use super::message::{self, ControlRequest, RecordHeader, Reply};
use super::socket::{self, Stream};
use crate::record::Record;

/// The longest request, which an import of about a million entries reaches.
const MAX_REQUEST: u64 = 256 << 20;

/// The pause after a failed accept, as when the daemon is out of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

const HUNG_UP: &str = "the command hung up";

/// The socket of one home. Dropping it removes the file.
pub(crate) struct Listener {
    socket: socket::Listener,
    path: PathBuf,
}

/// One command's connection.
pub(crate) struct Caller {
    socket: BufStream<Stream>,
}

/// The bytes that follow a request. It fails at their end if the caller was interrupted.
struct RequestBody<'a>(&'a mut BufStream<Stream>);

impl Listener {
    pub(crate) fn bind(path: PathBuf) -> Result<Self> {
        let socket =
            socket::bind(&path).with_context(|| format!("cannot listen on {}", path.display()))?;
        Ok(Self { socket, path })
    }

    pub(crate) async fn accept(&self) -> Caller {
        let mut reported = None;
        loop {
            match socket::accept(&self.socket, &self.path).await {
                Ok(stream) => return Caller { socket: BufStream::new(stream) },
                Err(error) if reported.replace(error.kind()) == Some(error.kind()) => {
                    tracing::debug!("refused another control connection: {error}");
                }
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
    /// The next request, or `None` if the caller has no more.
    pub(crate) async fn request(&mut self) -> Result<Option<ControlRequest>> {
        let Some(line) = self.line().await? else { return Ok(None) };
        // Parsing a large import on this thread would hold up forwarding.
        tokio::task::spawn_blocking(move || serde_json::from_slice(&line))
            .await?
            .context(message::OTHER_VERSION)
            .map(Some)
    }

    /// The bytes that follow the request.
    pub(crate) fn body(&mut self) -> impl AsyncRead + Unpin + Send {
        RequestBody(&mut self.socket)
    }

    /// The next of the records that follow the request, or `None` once they are complete.
    pub(crate) async fn record(&mut self) -> Result<Option<Record>> {
        let line = self.line().await?.context(HUNG_UP)?;
        match serde_json::from_slice::<Reply<RecordHeader>>(&line)
            .context(message::OTHER_VERSION)?
        {
            Reply::Row(header) => {
                header.read_bytes(&mut self.socket).await.map(Some).context(HUNG_UP)
            }
            Reply::Done => Ok(None),
            Reply::Failed(message) => bail!(message),
        }
    }

    pub(crate) async fn send_record(&mut self, record: Record) -> Result<()> {
        Ok(message::send_record(&mut self.socket, record).await?)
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
            _ = self.socket.read_u8() => bail!(HUNG_UP),
        }
    }

    pub(crate) async fn finish(mut self, outcome: Result<()>) {
        let last: Reply<()> = match outcome {
            Ok(()) => Reply::Done,
            Err(error) => {
                let reason = format!("{error:#}");
                // Any other reason may quote an invite, or a path of a private collection.
                let told = if reason.contains(HUNG_UP) { HUNG_UP } else { "its command knows why" };
                tracing::info!("a request ended: {told}");
                Reply::Failed(reason)
            }
        };
        // A caller that has hung up wants no more.
        let _ = message::send(&mut self.socket, &last).await;
    }

    async fn line(&mut self) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        if (&mut self.socket).take(MAX_REQUEST).read_until(b'\n', &mut line).await? == 0 {
            return Ok(None);
        }
        ensure!(line.ends_with(b"\n"), "a request is one line of at most {MAX_REQUEST} bytes");
        Ok(Some(line))
    }
}

impl AsyncRead for RequestBody<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut task::Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        ready!(Pin::new(&mut self.0).poll_read(cx, buffer))?;
        if room > 0 && buffer.remaining() == room {
            // A caller that died has stopped writing too, but only one that finished can still be
            // written to. To that one, the space is harmless white space before its JSON reply.
            ready!(Pin::new(self.0.get_mut()).poll_write(cx, b" "))
                .map_err(|_| io::Error::other(HUNG_UP))?;
        }
        Poll::Ready(Ok(()))
    }
}
