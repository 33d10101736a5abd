//! Answering plain Interests.

use std::pin::Pin;
use std::task::{self, Poll};

use futures_util::{Stream, StreamExt};
use namecast_names::{Data, Interest, Name};

use super::inbox::Inbox;
use super::node::Node;
use crate::core::Event;
use crate::error::Error;

/// The most Interests kept for a server that is behind.
const BACKLOG: usize = 1024;

/// The Interests under one prefix. Dropping it withdraws the prefix.
pub struct Server {
    interests: Inbox<Interest>,
}

impl Server {
    pub(super) fn open(node: &Node, prefix: &Name) -> Result<Self, Error> {
        let pick = |event| if let Event::Interest(asked) = event { Some(asked) } else { None };
        let interests = Inbox::open(node, BACKLOG, pick)?;
        interests.app.with(|_, cx| cx.serve(prefix))?;
        Ok(Self { interests })
    }

    /// The next Interest, or `None` if the node is shut down. Safe to cancel.
    ///
    /// A server that falls more than 1,024 behind skips the oldest, whose senders may ask again.
    pub async fn next(&mut self) -> Option<Interest> {
        StreamExt::next(self).await
    }

    /// Answers every pending Interest that `data` satisfies.
    pub fn reply(&self, data: Data) {
        self.interests.app.with(|_, cx| cx.reply(data));
    }
}

impl Stream for Server {
    type Item = Interest;

    fn poll_next(self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Option<Interest>> {
        self.interests.poll(task)
    }
}
