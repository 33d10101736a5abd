//! How the cost of an exchange grows with the routes, pending Interests and cached packets.
//!
//! This times the core alone, with no socket to dilute the tables' share.

use std::hint::black_box;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::{
    Config, FaceId, FaceSpec, Forwarder, Instant, Limits, NextHop, Origin, Transport,
};
use namecast_names::{Data, Interest, Keypair, Name, Verifier};

const SIZES: [usize; 2] = [10_000, 100_000];
const ROUNDS: usize = 15;
const EXCHANGES: usize = 50_000;

/// A forwarder that always holds `size` routes, pending Interests and cached packets.
struct Loaded {
    forwarder: Forwarder,
    consumer: FaceId,
    producer: FaceId,
    prefixes: Vec<Name>,
    pending: Vec<Name>,
    asked: u64,
    now: Instant,
    rng: fastrand::Rng,
}

impl Loaded {
    fn new(size: usize) -> Self {
        let limits = Limits { cs_packets: size, ..Limits::default() };
        let (config, now) = (Config { limits, ..Config::default() }, Instant::ZERO);
        let mut forwarder =
            Forwarder::new(config, Keypair::from_secret([1; 32]), Verifier::default(), 1);
        let spec = FaceSpec { transport: Transport::Unix, ..FaceSpec::app() };
        let [consumer, producer] = [(); 2].map(|()| forwarder.add_face(now, spec.clone()).unwrap());
        let prefixes: Vec<_> =
            (0..size).map(|site| Name::from_iter(["site", &format!("{site:06}")])).collect();
        for prefix in &prefixes {
            forwarder.set_routes(
                now,
                prefix,
                Origin::Routing,
                &[NextHop { face: producer, cost: 0 }],
            );
        }
        let (pending, rng) = (Vec::new(), fastrand::Rng::with_seed(1));
        let mut loaded =
            Self { forwarder, consumer, producer, prefixes, pending, asked: 0, now, rng };
        let interests = Vec::from_iter((0..size).map(|_| (consumer, loaded.new_interest())));
        loaded.time(&interests);
        let filling = loaded.exchanges(size * 2);
        loaded.time(&filling);
        loaded
    }

    /// An Interest for a new name under a random route.
    fn new_interest(&mut self) -> Bytes {
        self.asked += 1;
        let name = self.prefixes[self.rng.usize(..self.prefixes.len())].segment(self.asked);
        let interest =
            Interest::builder(&name).lifetime(Duration::from_secs(60)).build(self.rng.u32(..));
        self.pending.push(name);
        interest.unwrap().wire().clone()
    }

    /// New Interests, each followed by the Data for a random one of those that wait.
    fn exchanges(&mut self, count: usize) -> Vec<(FaceId, Bytes)> {
        let exchange = |_| {
            let interest = self.new_interest();
            let name = self.pending.swap_remove(self.rng.usize(..self.pending.len()));
            let data = Data::builder(&name).content(&[0; 100]).seal().unwrap();
            [(self.consumer, interest), (self.producer, data.wire().clone())]
        };
        (0..count).flat_map(exchange).collect()
    }

    /// Hands over each frame in a new buffer, as a driver does.
    fn time(&mut self, frames: &[(FaceId, Bytes)]) -> Duration {
        let start = std::time::Instant::now();
        for (face, frame) in frames {
            self.now += Duration::from_micros(1);
            self.forwarder.receive(self.now, *face, Bytes::copy_from_slice(frame));
            black_box(self.forwarder.poll().expect("every frame is passed on"));
        }
        start.elapsed()
    }
}

fn main() {
    let mut loads = SIZES.map(|size| (Loaded::new(size), Vec::new()));
    for _ in 0..ROUNDS {
        for (loaded, times) in &mut loads {
            let frames = loaded.exchanges(EXCHANGES);
            // Short stretches, so that the median is one that no other process interrupted.
            times.extend(frames.chunks(500).map(|stretch| loaded.time(stretch) / 250));
        }
    }
    let [small, large] = loads.map(|(loaded, mut times)| {
        times.sort();
        let (median, status) = (times[times.len() / 2], loaded.forwarder.status());
        println!(
            "{} routes, {} pending, {} cached: {median:?} an exchange",
            status.routes, status.pit, status.cs
        );
        median
    });
    println!("ratio {:.2}", large.div_duration_f64(small));
}
