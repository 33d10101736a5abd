//! Sealing and opening a topic's values with the keys of a private collection.
//!
//! A value is sealed once and then signed, so forwarders verify, cache and aggregate it as usual.

use std::collections::BTreeMap;
use std::mem;

use bytes::Bytes;
use namecast_names::{FeedName, PublicKey};
use tracing::debug;

use super::Context;
use crate::collection::{CollectionError, Definition, SliceHash};
use crate::error::Error;
use crate::feed::Update;
use crate::topic::{Naming, TopicEvent};

pub(super) struct PrivateTopic {
    /// The collection that has its keys and its members.
    pub(super) definition: Definition,
    slice: SliceHash,
    /// A value and the key that it needs travel apart, so either may come first. These are each
    /// member's latest value, and our own, that wait for a key.
    unread: BTreeMap<FeedName, Update>,
    unsent: Option<Bytes>,
}

impl PrivateTopic {
    /// Also returns the name that stands for `name` on the network.
    pub(super) fn new(
        cx: &mut Context<'_>,
        slice: SliceHash,
        name: &str,
    ) -> Result<(String, Self), Error> {
        Naming::definition(name).check()?;
        let (now, key) = (cx.now(), cx.key().clone());
        let replica = cx.replica_mut(slice)?;
        replica.prepare(now, &key);
        let definition = replica.definition().clone();
        if !definition.is_private() {
            return Err(CollectionError::NotPrivate.into());
        }
        replica.check_readable(key.public())?;
        let hidden = replica.hide_topic(name).ok_or(CollectionError::NoKey)?;
        Ok((hidden, Self { definition, slice, unread: BTreeMap::new(), unsent: None }))
    }

    pub(super) fn admits(&self, cx: &Context<'_>, author: PublicKey) -> bool {
        cx.collection(self.slice).is_some_and(|replica| replica.may_write(author))
    }

    pub(super) fn publish(
        &mut self,
        cx: &mut Context<'_>,
        feed: &FeedName,
        value: &[u8],
    ) -> Result<Update, Error> {
        if !self.admits(cx, feed.author()) {
            return Err(CollectionError::NotAWriter(feed.author()).into());
        }
        let (value, salt) = (Bytes::copy_from_slice(value), cx.rng().u64(..));
        let replica = cx.collection(self.slice).ok_or(Error::NotJoined(self.slice))?;
        let sealed = replica.seal(&context(feed), &value, salt);
        self.unsent = sealed.is_err().then(|| value.clone());
        Ok(Update { value, ..cx.publish_any(feed, &sealed?)? })
    }

    /// What to tell the application of `event`, if anything yet.
    pub(super) fn open(&mut self, cx: &Context<'_>, event: TopicEvent) -> Option<TopicEvent> {
        let TopicEvent::Update(update) = event else {
            if let TopicEvent::Left(feed) = &event {
                self.unread.remove(feed);
            }
            return Some(event);
        };
        self.unread.remove(&update.feed);
        let replica = cx.collection(self.slice).filter(|it| it.may_write(update.author()));
        match replica.and_then(|replica| replica.open(&context(&update.feed), &update.value)) {
            Some(value) => Some(TopicEvent::Update(Update { value, ..update })),
            None => {
                debug!("holding back a value of {}: no key here opens it", update.feed.name());
                self.unread.insert(update.feed.clone(), update);
                None
            }
        }
    }

    /// The values to try again, now that the keys have changed: others' and our own.
    pub(super) fn take_waiting(&mut self) -> (impl Iterator<Item = Update> + use<>, Option<Bytes>) {
        (mem::take(&mut self.unread).into_values(), self.unsent.take())
    }
}

/// A feed's name holds its author, its topic and its run.
fn context(feed: &FeedName) -> Vec<u8> {
    [b"namecast topic", feed.name().as_bytes()].concat()
}
