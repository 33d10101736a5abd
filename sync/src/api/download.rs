//! One download, for an async reader.

use std::sync::Arc;
use std::task::Poll;

use bytes::Bytes;
use namecast_names::Keypair;
use tokio::sync::Notify;

use super::app::AppHandle;
use crate::core::{App, Context, Event, Transfer};
use crate::driver::Runtime;
use crate::error::Error;
use crate::object::SEGMENT;

/// Dropping it ends the download.
pub(super) struct DownloadHandle {
    app: AppHandle<Downloader>,
    ready: Arc<Notify>,
    /// The bytes that the reader has, counting those from before a resumption.
    pub(super) done: u64,
}

struct Downloader {
    transfer: Transfer,
    ready: Arc<Notify>,
}

impl DownloadHandle {
    /// `transfer` starts at the segment `first`.
    pub(super) fn start(
        runtime: &Arc<Runtime>,
        key: Keypair,
        transfer: Transfer,
        first: u64,
    ) -> Result<Self, Error> {
        let ready = Arc::default();
        let app =
            AppHandle::spawn(runtime, key, Downloader { transfer, ready: Arc::clone(&ready) })?;
        Ok(Self { app, ready, done: first * SEGMENT })
    }

    pub(super) async fn collect(mut self) -> Result<Bytes, Error> {
        let mut bytes = Vec::new();
        while let Some(segments) = self.next().await? {
            segments.iter().for_each(|segment| bytes.extend_from_slice(segment));
        }
        Ok(bytes.into())
    }

    /// The next verified segments, or `None` after the last.
    pub(super) async fn next(&mut self) -> Result<Option<Vec<Bytes>>, Error> {
        loop {
            if let Poll::Ready(taken) = self.app.with(|app, cx| app.transfer.take(cx)) {
                let segments = taken?;
                self.done += segments.iter().flatten().map(|it| it.len() as u64).sum::<u64>();
                return Ok(segments);
            }
            self.app.until_stopped(self.ready.notified()).await.ok_or(Error::Stopped)?;
        }
    }
}

impl App for Downloader {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if self.transfer.handle(cx, event) {
            self.ready.notify_one();
        }
    }
}
