//! One download, running on a node.

use std::io::{self, Write};
use std::iter;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use namecast_names::{Keypair, NackReason, PublicKey};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::core::{App, Context, Event, Failure};
use crate::error::Error;
use crate::node::blocking::blocking;
use crate::node::engine::Engine;
use crate::node::spawned::AppHandle;
use crate::object::{Download, ObjectId, SEGMENT};
use crate::store::StoreError;

/// How often a download that gets nothing looks for more holders.
const SEARCH: Duration = Duration::from_millis(250);

/// Dropping it ends the download.
pub(in crate::node) struct Transfer {
    app: AppHandle<Fetcher>,
    news: Arc<Notify>,
    holders: Box<dyn Fn() -> Vec<PublicKey> + Send + Sync>,
    /// The bytes that the reader has, counting those from before a resumption.
    done: u64,
}

struct Fetcher {
    /// Made by the first visit, which has a context.
    download: Option<Download>,
    news: Arc<Notify>,
}

impl Transfer {
    /// Asks the `holders` in their order, and then the neighbours.
    pub(super) fn start(
        engine: &Arc<Engine>,
        node: &Keypair,
        object: ObjectId,
        first: u64,
        holders: impl Fn() -> Vec<PublicKey> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let news = Arc::default();
        let fetcher = Fetcher { download: None, news: Arc::clone(&news) };
        let app = AppHandle::spawn(engine, node.clone(), fetcher)?;
        app.with(|fetcher, cx| {
            let seed = cx.rng().u64(..);
            fetcher.download = Some(Download::new(cx.root().clone(), object, first, seed));
        });
        let transfer = Self { app, news, holders: Box::new(holders), done: first * SEGMENT };
        transfer.find_holders();
        Ok(transfer)
    }

    pub(in crate::node) async fn collect(mut self) -> Result<Bytes, Error> {
        let mut bytes = Vec::new();
        while let Some(segments) = self.next().await? {
            segments.iter().for_each(|segment| bytes.extend_from_slice(segment));
        }
        Ok(bytes.into())
    }

    pub(in crate::node) async fn write_to<W: Write + Send + 'static>(
        mut self,
        mut writer: W,
        explain: impl Fn(io::Error) -> StoreError,
        mut progress: impl FnMut(u64),
    ) -> Result<W, Error> {
        progress(self.done);
        while let Some(segments) = self.next().await? {
            let write =
                move || segments.iter().try_for_each(|it| writer.write_all(it)).map(|()| writer);
            writer = blocking(write).await.map_err(&explain)?;
            progress(self.done);
        }
        Ok(writer)
    }

    /// The next verified segments, or `None` after the last.
    pub(in crate::node) async fn next(&mut self) -> Result<Option<Vec<Bytes>>, Error> {
        loop {
            let (segments, outcome) = self.steer(|download, _| {
                let segments: Vec<_> = iter::from_fn(|| download.poll_segment()).collect();
                (segments, download.outcome())
            });
            if !segments.is_empty() {
                self.done += segments.iter().map(|segment| segment.len() as u64).sum::<u64>();
                return Ok(Some(segments));
            }
            if let Some(outcome) = outcome {
                return Ok(outcome.map(|()| None)?);
            }
            let news = self.app.until_stopped(timeout(SEARCH, self.news.notified())).await;
            if news.ok_or(Error::Stopped)?.is_err() {
                self.find_holders();
            }
        }
    }

    fn find_holders(&self) {
        let holders = (self.holders)();
        self.steer(|download, cx| {
            let neighbours = cx.links().map(|(key, _)| key);
            holders.into_iter().chain(neighbours).for_each(|key| download.add_holder(key));
        });
    }

    fn steer<R>(&self, steer: impl FnOnce(&mut Download, &Context<'_>) -> R) -> R {
        self.app.with(|fetcher, cx| {
            let download = fetcher.download.as_mut().expect("a transfer starts its download");
            let result = steer(download, cx);
            drive(download, cx);
            result
        })
    }
}

impl App for Fetcher {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        let Some(download) = &mut self.download else { return };
        match event {
            Event::Data(data) => download.on_data(cx.now(), &data),
            Event::Failed { name, reason: Failure::Nack(NackReason::NoRoute) } => {
                download.on_no_route(cx.now(), &name);
            }
            Event::Timer => download.handle_timeout(cx.now()),
            _ => return,
        }
        drive(download, cx);
        if download.has_news() {
            self.news.notify_one();
        }
    }
}

fn drive(download: &mut Download, cx: &mut Context<'_>) {
    while let Some(interest) = download.poll_interest(cx.now()) {
        cx.express(interest);
    }
    if let Some(deadline) = download.next_deadline() {
        cx.wake_at(deadline);
    }
}
