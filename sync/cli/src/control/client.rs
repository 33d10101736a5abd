//! A command's end of the control socket.

use std::io::ErrorKind;
use std::marker::PhantomData;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};

use super::message::{self, Reply, Request};
use super::socket::{self, Stream};

/// The daemon of one home, which may not be running.
pub(crate) struct Daemon {
    home: PathBuf,
}

/// The rows that answer one request. Dropping it cancels the request.
pub(crate) struct Rows<T> {
    socket: BufReader<Stream>,
    row: PhantomData<T>,
}

impl Daemon {
    pub(crate) fn of(home: impl Into<PathBuf>) -> Self {
        Self { home: home.into() }
    }

    pub(crate) async fn stream<T>(&self, request: &Request) -> Result<Rows<T>> {
        let mut socket = self.connect().await?;
        message::send(&mut socket, request).await.context("the daemon did not take the request")?;
        Ok(Rows { socket: BufReader::new(socket), row: PhantomData })
    }

    pub(crate) async fn all<T: DeserializeOwned>(&self, request: &Request) -> Result<Vec<T>> {
        let mut rows = self.stream(request).await?;
        let mut all = Vec::new();
        while let Some(row) = rows.next().await? {
            all.push(row);
        }
        Ok(all)
    }

    pub(crate) async fn one<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.stream(request).await?.only().await
    }

    /// Makes a request that has no rows.
    pub(crate) async fn run(&self, request: &Request) -> Result<()> {
        self.all::<()>(request).await.map(drop)
    }

    /// Makes a request that `body` follows.
    pub(crate) async fn upload<T: DeserializeOwned>(
        &self,
        request: &Request,
        mut body: impl AsyncRead + Unpin,
    ) -> Result<T> {
        let mut rows = self.stream(request).await?;
        match tokio::io::copy(&mut body, &mut rows.socket).await {
            Ok(_) => rows.socket.shutdown().await?,
            // The daemon hung up, and its reply says why.
            Err(error)
                if matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => {}
            Err(error) => return Err(error.into()),
        }
        rows.only().await
    }

    async fn connect(&self) -> Result<Stream> {
        let home = self.home.display();
        socket::connect(&socket::path(&self.home)).await.map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused => anyhow!(
                "no daemon is running in {home}; start one with `namecast daemon --home {home}`"
            ),
            ErrorKind::PermissionDenied => {
                anyhow!("{home} belongs to another user; run this command as the daemon's user")
            }
            _ => anyhow!("cannot reach the daemon of {home}: {error}"),
        })
    }
}

impl<T: DeserializeOwned> Rows<T> {
    pub(crate) async fn next(&mut self) -> Result<Option<T>> {
        let mut line = String::new();
        if self.socket.read_line(&mut line).await.is_err() || !line.ends_with('\n') {
            bail!("the daemon stopped before it had answered; start it with `namecast daemon`");
        }
        let reply = serde_json::from_str(&line)
            .context("the daemon is of another version than this command; restart it")?;
        match reply {
            Reply::Row(row) => Ok(Some(row)),
            Reply::Done => Ok(None),
            Reply::Failed(message) => Err(anyhow!(message)),
        }
    }

    async fn only(mut self) -> Result<T> {
        self.next().await?.context("the daemon's answer was empty")
    }
}
