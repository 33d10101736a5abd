//! One experiment for any map: a topic with a publisher on every node.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::{Brief, FeedTag, LinkPacket, PublicKey};
use serde::Serialize;

use super::simulator::{AppId, LinkId, NodeId, Simulator};
use super::topology::Topology;
use crate::core::{App, Context, Event, TopicId};
use crate::payload;
use crate::topic::TopicEvent;

/// How often each node publishes.
const PERIOD: Duration = Duration::from_millis(100);

/// How long the members get to find each other.
const MEETING_TIMEOUT: Duration = Duration::from_secs(60);

/// How long the last updates get to arrive, beyond the longest path.
const DRAIN: Duration = Duration::from_secs(2);

/// What [`survey`] measured.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The routers in the map.
    pub nodes: usize,
    /// Its links.
    pub links: usize,
    /// From a cold start until every member had heard every other.
    pub converged_ms: f64,
    /// The share of updates that reached each other member, from 0 to 1. A lost update is not
    /// sent again once there is a newer one.
    pub delivered: f64,
    /// The median time from publishing an update to its arrival.
    pub latency_ms_p50: f64,
    /// The 99th percentile of that time.
    pub latency_ms_p99: f64,
    /// The mean of that time, over the mean delay of the shortest paths.
    pub stretch: f64,
    /// How often a version crossed a link that it had already crossed in that direction.
    pub repeats: u64,
    /// All bytes sent on all links, from the cold start on.
    pub bytes: u64,
}

/// Why a survey has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SurveyError {
    /// The map is in pieces.
    #[error("no path leads from {0:?} to {1:?}; add a link")]
    Disconnected(String, String),
    /// The members did not all find each other.
    #[error("the nodes had not all found each other after 60 s; try less loss or delay")]
    NeverConverged,
}

/// Starts a topic on every router of `topology`, and waits until all members know each other.
/// Then each publishes at 10 Hz for `duration`. Each link loses a share `loss` of its frames,
/// from 0 to 1, besides what the map says.
pub fn survey(
    topology: &Topology,
    seed: u64,
    duration: Duration,
    loss: f64,
) -> Result<Report, SurveyError> {
    let shortest = shortest_delays(topology)?;
    let links = topology.links.iter().map(|&(ends, link)| (ends, link.loss(loss))).collect();
    let mut sim = Simulator::new(seed);
    let routers = Topology { nodes: topology.nodes.clone(), links }.build(&mut sim);
    sim.capture(true);
    let members: Vec<_> = routers.iter().map(|&node| sim.spawn(node, Member::default())).collect();
    let others = members.len() - 1;

    let all_met = |sim: &Simulator| members.iter().all(|&id| sim.app(id).heard.len() == others);
    if !sim.run_until(MEETING_TIMEOUT, all_met) {
        return Err(SurveyError::NeverConverged);
    }
    let converged = sim.now() - Instant::ZERO;

    let rounds = (duration.as_millis() / PERIOD.as_millis()).max(1) as u64;
    let mut traffic = Traffic::default();
    for _ in 0..rounds {
        members.iter().for_each(|&id| sim.with_app(id, Member::publish));
        sim.run_for(PERIOD);
        traffic.count(&mut sim);
    }
    sim.run_for(DRAIN + shortest.iter().flatten().copied().max().unwrap_or_default());
    traffic.count(&mut sim);

    let arrivals = Arrivals::collect(&mut sim, &members, &shortest);
    let expected = rounds * (members.len() * others) as u64;
    Ok(Report {
        nodes: routers.len(),
        links: topology.links.len(),
        converged_ms: converged.as_secs_f64() * 1e3,
        delivered: ratio(arrivals.count as f64, expected as f64),
        latency_ms_p50: arrivals.percentile_ms(50),
        latency_ms_p99: arrivals.percentile_ms(99),
        stretch: ratio(arrivals.took.as_secs_f64(), arrivals.shortest.as_secs_f64()),
        repeats: traffic.repeats,
        bytes: traffic.bytes,
    })
}

/// With nothing to compare against, nothing fell short.
fn ratio(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 1.0 } else { part / whole }
}

/// The least delay between each two nodes, by Floyd and Warshall and so apart from the routing.
fn shortest_delays(topology: &Topology) -> Result<Vec<Vec<Duration>>, SurveyError> {
    let names = &topology.nodes;
    let mut delays = vec![vec![Duration::MAX; names.len()]; names.len()];
    (0..names.len()).for_each(|node| delays[node][node] = Duration::ZERO);
    for &([a, b], link) in &topology.links {
        delays[a][b] = delays[a][b].min(link.delay);
        delays[b][a] = delays[a][b];
    }
    for via in 0..names.len() {
        let from_via = delays[via].clone();
        for row in &mut delays {
            let to_via = row[via];
            for (delay, &onward) in row.iter_mut().zip(&from_via) {
                *delay = to_via.saturating_add(onward).min(*delay);
            }
        }
    }
    match delays.first().and_then(|row| row.iter().position(|&delay| delay == Duration::MAX)) {
        Some(lost) => Err(SurveyError::Disconnected(names[0].clone(), names[lost].clone())),
        None => Ok(delays),
    }
}

/// Publishes the time, which is the same on every node here, and notes how long others' took.
#[derive(Default)]
struct Member {
    topic: Option<TopicId>,
    /// For each other member, how many of its updates took each time.
    heard: BTreeMap<PublicKey, BTreeMap<Duration, u64>>,
}

impl Member {
    fn publish(&mut self, cx: &mut Context<'_>) {
        let topic = self.topic.expect("it joined when it started");
        cx.set_topic(topic, payload::encode(&cx.now().as_micros())).expect("the value is small");
    }
}

impl App for Member {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Start => self.topic = cx.join_topic("survey").ok(),
            Event::Topic { event: TopicEvent::Joined(feed), .. } => {
                self.heard.entry(feed.author()).or_default();
            }
            Event::Topic { event: TopicEvent::Update(update), .. } => {
                let sent = payload::decode(&update.value).expect("members publish only times");
                let took = cx.now() - Instant::from_micros(sent);
                *self.heard.entry(update.author()).or_default().entry(took).or_default() += 1;
            }
            _ => {}
        }
    }
}

#[derive(Default)]
struct Arrivals {
    count: u64,
    by_latency: BTreeMap<Duration, u64>,
    took: Duration,
    shortest: Duration,
}

impl Arrivals {
    fn collect(sim: &mut Simulator, members: &[AppId<Member>], shortest: &[Vec<Duration>]) -> Self {
        let keys = members.iter().map(|&id| sim.with_app(id, |_, cx| cx.key().public()));
        let place: BTreeMap<_, _> = keys.zip(0..).collect();
        let mut arrivals = Self::default();
        for (&id, shortest) in members.iter().zip(shortest) {
            for (author, latencies) in &sim.app(id).heard {
                for (&latency, &count) in latencies {
                    arrivals.count += count;
                    *arrivals.by_latency.entry(latency).or_default() += count;
                    arrivals.took += latency * count as u32;
                    arrivals.shortest += shortest[place[author]] * count as u32;
                }
            }
        }
        arrivals
    }

    fn percentile_ms(&self, percent: u64) -> f64 {
        let mut seen = 0;
        let reached = self.by_latency.iter().find(|&(_, count)| {
            seen += count;
            seen * 100 >= self.count * percent
        });
        reached.map_or(0.0, |(latency, _)| latency.as_micros() as f64 / 1e3)
    }
}

/// What the links carried.
#[derive(Default)]
struct Traffic {
    bytes: u64,
    repeats: u64,
    /// A link sends a feed's versions in rising order, so the newest tells a repeat.
    newest: BTreeMap<(LinkId, NodeId, FeedTag), u64>,
}

impl Traffic {
    fn count(&mut self, sim: &mut Simulator) {
        for frame in sim.captured() {
            self.bytes += frame.bytes.len() as u64;
            let brief = LinkPacket::decode(frame.bytes).and_then(|it| Brief::decode(&it.fragment));
            if let (Ok(Brief { tag, version, .. }), Some(_)) = (brief, frame.arrives) {
                let newest = self.newest.entry((frame.link, frame.from, tag)).or_default();
                self.repeats += u64::from(version <= *newest);
                *newest = version.max(*newest);
            }
        }
    }
}
