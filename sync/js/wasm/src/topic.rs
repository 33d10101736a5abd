//! A topic, and a reader of its events.

use js_sys::{Promise, Uint8Array};
use namecast::{Error, FeedName, TopicEvent};
use tokio::sync::{Mutex, MutexGuard, Notify};
use wasm_bindgen::prelude::*;

use crate::convert::{copy_in, copy_out, object};
use crate::error::{Failure, Result};
use crate::handle::Handle;

#[wasm_bindgen]
pub struct Topic(Handle<Shared>);

/// There is one at a time, and closing it leaves unread events for the next.
#[wasm_bindgen]
pub struct TopicReader(Handle<Handle<Shared>>);

/// Waiting for an event borrows the topic, so the reader gives way to whoever else needs it.
struct Shared {
    /// `None` once it is being left.
    topic: Mutex<Option<namecast::Topic>>,
    wanted: Notify,
}

impl Topic {
    pub fn new<T: 'static>(parent: &Handle<T>, topic: namecast::Topic) -> Self {
        Self(
            parent.child("topic", Shared { topic: Mutex::new(Some(topic)), wanted: Notify::new() }),
        )
    }
}

#[wasm_bindgen]
impl Topic {
    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn set(&self, value: &Uint8Array) -> Result<Promise> {
        let value = copy_in(value)?;
        self.0.change(async move |shared| {
            let topic = shared.interrupt().await;
            topic
                .as_ref()
                .ok_or_else(|| Failure::new("closed", "the topic is closed"))?
                .set(value)?;
            Ok(JsValue::UNDEFINED)
        })
    }

    pub fn reader(&self) -> TopicReader {
        TopicReader(self.0.child("topic", self.0.clone()))
    }

    pub async fn leave(&self) {
        let leave = async |shared: &Shared| {
            let topic = shared.interrupt().await.take();
            topic.ok_or(Error::Stopped)?.leave().await;
            Ok(())
        };
        // It fails only if the topic is being left already.
        _ = self.0.run(leave).await;
    }

    pub fn close(&self) {
        self.0.close();
    }
}

#[wasm_bindgen]
impl TopicReader {
    #[wasm_bindgen(unchecked_return_type = "import('../src/topic.js').RawEvent | undefined")]
    pub async fn next(&self) -> JsValue {
        let next = self.0.run(async |topic| topic.run(async |it| Ok(it.next().await)).await);
        next.await.ok().flatten().map(describe).into()
    }

    pub fn close(&self) {
        self.0.close();
    }
}

impl Shared {
    async fn interrupt(&self) -> MutexGuard<'_, Option<namecast::Topic>> {
        self.wanted.notify_one();
        self.topic.lock().await
    }

    async fn next(&self) -> Option<TopicEvent> {
        loop {
            let mut topic = self.topic.lock().await;
            tokio::select! {
                biased;
                event = topic.as_mut()?.next() => return event,
                () = self.wanted.notified() => {}
            }
        }
    }
}

fn describe(event: TopicEvent) -> JsValue {
    let from = |kind: &str, feed: &FeedName, value: Option<Uint8Array>| {
        object([
            ("type", kind.into()),
            ("member", feed.to_string().into()),
            ("author", feed.author().to_string().into()),
            ("value", value.into()),
        ])
    };
    match event {
        TopicEvent::Joined(feed) => from("joined", &feed, None),
        TopicEvent::Update(update) => from("update", &update.feed, Some(copy_out(&update.value))),
        TopicEvent::Left(feed) => from("left", &feed, None),
        TopicEvent::Synced { answered } => {
            object([("type", "synced".into()), ("answered", answered.into())])
        }
    }
}
