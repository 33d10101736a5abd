//! More bots than the machine can carry come and go, while a topic on the same relay is timed.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Context;
use namecast::TopicEvent;
use tokio::time::{interval, sleep};

use crate::crowd::Crowd;

const FEW: usize = 30;
const TOO_MANY: usize = 250;
const PROBE_INTERVAL: Duration = Duration::from_millis(50);

/// The delay of each value since the last report.
type Delays = Arc<Mutex<Vec<Duration>>>;

pub(crate) async fn measure() -> anyhow::Result<()> {
    let mut crowd = Crowd::start().await?;
    let delays = probe(&crowd).await?;
    crowd.grow_to(FEW, 1).await?;
    println!("| When | Values a second | Median delay (ms) | Resident (MiB) |\n|---|---|---|---|");
    report(&format!("{FEW} bots"), 5, &delays).await?;
    crowd.grow_to(TOO_MANY, 1).await?;
    for until in [20, 40, 60, 80] {
        report(&format!("{TOO_MANY} bots, to {until} s"), 20, &delays).await?;
    }
    crowd.bots.truncate(FEW);
    report(&format!("{FEW} again, to 4 s"), 4, &delays).await?;
    report("From 4 to 5 s", 1, &delays).await?;
    report("From 5 to 10 s", 5, &delays).await
}

/// One node publishes the time, and another notes how old each value is.
async fn probe(crowd: &Crowd) -> anyhow::Result<Delays> {
    let (start, delays) = (Instant::now(), Delays::default());
    let sender = crowd.new_node().await?.join("probe").await?;
    let mut receiver = crowd.new_node().await?.join("probe").await?;
    tokio::spawn(async move {
        let mut ticks = interval(PROBE_INTERVAL);
        while sender.set((start.elapsed().as_micros() as u64).to_be_bytes()).is_ok() {
            ticks.tick().await;
            ticks.reset();
        }
    });
    let noted = Arc::clone(&delays);
    tokio::spawn(async move {
        while let Some(event) = receiver.next().await {
            if let TopicEvent::Update(update) = event {
                let sent = Duration::from_micros(u64::from_be_bytes(update.value.as_chunks().0[0]));
                noted.lock().unwrap().push(start.elapsed() - sent);
            }
        }
    });
    Ok(delays)
}

async fn report(when: &str, seconds: u64, delays: &Delays) -> anyhow::Result<()> {
    delays.lock().unwrap().clear();
    sleep(Duration::from_secs(seconds)).await;
    let mut delays = delays.lock().unwrap().split_off(0);
    delays.sort();
    let median = delays.get(delays.len() / 2).map_or(f64::NAN, |it| it.as_secs_f64() * 1e3);
    let rate = delays.len() as f64 / seconds as f64;
    println!("| {when} | {rate:.1} | {median:.1} | {} |", resident_kib()? >> 10);
    Ok(())
}

fn resident_kib() -> anyhow::Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status").context("this needs Linux")?;
    let mut words = status.split_whitespace().skip_while(|&word| word != "VmRSS:");
    Ok(words.nth(1).context("no resident size")?.parse()?)
}
