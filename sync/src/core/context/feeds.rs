//! An application's feeds, and those that it follows.

use namecast_forwarder::Pace;
use namecast_names::{FeedName, Name};

use super::Context;
use crate::error::Error;
use crate::feed::{self, Content, Update};

impl Context<'_> {
    /// Opens a new feed at `path` under this application's key. It has no version yet.
    pub fn create_feed(&mut self, path: &Name) -> FeedName {
        let run = self.rng().u32(..);
        let feed = FeedName::new(self.root(), &self.key().public(), path, run);
        self.open_feed(&feed);
        feed
    }

    /// Signs `value` as the feed's next version, and sends it to whoever follows.
    pub fn publish(&mut self, feed: &FeedName, value: impl AsRef<[u8]>) -> Result<Update, Error> {
        feed::check_len(value.as_ref())?;
        self.publish_any(feed, Content::Value(value.as_ref()))
    }

    /// As [`publish`](Self::publish), for any value that fits a packet, as a sealed one does.
    pub(in crate::core) fn publish_any(
        &mut self,
        feed: &FeedName,
        content: Content<'_>,
    ) -> Result<Update, Error> {
        let core = &mut *self.core;
        let key = &core.clients.get(self.id).expect("an application exists while it runs").key;
        let open = core.feeds.get_mut(feed).filter(|(writer, _)| *writer == self.id);
        let (_, version) = open.ok_or_else(|| Error::NotOpen(feed.clone()))?;
        let data = feed::sign(key, feed, *version + 1, content)?;
        *version += 1;
        let update = Update::new(feed.clone(), *version, &data);
        core.network.forwarder.publish(core.now, data);
        Ok(update)
    }

    /// Ends a feed of this application.
    pub fn close_feed(&mut self, feed: &FeedName) {
        if self.client_mut().feeds.remove(feed) {
            self.core.feeds.remove(feed);
            self.core.network.forwarder.close_feed(self.core.now, feed);
        }
    }

    /// Asks for the versions of `feed` above `floor`, which is 0 for all. The newest comes first.
    /// Calling it again changes the pace.
    pub fn follow(&mut self, feed: &FeedName, floor: u64, pace: Pace) {
        if !self.client().follows.contains(feed) {
            self.client_mut().follows.insert(feed.clone());
        }
        self.core.network.forwarder.follow(self.core.now, self.id.0, feed, floor, pace);
    }

    /// Stops following `feed`. No further update of it arrives.
    pub fn unfollow(&mut self, feed: &FeedName) {
        if self.client_mut().follows.remove(feed) {
            self.core.network.forwarder.unfollow(self.core.now, self.id.0, feed);
        }
    }

    pub(in crate::core) fn open_feed(&mut self, feed: &FeedName) {
        self.client_mut().feeds.insert(feed.clone());
        self.core.feeds.insert(feed.clone(), (self.id, 0));
        self.core.network.forwarder.open_feed(self.core.now, feed);
    }
}
