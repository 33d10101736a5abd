//! One kind of event, queued for an async reader.

use std::collections::VecDeque;
use std::task::{self, Poll};

use super::app::AppHandle;
use super::node::Node;
use crate::core::{App, Context, Event};
use crate::driver::News;
use crate::error::Error;

/// An application that only queues events. A reader that falls behind loses the oldest.
pub(super) struct Inbox<T> {
    pub(super) app: AppHandle<Filter<T>>,
    news: News,
}

pub(super) struct Filter<T> {
    pick: fn(Event) -> Option<T>,
    backlog: usize,
    queue: VecDeque<T>,
    news: News,
}

impl<T: Send + 'static> Inbox<T> {
    /// Keeps up to `backlog` of the events that `pick` accepts.
    pub(super) fn open(
        node: &Node,
        backlog: usize,
        pick: fn(Event) -> Option<T>,
    ) -> Result<Self, Error> {
        let news = node.runtime.news();
        let filter = Filter { pick, backlog, queue: VecDeque::new(), news: news.clone() };
        Ok(Self { app: node.spawn(node.author().clone(), filter)?, news })
    }

    /// The next event, or `None` if the node is shut down.
    pub(super) fn poll(&self, task: &task::Context<'_>) -> Poll<Option<T>> {
        self.app.poll((&self.news, task), |filter, _| filter.queue.pop_front())
    }
}

impl<T: Send + 'static> App for Filter<T> {
    fn handle(&mut self, _: &mut Context<'_>, event: Event) {
        if let Some(item) = (self.pick)(event) {
            if self.queue.len() == self.backlog {
                self.queue.pop_front();
            }
            self.queue.push_back(item);
            self.news.wake();
        }
    }
}
