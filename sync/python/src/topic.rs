//! A topic.

use namecast::{TopicEvent, TopicReceiver, TopicSender};
use pyo3::prelude::*;

use crate::convert::Value;
use crate::error::Result;
use crate::operation::Operation;
use crate::reader::Reader;
use crate::runtime::runtime;

#[pyclass(frozen, module = "namecast._native")]
pub(crate) struct Topic {
    sender: TopicSender,
    events: Reader<TopicReceiver>,
}

/// The name of an event's class, and then its fields.
#[derive(IntoPyObject)]
enum Event {
    Presence(&'static str, String, String),
    Update(&'static str, String, String, String, Value, bool, u64),
    Synced(&'static str, bool),
}

impl Topic {
    pub(crate) fn new(topic: namecast::Topic) -> Self {
        let (sender, receiver) = topic.split();
        Self { sender, events: Reader::new(receiver) }
    }
}

#[pymethods]
impl Topic {
    fn set(&self, value: &[u8]) -> Result<()> {
        // In a forked child this fails, where the value would silently go nowhere.
        let _context = runtime()?.enter();
        Ok(self.sender.set(value)?)
    }

    fn next(&self) -> Operation {
        let events = self.events.clone();
        Operation::new(async move { Ok(events.next(|event| Some(describe(event))).await) })
    }

    fn flush(&self) -> Operation {
        let sender = self.sender.clone();
        Operation::unit(async move {
            sender.flush().await;
            Ok(())
        })
    }
}

fn describe(event: TopicEvent) -> Event {
    let presence = |class, feed: namecast::FeedName| {
        Event::Presence(class, feed.to_string(), feed.author().to_string())
    };
    match event {
        TopicEvent::Joined(feed) => presence("Joined", feed),
        TopicEvent::Left(feed) => presence("Left", feed),
        TopicEvent::Update(it) => {
            let (member, author) = (it.feed.to_string(), it.author().to_string());
            let value = Value(it.value);
            Event::Update("Update", member, author, it.topic, value, it.retained, it.skipped)
        }
        TopicEvent::Synced { answered } => Event::Synced("Synced", answered),
    }
}
