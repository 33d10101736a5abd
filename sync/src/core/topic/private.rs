//! Sealing and opening a topic's values with the keys of a private collection.
//!
//! A value is sealed once and then signed, so forwarders verify, cache and aggregate it as usual.

use std::collections::BTreeMap;
use std::mem;

use bytes::Bytes;
use namecast_names::FeedName;
use tracing::debug;

use crate::collection::{CollectionError, SliceHash};
use crate::core::Context;
use crate::error::Error;
use crate::feed::Update;

pub(super) struct PrivateTopic {
    /// The collection that has its keys and its members.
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
        let (now, key) = (cx.now(), cx.key().clone());
        let replica = cx.replica_mut(slice)?;
        replica.prepare(now, &key);
        if !replica.definition().is_private() {
            return Err(CollectionError::NotPrivate.into());
        }
        replica.check_readable(key.public())?;
        let hidden = replica.hide_topic(name).ok_or(CollectionError::NoKey)?;
        Ok((hidden, Self { slice, unread: BTreeMap::new(), unsent: None }))
    }

    pub(super) fn seal(
        &mut self,
        cx: &mut Context<'_>,
        feed: &FeedName,
        value: &[u8],
    ) -> Result<Bytes, Error> {
        let salt = cx.rng().u64(..);
        let replica = cx.collection(self.slice).ok_or(Error::NotJoined(self.slice))?;
        let sealed = replica.seal(&context(feed), value, salt);
        self.unsent = sealed.is_err().then(|| Bytes::copy_from_slice(value));
        Ok(sealed?)
    }

    /// The update in the clear, if a key here opens it yet.
    pub(super) fn open(&mut self, cx: &Context<'_>, mut update: Update) -> Option<Update> {
        self.forget(&update.feed);
        let replica = cx.collection(self.slice).filter(|it| it.may_write(update.author()));
        let Some(value) = replica.and_then(|it| it.open(&context(&update.feed), &update.value))
        else {
            debug!("holding back a value of {}: no key here opens it", update.feed.name());
            self.unread.insert(update.feed.clone(), update);
            return None;
        };
        update.value = value;
        Some(update)
    }

    pub(super) fn forget(&mut self, member: &FeedName) {
        self.unread.remove(member);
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
