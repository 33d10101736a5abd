//! Our daemon as the relay, and whole nodes as its clients.

use namecast::{App, Context, Event, FeedName, Name, Node, Pace, Verifier, generate_key};
use namecast_tests::{Daemon, free_port};

use crate::workload::{SUBSCRIBERS, Sample, Stopwatch};

pub(crate) async fn measure(verifier: Verifier) -> Sample {
    let address = format!("127.0.0.1:{}", free_port());
    let relay = Daemon::start(&["--listen", &address]);
    let client = Node::builder().peer(&address).verifier(verifier);
    let publisher = client.clone().start().await.expect("a node");
    let feed = publisher.feed(&Name::from_iter(["fanout"])).expect("a feed");
    let stopwatch = Stopwatch::start();
    let mut subscribers = Vec::new();
    for _ in 0..SUBSCRIBERS {
        let node = client.clone().start().await.expect("a node");
        let subscriber = Subscriber { feed: feed.name().clone(), stopwatch: stopwatch.clone() };
        subscribers.push(node.spawn(generate_key(), subscriber).expect("an application"));
    }
    let publish = async |payload: &[u8]| {
        feed.publish(payload).expect("it is small");
    };
    stopwatch.run(&relay.process, publish).await
}

struct Subscriber {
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
