//! A command's end of the control socket.

use std::io::{self, ErrorKind};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail};
use namecast::Address;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::folder::SocketFolder;
use super::message::{self, ControlRequest, RecordHeader, Reply};
use super::socket::{self, Stream};
use crate::input::Limit;
use crate::output::note;
use crate::record::Record;

/// How long a daemon may take to answer a hello.
const HELLO_TIMEOUT: Duration = Duration::from_secs(5);

const STOPPED: &str = "the daemon stopped before it had answered; start it with `namecast daemon`";
const SILENT: &str = "it may be suspended, very busy, or out of file descriptors";

/// The daemon of one home, which may not be running.
pub(crate) struct Daemon {
    endpoint: ControlEndpoint,
    sockets: SocketFolder,
    _monitor: JoinSet<()>,
}

#[derive(Clone)]
struct ControlEndpoint {
    home: PathBuf,
    socket: PathBuf,
}

/// The rows that answer one request. Dropping it cancels the request.
pub(crate) struct Rows<T> {
    socket: BufStream<Stream>,
    row: PhantomData<T>,
}

/// The records that answer one request.
pub(crate) type Records = Rows<RecordHeader>;

impl Daemon {
    pub(crate) fn of(home: impl Into<PathBuf>) -> Result<Self> {
        let home = home.into();
        let sockets = SocketFolder::open(&home).map_err(|error| unreachable(&home, &error))?;
        let endpoint = ControlEndpoint { home, socket: sockets.control() };
        let mut monitor = JoinSet::new();
        monitor.spawn(endpoint.clone().monitor());
        Ok(Self { endpoint, sockets, _monitor: monitor })
    }

    /// Where it takes NDN clients.
    pub(crate) fn address(&self) -> Address {
        self.sockets.ndn()
    }

    /// Whether it knows records, which came after the first release.
    pub(crate) async fn takes_records(&self) -> Result<bool> {
        Ok(self.greet().await?.is_some())
    }

    pub(crate) async fn stream<T>(&self, request: &ControlRequest) -> Result<Rows<T>> {
        let socket = match self.greet().await? {
            Some(greeted) => greeted,
            None => self.endpoint.connect().await?,
        };
        let mut rows = Rows { socket, row: PhantomData };
        let sent = message::send(&mut rows.socket, request).await;
        rows.check(sent).await?;
        Ok(rows)
    }

    pub(crate) async fn all<T: DeserializeOwned>(
        &self,
        request: &ControlRequest,
    ) -> Result<Vec<T>> {
        let mut rows = self.stream(request).await?;
        let mut all = Vec::new();
        while let Some(row) = rows.next().await? {
            all.push(row);
        }
        Ok(all)
    }

    pub(crate) async fn one<T: DeserializeOwned>(&self, request: &ControlRequest) -> Result<T> {
        self.stream(request).await?.only().await
    }

    /// Makes a request that has no rows.
    pub(crate) async fn run(&self, request: &ControlRequest) -> Result<()> {
        self.all::<()>(request).await.map(drop)
    }

    /// Makes a request that `body` follows.
    pub(crate) async fn upload<T: DeserializeOwned>(
        &self,
        request: &ControlRequest,
        body: impl AsyncRead + Unpin,
        limit: Limit,
    ) -> Result<T> {
        let mut rows = self.stream(request).await?;
        let sent = tokio::io::copy(&mut body.take(limit.0 + 1), &mut rows.socket).await;
        limit.check(rows.check(sent).await?, "the input")?;
        rows.socket.shutdown().await?;
        rows.only().await
    }

    /// A request would wait in the socket of a silent daemon, and be carried out after its command
    /// had given up. So none is sent until the daemon has answered a hello.
    async fn greet(&self) -> Result<Option<BufStream<Stream>>> {
        timeout(HELLO_TIMEOUT, self.endpoint.greet()).await.unwrap_or_else(|_| {
            let home = self.endpoint.home.display();
            bail!("the daemon of {home} has not answered in {HELLO_TIMEOUT:?}; {SILENT}")
        })
    }
}

impl ControlEndpoint {
    async fn connect(&self) -> Result<BufStream<Stream>> {
        let socket = socket::connect(&self.socket).await;
        Ok(BufStream::new(socket.map_err(|error| unreachable(&self.home, &error))?))
    }

    /// A connection that awaits a request, or `None` from a daemon of the first release, which
    /// refuses the hello and hangs up.
    async fn greet(&self) -> Result<Option<BufStream<Stream>>> {
        let mut socket = self.connect().await?;
        message::send(&mut socket, &ControlRequest::Hello).await.context(STOPPED)?;
        Ok(matches!(reply(&mut socket).await?, Reply::Row(())).then_some(socket))
    }

    /// Tells the user if the daemon stops answering. The command keeps waiting, because a write
    /// that it has asked for may yet happen.
    async fn monitor(self) {
        loop {
            sleep(HELLO_TIMEOUT).await;
            let mut greeting = std::pin::pin!(self.greet());
            if timeout(HELLO_TIMEOUT, &mut greeting).await.is_err() {
                let home = self.home.display();
                note(format_args!("still waiting: the daemon of {home} does not answer; {SILENT}"));
                _ = greeting.await;
            }
        }
    }
}

impl<T> Rows<T> {
    /// Sends one of the records that follow the request.
    pub(crate) async fn send_record(&mut self, record: Record) -> Result<()> {
        let sent = message::send_record(&mut self.socket, record).await;
        self.check(sent).await
    }

    /// Says that the records are complete. Without this, the daemon discards them.
    pub(crate) async fn end_records(&mut self) -> Result<()> {
        let sent = message::send(&mut self.socket, &Reply::<()>::Done).await;
        self.check(sent).await
    }

    /// If a write failed because the daemon hung up, its reply says why.
    async fn check<S>(&mut self, sent: io::Result<S>) -> Result<S> {
        match sent.as_ref().map_err(io::Error::kind) {
            Err(ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => {
                match reply::<IgnoredAny>(&mut self.socket).await? {
                    Reply::Failed(message) => bail!(message),
                    _ => bail!(STOPPED),
                }
            }
            _ => Ok(sent?),
        }
    }
}

impl<T: DeserializeOwned> Rows<T> {
    pub(crate) async fn next(&mut self) -> Result<Option<T>> {
        match reply(&mut self.socket).await? {
            Reply::Row(row) => Ok(Some(row)),
            Reply::Done => Ok(None),
            Reply::Failed(message) => Err(anyhow!(message)),
        }
    }

    pub(crate) async fn only(mut self) -> Result<T> {
        self.next().await?.context("the daemon's answer was empty")
    }
}

impl Records {
    pub(crate) async fn next_record(&mut self) -> Result<Option<Record>> {
        let Some(header) = self.next().await? else { return Ok(None) };
        header.read_bytes(&mut self.socket).await.map(Some).context(STOPPED)
    }
}

async fn reply<T: DeserializeOwned>(socket: &mut BufStream<Stream>) -> Result<Reply<T>> {
    let mut line = String::new();
    if socket.read_line(&mut line).await.is_err() || !line.ends_with('\n') {
        bail!(STOPPED);
    }
    serde_json::from_str(&line).context(message::OTHER_VERSION)
}

fn unreachable(home: &Path, error: &io::Error) -> Error {
    let home = home.display();
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::ConnectionRefused => anyhow!(
            "no daemon is running in {home}; start one with `namecast daemon --home {home}`"
        ),
        ErrorKind::PermissionDenied => {
            anyhow!("{home} belongs to another user; run this command as the daemon's user")
        }
        // Its queue of connections is full.
        ErrorKind::WouldBlock => anyhow!("the daemon of {home} takes no connections; {SILENT}"),
        _ => anyhow!("cannot reach the daemon of {home}: {error}"),
    }
}
