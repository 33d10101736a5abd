//! Passing each part's outputs to the others, until only frames are left.

use namecast_forwarder::Output as Forwarded;
use namecast_names::Packet;

use super::{App, ClientId, Context, Core, Event, Output};
use crate::feed::Update;
use crate::routing::{Announcement, News, is_routable};

impl Core {
    /// Works until there is something for the driver, or nothing more to do.
    pub(crate) fn poll(&mut self) -> Option<Output> {
        // Lower layers go first, so that a route is in place before what needs it is sent.
        loop {
            let output = if let Some(forwarded) = self.forwarder.poll() {
                self.on_forwarded(forwarded)
            } else if std::mem::take(&mut self.unsettled) {
                self.routing.settle(self.now, &mut self.forwarder);
                None
            } else if let Some(news) = self.routing.poll() {
                self.on_news(news)
            } else if let Some(slice) = self.touched.pop_first() {
                self.report_changes(slice);
                None
            } else if let Some(interest) = self.outgoing.pop_front() {
                self.forwarder.submit(self.now, self.node_face, Packet::Interest(interest));
                None
            } else {
                let (client, event) = self.events.pop_front()?;
                let handle = |app: &mut dyn App, cx: &mut Context<'_>| {
                    cx.wants(&event).then(|| app.handle(cx, event))
                };
                self.try_run(client, handle).and_then(Result::err).map(Output::Panic)
            };
            if output.is_some() {
                return output;
            }
        }
    }

    fn on_forwarded(&mut self, forwarded: Forwarded) -> Option<Output> {
        match forwarded {
            Forwarded::Frame { face, frame } => return Some(Output::Frame { face, frame }),
            Forwarded::Close { face } => return Some(Output::Close { face }),
            Forwarded::Deliver { face, packet, .. } if face == self.node_face => {
                self.on_node_packet(packet);
            }
            Forwarded::Deliver { face, packet, .. } if face != self.routing_face => {
                self.on_client_packet(ClientId(face), packet);
            }
            Forwarded::Version { face, feed, version, data } => {
                let update = Update::new(feed, version, &data);
                self.events.push_back((ClientId(face), Event::Update(update)));
            }
            Forwarded::Followed { feed, followed } => {
                let &(writer, _) = self.feeds.get(&feed)?;
                self.events.push_back((writer, Event::Followed { feed, followed }));
            }
            forwarded => self.on_link_output(forwarded),
        }
        None
    }

    fn on_link_output(&mut self, forwarded: Forwarded) {
        self.unsettled = true;
        let Self { now, routing, forwarder: fw, me, .. } = self;
        // A stock client has no key to sign with, so its prefix under one stays on this node.
        let passes = |prefix: &namecast_names::Name| {
            is_routable(prefix, &me.root) && prefix.author().is_none()
        };
        match forwarded {
            Forwarded::Deliver { from, packet, .. } => routing.on_packet(*now, from, packet, fw),
            Forwarded::LinkUp { face, peer: Some(key) } => routing.on_native(*now, face, key, fw),
            Forwarded::LinkUp { face, peer: None } => routing.on_plain(*now, face, fw),
            Forwarded::LinkDown { face } => routing.on_link_down(*now, face),
            Forwarded::Delay { face, rtt } => routing.on_delay(face, rtt),
            Forwarded::Message { face, message } => routing.on_message(*now, face, &message, fw),
            Forwarded::Registered { prefix } if passes(&prefix) => {
                routing.claim(Announcement::new(prefix));
            }
            Forwarded::Unregistered { prefix } if passes(&prefix) => routing.release(&prefix),
            _ => {}
        }
    }

    fn on_news(&mut self, news: News) -> Option<Output> {
        match news {
            News::Close(face) => return Some(Output::Close { face }),
            News::Grafted(slice) => self.on_grafted(slice),
            News::Offered(definition) => {
                let watching = self.clients.iter().filter(|(_, client)| client.watches_joins);
                self.events
                    .extend(watching.map(|(&id, _)| (id, Event::Offered(definition.clone()))));
            }
            News::KeyConflict => _ = self.conflicts.notice(self.now),
            News::Connected(connected) => {
                if !connected {
                    self.on_disconnected();
                }
                let event = if connected { Event::Connected } else { Event::Disconnected };
                self.events.extend(self.clients.keys().map(|&id| (id, event.clone())));
            }
        }
        None
    }
}
