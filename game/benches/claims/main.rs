//! The time from a signed claim to its verified grant, with every bot in one keeper's region.
//!
//! `cargo bench -p namecast-petri --bench claims [-- overload]`
//!
//! Each node has its own QUIC connection to a relay on loopback, and checks every signature for
//! itself. All of them share this process and this machine's cores.

mod crowd;
mod overload;

use std::collections::BTreeMap;
use std::time::Duration;

use petri::netcode::{Item, Record};
use tokio::time::sleep;

use self::crowd::Crowd;

/// How many bots, and how many of them share a node.
const CROWDS: [(usize, usize); 4] = [(50, 1), (100, 1), (200, 20), (200, 1)];
const WARM_UP: Duration = Duration::from_secs(10);
const TIMED: Duration = Duration::from_secs(30);

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    if std::env::args().any(|argument| argument == "overload") {
        return overload::measure().await;
    }
    println!("| Bots | On a node | Claims to the keeper | Granted | Median (ms) | p99 (ms) |");
    println!("|---|---|---|---|---|---|");
    for (bots, per_node) in CROWDS {
        let (claims, mut waits) = measure(bots, per_node).await?;
        waits.sort();
        let [median, p99] = [50, 99].map(|percent| {
            waits.get(waits.len() * percent / 100).map_or(f64::NAN, |it| it.as_secs_f64() * 1e3)
        });
        println!("| {bots} | {per_node} | {claims} | {} | {median:.1} | {p99:.1} |", waits.len());
    }
    Ok(())
}

/// The number of claims, and the wait for each that was granted.
async fn measure(bots: usize, per_node: usize) -> anyhow::Result<(usize, Vec<Duration>)> {
    let mut crowd = Crowd::start().await?;
    crowd.grow_to(bots, per_node).await?;
    let journals =
        || crowd.bots.iter().map(|(bot, _)| bot.with(|bot, _| bot.player_mut().take_journal()));
    sleep(WARM_UP).await;
    journals().for_each(drop);
    sleep(TIMED).await;

    let (mut claims, mut waits) = (0, Vec::new());
    let of_keeper = |item: &Item| !matches!(item, Item::Cell(..));
    for journal in journals() {
        // A keeper's own claims never touch the network.
        if journal
            .iter()
            .any(|(_, it)| matches!(it, Record::Granted { item, .. } if of_keeper(item)))
        {
            continue;
        }
        let mut open = BTreeMap::new();
        for (time, record) in journal {
            match record {
                Record::Claimed { item } if of_keeper(&item) => {
                    claims += 1;
                    open.insert(item, time);
                }
                Record::Received { item, .. } => {
                    waits.extend(open.remove(&item).map(|at| time - at))
                }
                _ => {}
            }
        }
    }
    Ok((claims, waits))
}
