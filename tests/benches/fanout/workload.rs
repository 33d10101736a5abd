//! The load that every system gets, and the stopwatch.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use namecast_tests::{PATIENCE, Process};

pub(crate) const SUBSCRIBERS: usize = 50;
pub(crate) const PAYLOAD: usize = 100;
/// Every payload begins with this, followed by the time of its publication.
pub(crate) const MARK: &[u8] = b"~fanout~";
const PERIOD: Duration = Duration::from_millis(10);
const MESSAGES: usize = 400;

pub(crate) struct Sample {
    pub(crate) cpu_each: Duration,
    pub(crate) median: Duration,
    pub(crate) p99: Duration,
    pub(crate) delivered: f64,
}

/// Shared by the publisher and the subscribers of one run.
#[derive(Clone)]
pub(crate) struct Stopwatch {
    start: Instant,
    latencies: Arc<Mutex<Vec<Duration>>>,
}

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Self { start: Instant::now(), latencies: Arc::default() }
    }

    /// Notes that one subscriber has `payload`.
    pub(crate) fn arrived(&self, payload: &[u8]) {
        let stamp = payload[MARK.len()..].first_chunk().expect("a whole payload");
        let sent = Duration::from_nanos(u64::from_le_bytes(*stamp));
        self.latencies.lock().expect("no holder panics").push(self.start.elapsed() - sent);
    }

    /// Publishes until every subscriber hears, and then measures `relay` at work.
    pub(crate) async fn run(&self, relay: &Process, mut publish: impl AsyncFnMut(&[u8])) -> Sample {
        let mut complete = 0;
        while complete < 10 {
            assert!(self.start.elapsed() < PATIENCE, "some subscribers never heard");
            complete += usize::from(self.publish(5, &mut publish).await.len() == 5 * SUBSCRIBERS);
        }
        let before = relay.cpu_time();
        let mut latencies = self.publish(MESSAGES, &mut publish).await;
        let cpu = relay.cpu_time() - before;
        latencies.sort();
        let count = latencies.len();
        Sample {
            cpu_each: cpu.div_f64(count as f64),
            median: latencies[count / 2],
            p99: latencies[count * 99 / 100],
            delivered: count as f64 / (MESSAGES * SUBSCRIBERS) as f64,
        }
    }

    async fn publish(&self, count: usize, publish: &mut impl AsyncFnMut(&[u8])) -> Vec<Duration> {
        let mut ticks = tokio::time::interval(PERIOD);
        for _ in 0..count {
            ticks.tick().await;
            let stamp = (self.start.elapsed().as_nanos() as u64).to_le_bytes();
            let mut payload = [MARK, &stamp].concat();
            payload.resize(PAYLOAD, b'.');
            publish(&payload).await;
        }
        tokio::time::sleep(3 * PERIOD).await;
        std::mem::take(&mut self.latencies.lock().expect("no holder panics"))
    }
}
