//! A stream that several tasks may wait on.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};

use futures_util::{Stream, StreamExt};

use crate::mailbox::lock;

/// The stream is locked only while it is polled, so its other methods can be called meanwhile.
pub(crate) struct Reader<S>(Arc<Shared<S>>);

struct Shared<S> {
    stream: Mutex<S>,
    /// A stream wakes only the last task that polled it, so tasks take turns.
    turn: tokio::sync::Mutex<()>,
}

impl<S: Stream + Unpin> Reader<S> {
    pub(crate) fn new(stream: S) -> Self {
        Self(Arc::new(Shared { stream: stream.into(), turn: Default::default() }))
    }

    pub(crate) fn with<R>(&self, look: impl FnOnce(&S) -> R) -> R {
        look(&lock(&self.0.stream))
    }

    /// The next item that `convert` makes something of.
    pub(crate) async fn next<T>(&self, convert: impl Fn(S::Item) -> Option<T>) -> Option<T> {
        let _turn = self.0.turn.lock().await;
        loop {
            let item = poll_fn(|task| lock(&self.0.stream).poll_next_unpin(task)).await?;
            if let Some(converted) = convert(item) {
                return Some(converted);
            }
        }
    }
}

impl<S> Clone for Reader<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
