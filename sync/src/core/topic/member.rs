//! A member's own feeds and its entry.

use bytes::Bytes;
use namecast_names::FeedName;
use tracing::debug;

use crate::collection::SliceHash;
use crate::core::Context;
use crate::core::large::ServedValues;
use crate::error::Error;
use crate::feed::{Content, MAX_VALUE, Update};
use crate::object::ObjectId;
use crate::topic::Naming;

pub(super) struct Member {
    pub(super) values: FeedName,
    pub(super) pulse: FeedName,
    pub(super) large: ServedValues,
    /// The object that holds its latest value, if that is large.
    object: Option<ObjectId>,
}

impl Member {
    pub(super) fn new(cx: &mut Context<'_>, naming: &Naming) -> Self {
        let (author, run) = (cx.key().public(), cx.rng().u32(..));
        let (values, pulse) = (naming.values(&author, run), naming.pulse(&author, run));
        Self { values, pulse, large: ServedValues::default(), object: None }
    }

    pub(super) fn enter(&self, cx: &mut Context<'_>, roster: SliceHash) -> Result<(), Error> {
        for feed in [&self.values, &self.pulse] {
            cx.open_feed(feed);
            // The key alone would lead to its nearest holder, and one key may be on several nodes.
            let key = cx.key().clone();
            cx.core.network.announce(feed.name().clone(), &key);
        }
        cx.put(roster, &Naming::entry_path(self.values.run()), []).map(drop)
    }

    pub(super) fn leave(&self, cx: &mut Context<'_>, roster: SliceHash) {
        for feed in [&self.values, &self.pulse] {
            cx.core.network.routing_mut().remove_prefix(feed.name());
        }
        if let Err(error) = cx.remove(roster, &Naming::entry_path(self.values.run())) {
            debug!("left a topic without removing our entry: {error}");
        }
    }

    /// Sends `value`, or in its place the `sealed` form.
    pub(super) fn publish(
        &mut self,
        cx: &mut Context<'_>,
        value: &[u8],
        sealed: Option<Bytes>,
    ) -> Result<Update, Error> {
        let sent = sealed.as_deref().unwrap_or(value);
        let object = (value.len() > MAX_VALUE).then(|| self.large.hold(cx, sent));
        let name = object.map(|object| object.name(cx.root()));
        let content = name.as_ref().map_or(Content::Value(sent), Content::Manifest);
        let published = cx.publish_any(&self.values, content);
        let mut unused = object.map(|object| object.id());
        if published.is_ok() {
            std::mem::swap(&mut self.object, &mut unused);
        }
        unused.into_iter().for_each(|id| self.large.release(cx, id));
        let mut update = published?;
        if object.is_some() || sealed.is_some() {
            update.value = Bytes::copy_from_slice(value);
        }
        Ok(update)
    }
}
