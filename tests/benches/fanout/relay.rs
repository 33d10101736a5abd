//! Our daemon as the relay, and whole nodes as its clients.

use namecast::{
    App, AppHandle, Context, Event, Feed, FeedName, Name, Node, NodeBuilder, Pace, Verifier,
    generate_key,
};
use namecast_tests::Daemon;

use crate::workload::Stopwatch;

pub(crate) fn start(port: u16) -> Daemon {
    Daemon::start(&["--listen", &format!("127.0.0.1:{port}")])
}

pub(crate) async fn feed(port: u16) -> Feed {
    let node = client(port).start().await.expect("a node");
    node.feed(&Name::from_iter(["fanout"])).expect("a feed")
}

pub(crate) async fn follow(
    port: u16,
    verifier: &Verifier,
    feed: &str,
    stopwatch: &Stopwatch,
) -> (Node, AppHandle<Subscriber>) {
    let node = client(port).verifier(verifier.clone()).start().await.expect("a node");
    let feed = FeedName::try_from(feed.parse::<Name>().expect("a name")).expect("a feed's name");
    let subscriber = node.spawn(generate_key(), Subscriber { feed, stopwatch: stopwatch.clone() });
    (node, subscriber.expect("an application"))
}

fn client(port: u16) -> NodeBuilder {
    Node::builder().peer(format!("127.0.0.1:{port}"))
}

pub(crate) struct Subscriber {
    feed: FeedName,
    stopwatch: Stopwatch,
}

impl App for Subscriber {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Start => cx.follow(&self.feed, 0, Pace::Full),
            Event::Update(update) => self.stopwatch.arrived(&update.value),
            _ => {}
        }
    }
}
