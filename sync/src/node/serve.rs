//! Answering plain Interests.

use namecast_names::{Data, Interest, Name};

use super::handle::Node;
use super::inbox::Inbox;
use crate::core::Event;
use crate::error::Error;

/// The most Interests kept for a server that is behind.
const BACKLOG: usize = 1024;

/// The Interests under one prefix. Dropping it withdraws the prefix.
pub struct Server {
    interests: Inbox<Interest>,
}

impl Node {
    /// Asks the network for the Interests under `prefix`, which lies either under this node's
    /// author or outside the root.
    pub fn serve(&self, prefix: &Name) -> Result<Server, Error> {
        let pick = |event| if let Event::Interest(asked) = event { Some(asked) } else { None };
        let interests = Inbox::open(self, BACKLOG, pick)?;
        interests.app.with(|_, cx| cx.serve(prefix))?;
        Ok(Server { interests })
    }
}

impl Server {
    /// The next Interest, or `None` if the node is shut down. Safe to cancel.
    ///
    /// A server that falls more than 1,024 behind skips the oldest, whose senders may ask again.
    pub async fn next(&mut self) -> Option<Interest> {
        self.interests.next().await
    }

    /// Answers every pending Interest that `data` satisfies.
    pub fn reply(&self, data: Data) {
        self.interests.app.with(|_, cx| cx.reply(data));
    }
}
