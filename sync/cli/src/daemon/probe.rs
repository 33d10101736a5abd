//! Interests that the daemon sends for a command, and the pings that it answers.

use std::time::{Duration, Instant};

use anyhow::Result;
use namecast::{App, Context, Data, Error, Event, FeedName, Interest, Name, Node};

use crate::report::{Content, ProbeAnswer, Signature};
use crate::value::Value;

/// What to ask for.
pub(super) struct Probe {
    pub(super) name: Name,
    pub(super) exact: bool,
    pub(super) fresh: bool,
    pub(super) lifetime: Duration,
}

impl Probe {
    /// Any fresh Data under `name`.
    pub(super) fn fresh(name: Name, lifetime: Duration) -> Self {
        Self { name, exact: false, fresh: true, lifetime }
    }

    /// A feed is asked as a subscriber would ask it, from floor 0 unless the name has one.
    pub(super) fn interest(self) -> Result<Interest> {
        let Self { name, exact, fresh, lifetime } = self;
        let name = FeedName::try_from(name.clone()).map_or(name, |feed| feed.after(0));
        let of_feed = FeedName::parse_request(&name).is_some();
        let builder = Interest::builder(&name).lifetime(lifetime);
        let builder = builder.can_be_prefix(of_feed || !exact).must_be_fresh(of_feed || fresh);
        Ok(builder.build(getrandom::u32()?)?)
    }

    pub(super) async fn answer(self, node: &Node) -> Result<ProbeAnswer> {
        let (interest, start) = (self.interest()?, Instant::now());
        Ok(match express(node, interest).await {
            Ok(data) => ProbeAnswer::Data(Content {
                rtt_ms: start.elapsed().as_secs_f64() * 1000.0,
                name: data.name().uri(),
                value: Value(data.content()),
                signature: Signature::of(&data),
            }),
            Err(error) => ProbeAnswer::Failed { error: error.to_string() },
        })
    }
}

/// Sends `interest`, and takes a feed's version out of the Data that wraps it.
pub(super) async fn express(node: &Node, interest: Interest) -> Result<Data, Error> {
    let data = node.express(interest).await?;
    let wrapped =
        FeedName::parse_request(data.name()).and_then(|_| Data::decode(data.content()).ok());
    Ok(wrapped.unwrap_or(data))
}

/// Answers `<root>/<its key>/ping/...`. The daemon runs it under its node key.
pub(super) struct PingServer;

impl App for PingServer {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Start => {
                let prefix = cx.root().child(&cx.node()).child("ping");
                if let Err(error) = cx.serve(&prefix) {
                    tracing::warn!("pings will go unanswered: {error}");
                }
            }
            // A digest is enough, and a flood of pings then costs no signatures.
            Event::Interest(ping) => {
                if let Ok(pong) = Data::builder(ping.name()).seal() {
                    cx.reply(pong);
                }
            }
            _ => {}
        }
    }
}
