//! The load that every system gets, and the stopwatch.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant, UNIX_EPOCH};

use namecast_tests::{PATIENCE, Process};
use tokio::time::sleep;

use crate::system::Publisher;

pub(crate) const PAYLOAD: usize = 100;
/// Every payload begins with this, followed by its number and the time of its publication.
pub(crate) const MARK: &[u8] = b"~fanout~";
const PERIOD: Duration = Duration::from_millis(10);
const WARM_UP: u32 = 100;
const MESSAGES: u32 = 400;

pub(crate) struct Sample {
    pub(crate) cpu_each: Duration,
    pub(crate) median: Duration,
    pub(crate) p99: Duration,
    pub(crate) delivered: f64,
}

/// Shared by the subscribers of one run.
#[derive(Clone)]
pub(crate) struct Stopwatch {
    subscribers: usize,
    /// The number and latency of each delivery.
    arrivals: Arc<Mutex<Vec<(u64, Duration)>>>,
}

pub(crate) async fn publish(publisher: &mut Publisher) -> ! {
    let (mut ticks, mut number) = (tokio::time::interval(PERIOD), 0_u64);
    loop {
        ticks.tick().await;
        number += 1;
        let stamp = (now().as_nanos() as u64).to_le_bytes();
        let mut payload = [MARK, &number.to_le_bytes(), &stamp].concat();
        payload.resize(PAYLOAD, b'.');
        publisher.publish(&payload).await;
    }
}

impl Stopwatch {
    pub(crate) fn new(subscribers: usize) -> Self {
        Self { subscribers, arrivals: Arc::default() }
    }

    /// Notes that one subscriber has `payload`.
    pub(crate) fn arrived(&self, payload: &[u8]) {
        let fields = payload[MARK.len()..].as_chunks().0;
        let [number, sent] = [0, 1].map(|field| u64::from_le_bytes(fields[field]));
        self.arrivals().push((number, now().saturating_sub(Duration::from_nanos(sent))));
    }

    /// Waits until every subscriber hears, and then measures `relay` at work.
    pub(crate) async fn measure(&self, relay: &Process) -> Sample {
        let started = Instant::now();
        while self.take(WARM_UP).await.len() < self.subscribers * WARM_UP as usize * 19 / 20 {
            assert!(started.elapsed() < PATIENCE, "some subscribers never heard");
        }
        let before = relay.cpu_time();
        let mut arrivals = self.take(MESSAGES).await;
        let cpu_each = (relay.cpu_time() - before).div_f64(arrivals.len() as f64);
        // The first and the last message may have reached only some by then.
        let whole = arrivals[0].0 + 1..arrivals[arrivals.len() - 1].0;
        arrivals.retain(|(number, _)| whole.contains(number));
        arrivals.sort_by_key(|&(_, latency)| latency);
        let count = arrivals.len();
        Sample {
            cpu_each,
            median: arrivals[count / 2].1,
            p99: arrivals[count * 99 / 100].1,
            delivered: count as f64 / (whole.count() * self.subscribers) as f64,
        }
    }

    /// What arrives in the time of `messages`.
    async fn take(&self, messages: u32) -> Vec<(u64, Duration)> {
        self.arrivals().clear();
        sleep(PERIOD * messages).await;
        std::mem::take(&mut self.arrivals())
    }

    fn arrivals(&self) -> MutexGuard<'_, Vec<(u64, Duration)>> {
        self.arrivals.lock().expect("no holder panics")
    }
}

/// The one clock that two processes can compare.
fn now() -> Duration {
    UNIX_EPOCH.elapsed().expect("it is after 1970")
}
