//! The network that these tests share.

use std::time::Duration;

use namecast::sim::{AppId, Frame, Link, LinkId, NodeId, Simulator};
use namecast::{App, Context, Event, FeedName, Instant, Name, Pace};
use namecast_names::{Brief, LinkPacket, Packet};

pub(crate) const SUBSCRIBERS: usize = 50;

/// From the writer to a subscriber: three links of 10 ms, and one of 20.
pub(crate) const ONE_WAY: Duration = Duration::from_millis(50);

/// The time between versions at 30 Hz.
const TICK: Duration = Duration::from_micros(33_333);

/// Notes each version that it is given, and when.
#[derive(Default)]
pub(crate) struct Log(pub(crate) Vec<(u64, Instant)>);

impl App for Log {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if let Event::Update(update) = event {
            assert_eq!(update.value, update.version.to_string());
            self.0.push((update.version, cx.now()));
        }
    }
}

pub(crate) struct Chain {
    pub(crate) sim: Simulator,
    pub(crate) feed: FeedName,
    /// When each version was published, from version 1.
    pub(crate) published: Vec<Instant>,
    /// The links from the writer to the last router, each with its upstream end.
    pub(crate) trunk: Vec<(LinkId, NodeId)>,
    pub(crate) last_router: NodeId,
    /// The subscribers, each with its own link. None follows yet.
    pub(crate) subscribers: Vec<(AppId<Log>, LinkId)>,
    writer: AppId<Log>,
}

impl Chain {
    /// The chain, once its routes have settled. Only the subscribers' links have `loss`.
    pub(crate) fn new(seed: u64, loss: f64) -> Self {
        let mut sim = Simulator::new(seed);
        let (node, routers) = (sim.add_leaf(), [(); 3].map(|()| sim.add_router()));
        let trunk = [node, routers[0], routers[1]].into_iter().zip(routers);
        let trunk = trunk.map(|(up, down)| (sim.link(up, down, Link::new(ms(10))), up)).collect();
        let writer = sim.spawn(node, Log::default());
        let feed = sim.with_app(writer, |_, cx| cx.create_feed(&Name::from_iter(["position"])));
        let subscriber = |_| {
            let node = sim.add_leaf();
            let link = sim.link(node, routers[2], Link::new(ms(20)).loss(loss));
            (sim.spawn(node, Log::default()), link)
        };
        let subscribers = (0..SUBSCRIBERS).map(subscriber).collect();
        sim.run_for(ms(3000));
        Self {
            sim,
            feed,
            published: Vec::new(),
            trunk,
            last_router: routers[2],
            subscribers,
            writer,
        }
    }

    pub(crate) fn follow(&mut self, subscriber: usize, floor: u64) {
        let app = self.subscribers[subscriber].0;
        self.sim.with_app(app, |_, cx| cx.follow(&self.feed, floor, Pace::Full));
    }

    /// Has every subscriber follow, each from a floor of its own.
    pub(crate) fn follow_all(&mut self) {
        (0..SUBSCRIBERS).for_each(|subscriber| self.follow(subscriber, subscriber as u64));
        self.sim.run_for(ONE_WAY * 2);
    }

    /// Publishes `count` versions at 30 Hz, and stops at the last.
    pub(crate) fn publish(&mut self, count: usize) {
        for _ in 0..count {
            self.sim.run_for(TICK);
            self.published.push(self.sim.now());
            let value = self.published.len().to_string();
            self.sim.with_app(self.writer, |_, cx| cx.publish(&self.feed, value)).unwrap();
        }
    }

    pub(crate) fn log(&self, subscriber: usize) -> &[(u64, Instant)] {
        &self.sim.app(self.subscribers[subscriber].0).0
    }

    /// Checks that a subscriber got every version above `floor`, each one one-way delay late.
    #[track_caller]
    pub(crate) fn assert_prompt(&self, subscriber: usize, floor: u64) {
        let all = (1..).zip(self.published.iter().map(|&at| at + ONE_WAY));
        assert_eq!(self.log(subscriber), Vec::from_iter(all.skip(floor as usize)));
    }

    /// Takes the captured frames that carry a version of the feed or a request for one.
    pub(crate) fn traffic(&mut self) -> Vec<(Frame, Packet)> {
        let about_feed = |frame: Frame| {
            let link = LinkPacket::decode(frame.bytes.clone()).unwrap();
            let packet = match Brief::decode(&link.fragment) {
                Ok(brief) => Packet::Data(brief.expand(&self.feed)?),
                Err(_) => Packet::decode(link.fragment, link.nack).ok()?,
            };
            packet.name().starts_with(self.feed.name()).then_some((frame, packet))
        };
        self.sim.captured().into_iter().filter_map(about_feed).collect()
    }
}

pub(crate) fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}
