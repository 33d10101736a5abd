//! Plain Interests and Data, asked and answered by applications.

use namecast_names::{Data, Interest, Name, Packet};

use super::Context;
#[cfg(doc)]
use crate::core::Event;
use crate::error::Error;
use crate::routing::is_routable;

impl Context<'_> {
    /// Sends an Interest. Either [`Event::Data`] or [`Event::Failed`] follows. Sending another
    /// for the same name meanwhile is a retry, and the two end in one event.
    pub fn express(&mut self, interest: Interest) {
        let now = self.now();
        self.core.clients.expect_data(now, self.id, &interest);
        self.core.network.forwarder.submit(now, self.id.0, Packet::Interest(interest));
    }

    /// Asks for the Interests under `prefix`, from the whole network. It must lie under this
    /// application's key, or hold no key and lie outside the root.
    pub fn serve(&mut self, prefix: &Name) -> Result<(), Error> {
        let key = self.key().clone();
        let foreign = prefix.author().is_some_and(|author| author != key.public());
        if foreign || !is_routable(prefix, self.root()) {
            return Err(Error::NotYours(prefix.clone()));
        }
        if self.client_mut().served.insert(prefix.clone()) {
            self.core.network.add_route(self.core.now, prefix, self.id.0);
            self.core.network.announce(prefix.clone(), &key);
        }
        Ok(())
    }

    /// The node's key is announced already, so a prefix under it only needs a route here.
    pub(in crate::core) fn serve_under_node_key(&mut self, prefix: Name) {
        self.core.network.add_route(self.core.now, &prefix, self.id.0);
        self.client_mut().served.insert(prefix);
    }

    /// Stops serving `prefix`.
    pub fn stop_serving(&mut self, prefix: &Name) {
        if self.client_mut().served.remove(prefix) {
            self.core.network.remove_route(self.core.now, prefix, self.id.0);
            self.core.network.routing_mut().remove_prefix(prefix);
        }
    }

    /// Answers the Interests that `data` satisfies.
    pub fn reply(&mut self, data: Data) {
        self.core.network.forwarder.submit(self.core.now, self.id.0, Packet::Data(data));
    }
}
