//! The time from a signed claim to its verified grant, with every bot in one keeper's region.
//!
//! `cargo bench -p namecast-petri --bench claims`
//!
//! Each bot is a node of its own, with its own QUIC connection to a relay on loopback, and checks
//! every signature for itself. All of them share this process and this machine's cores.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::{AppHandle, Node, generate_key};
use petri::bots::{Bot, Kind};
use petri::netcode::{Item, Player, Record, Spawn};
use petri::rules::{Extent, World};
use tokio::time::sleep;

const CROWDS: [usize; 3] = [50, 100, 200];
const ARRIVAL: Duration = Duration::from_millis(100);
const WARM_UP: Duration = Duration::from_secs(10);
const TIMED: Duration = Duration::from_secs(40);

/// The default world's area as a single region, at the published experiment's tick rate.
fn world() -> World {
    let mut world =
        World { region_size: 7500, extent: Extent::Bounded(1), ..World::named("claims") };
    world.rules.tick_rate = 30;
    world
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    println!("| Bots | Claims to the keeper | Granted | Median (ms) | p99 (ms) |");
    println!("|---|---|---|---|---|");
    for crowd in CROWDS {
        let (claims, mut waits) = measure(crowd).await?;
        anyhow::ensure!(!waits.is_empty(), "{crowd} bots: none of {claims} claims was granted");
        waits.sort();
        let [median, p99] = [50, 99].map(|it| waits[waits.len() * it / 100].as_secs_f64() * 1e3);
        println!("| {crowd} | {claims} | {} | {median:.1} | {p99:.1} |", waits.len());
    }
    Ok(())
}

/// The number of claims, and the wait for each that was granted.
async fn measure(crowd: usize) -> anyhow::Result<(usize, Vec<Duration>)> {
    let relay = Node::builder().listen("127.0.0.1:0").start().await?;
    let mut bots: Vec<(AppHandle<Bot>, Node)> = Vec::new();
    for number in 0..crowd {
        let node = Node::builder().peer(&relay.listeners()[0]).start().await?;
        let player = Player::new(world(), Bot::profile(number))?.with_journal();
        let bot = Bot::new(player, Kind::Walker, Spawn::Anywhere, number as u64);
        bots.push((node.spawn(generate_key(), bot)?, node));
        sleep(ARRIVAL).await;
    }
    let journals =
        || bots.iter().map(|(bot, _)| bot.with(|bot, _| bot.player_mut().take_journal()));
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
