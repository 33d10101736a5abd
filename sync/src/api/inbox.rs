//! One kind of event, queued for an async reader.

use tokio::sync::broadcast::{self, error::RecvError};

use super::app::AppHandle;
use super::node::Node;
use crate::core::{App, Context, Event};
use crate::error::Error;

/// An application that only queues events. A reader that falls behind loses the oldest.
pub(super) struct Inbox<T> {
    pub(super) app: AppHandle<Filter<T>>,
    queue: broadcast::Receiver<T>,
}

pub(super) struct Filter<T> {
    pick: fn(Event) -> Option<T>,
    queue: broadcast::Sender<T>,
}

impl<T: Clone + Send + 'static> Inbox<T> {
    /// Keeps up to `backlog` of the events that `pick` accepts.
    pub(super) fn open(
        node: &Node,
        backlog: usize,
        pick: fn(Event) -> Option<T>,
    ) -> Result<Self, Error> {
        let (sender, queue) = broadcast::channel(backlog);
        Ok(Self { app: node.spawn(node.author().clone(), Filter { pick, queue: sender })?, queue })
    }

    /// The next event, or `None` if the node is shut down.
    pub(super) async fn next(&mut self) -> Option<T> {
        loop {
            match self.app.until_stopped(self.queue.recv()).await? {
                Err(RecvError::Lagged(_)) => {}
                received => return received.ok(),
            }
        }
    }
}

impl<T: Send + 'static> App for Filter<T> {
    fn handle(&mut self, _: &mut Context<'_>, event: Event) {
        if let Some(item) = (self.pick)(event) {
            // Nobody listens only while the inbox is being dropped.
            let _ = self.queue.send(item);
        }
    }
}
