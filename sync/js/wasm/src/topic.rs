//! A topic, and a reader of its events.

use js_sys::Uint8Array;
use namecast::{FeedName, TopicEvent, TopicReceiver, TopicSender};
use tokio::sync::Mutex;
use wasm_bindgen::prelude::*;

use crate::convert::{copy_in, copy_out, object};
use crate::error::Result;
use crate::handle::Handle;

#[wasm_bindgen]
pub struct Topic(Handle<Halves>);

/// There is one at a time, and closing it leaves unread events for the next.
#[wasm_bindgen]
pub struct TopicReader(Handle<Handle<Halves>>);

struct Halves {
    sender: TopicSender,
    receiver: Mutex<TopicReceiver>,
}

impl Topic {
    pub fn new<T: 'static>(parent: &Handle<T>, topic: namecast::Topic) -> Self {
        let (sender, receiver) = topic.split();
        Self(parent.child("topic", Halves { sender, receiver: Mutex::new(receiver) }))
    }
}

#[wasm_bindgen]
impl Topic {
    pub fn set(&self, value: &Uint8Array) -> Result<()> {
        Ok(self.0.get()?.sender.set(copy_in(value)?)?)
    }

    pub fn reader(&self) -> TopicReader {
        TopicReader(self.0.child("topic", self.0.clone()))
    }

    pub async fn flush(&self) {
        let flush = async |topic: &Halves| {
            topic.sender.flush().await;
            Ok(())
        };
        // It fails only if the topic is closed already.
        _ = self.0.run(flush).await;
    }

    pub fn close(&self) {
        self.0.close();
    }
}

#[wasm_bindgen]
impl TopicReader {
    #[wasm_bindgen(unchecked_return_type = "import('../src/topic.js').RawEvent | undefined")]
    pub async fn next(&self) -> JsValue {
        let receive = async |topic: &Halves| Ok(topic.receiver.lock().await.next().await);
        let next = self.0.run(async |topic| topic.run(receive).await);
        next.await.ok().flatten().map(describe).into()
    }

    pub fn close(&self) {
        self.0.close();
    }
}

fn describe(event: TopicEvent) -> JsValue {
    let member = |feed: &FeedName| ("member", feed.to_string().into());
    let author = |feed: &FeedName| ("author", feed.author().to_string().into());
    match event {
        TopicEvent::Joined(feed) => {
            object([("type", "joined".into()), member(&feed), author(&feed)])
        }
        TopicEvent::Update(update) => object([
            ("type", "update".into()),
            member(&update.feed),
            author(&update.feed),
            ("topic", update.topic.into()),
            ("value", copy_out(&update.value).into()),
            ("skipped", (update.skipped as f64).into()),
            ("retained", update.retained.into()),
        ]),
        TopicEvent::Left(feed) => object([("type", "left".into()), member(&feed), author(&feed)]),
        TopicEvent::Synced { answered } => {
            object([("type", "synced".into()), ("answered", answered.into())])
        }
    }
}
