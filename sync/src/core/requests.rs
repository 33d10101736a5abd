//! Plain Interests and Data, asked and answered by applications.

use std::ops::Bound;

use namecast_names::{Data, Interest, Name, Packet};

use super::{ClientId, Context, Core, Event, Failure, Timer};
use crate::error::Error;
use crate::routing::is_routable;

impl Context<'_> {
    /// Sends an Interest. Either [`Event::Data`] or [`Event::Failed`] follows. Sending another
    /// for the same name meanwhile is a retry, and the two end in one event.
    pub fn express(&mut self, interest: Interest) {
        let (now, name) = (self.now(), interest.name().clone());
        self.client_mut().requests.insert(name.clone(), interest.clone());
        self.core.timers.set(Timer::Request(self.id, name), Some(now + interest.lifetime()));
        self.core.forwarder.submit(now, self.id.0, Packet::Interest(interest));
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
            self.core.take(prefix, self.id.0);
            self.core.announce(prefix.clone(), &key);
        }
        Ok(())
    }

    /// Stops serving `prefix`.
    pub fn stop_serving(&mut self, prefix: &Name) {
        if self.client_mut().served.remove(prefix) {
            self.core.give_up(prefix, self.id.0);
            self.core.routing().release(prefix);
        }
    }

    /// Answers the Interests that `data` satisfies.
    pub fn reply(&mut self, data: Data) {
        self.core.forwarder.submit(self.core.now, self.id.0, Packet::Data(data));
    }
}

impl Core {
    pub(super) fn on_client_packet(&mut self, id: ClientId, packet: Packet) {
        match packet {
            Packet::Interest(interest) => self.events.push_back((id, Event::Interest(interest))),
            Packet::Data(data) => self.on_client_data(id, data),
            Packet::Nack(interest, reason) => {
                self.fail_request(id, interest.name().clone(), Failure::Nack(reason));
            }
        }
    }

    pub(super) fn fail_request(&mut self, id: ClientId, name: Name, reason: Failure) {
        if self.end_request(id, &name) {
            self.events.push_back((id, Event::Failed { name, reason }));
        }
    }

    fn on_client_data(&mut self, id: ClientId, data: Data) {
        let Some(client) = self.clients.get(&id) else { return };
        let (requests, name) = (&client.requests, data.name());
        let shorter = name.prefixes().filter_map(|prefix| requests.get(prefix));
        // A request by implicit digest has one more component than its answer.
        let longer = requests.range::<Name, _>((Bound::Excluded(name), Bound::Unbounded));
        let longer = longer.map(|(_, it)| it).take_while(|it| it.name().starts_with(name));
        let matching = shorter.chain(longer).filter(|interest| interest.matches(&data));
        let answered: Vec<_> = matching.map(|interest| interest.name().clone()).collect();
        for name in &answered {
            self.end_request(id, name);
        }
        self.events.extend((!answered.is_empty()).then_some((id, Event::Data(data))));
    }

    fn end_request(&mut self, id: ClientId, name: &Name) -> bool {
        self.timers.set(Timer::Request(id, name.clone()), None);
        self.clients.get_mut(&id).and_then(|client| client.requests.remove(name)).is_some()
    }
}
