//! The region-size experiment: ten walkers start together in a world 20,000 units square.
//!
//! `cargo bench -p namecast-petri --bench regions`
//!
//! Each size is simulated with ten seeds, and then played once for real, each walker with its own
//! QUIC connection to a relay on loopback. That takes two minutes.

use std::time::Duration;

use anyhow::Result;
use namecast::{Node, generate_key};
use petri::bots::{Bot, Kind};
use petri::netcode::{Player, Spawn};
use petri::sim::{self, Options, Report, Start};

const SIZES: [u16; 4] = [1, 4, 5, 8];
const SEEDS: u32 = 10;

fn options(regions: u16, seed: u32) -> Options {
    Options {
        players: 10,
        world_size: 20_000,
        regions: Some(regions),
        seconds: 120.0,
        tick: 30,
        seed: seed.into(),
        bots: Kind::Walker,
        spawn: Start::Together,
        topology: None,
        delay_ms: 20.0,
        loss: 0.0,
        churn: 0.0,
        stalls: 0.0,
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let mut on_sockets = Vec::new();
    for game in SIZES.map(|regions| tokio::spawn(play(options(regions, 1)))) {
        on_sockets.push(game.await??);
    }
    println!(
        "| Regions | kB/s | Real sockets, kB/s | Neighbours | Error p99 | Render delay (ms) | Missing |"
    );
    println!("|---|---|---|---|---|---|---|");
    for (regions, real) in SIZES.into_iter().zip(on_sockets) {
        let reports = (1..=SEEDS).map(|seed| sim::run(&options(regions, seed)));
        let reports = reports.collect::<Result<Vec<_>, _>>()?;
        let mean =
            |field: fn(&Report) -> f64| reports.iter().map(field).sum::<f64>() / f64::from(SEEDS);
        println!(
            "| {regions}x{regions} | {:.2} | {real:.2} | {:.2} | {:.1} | {:.0} | {:.2}% |",
            mean(|it| it.kb_per_s_mean),
            mean(|it| it.neighbours_mean),
            mean(|it| it.position_error_p99),
            mean(|it| it.render_delay_ms),
            mean(|it| it.missing_in_view * 100.0),
        );
    }
    Ok(())
}

/// The mean kB/s of UDP payload that a walker sends and receives.
async fn play(options: Options) -> Result<f64> {
    let (world, relay) = (options.world()?, Node::builder().listen("127.0.0.1:0").start().await?);
    let mut walkers = Vec::new();
    for number in 0..options.players {
        let node = Node::builder().peer(&relay.listeners()[0]).start().await?;
        let player = Player::new(world.clone(), Bot::profile(number))?;
        let spawn = Spawn::Near(world.bounds().centre());
        let bot = Bot::new(player, options.bots, spawn, number as u64);
        walkers.push((node.spawn(generate_key(), bot)?, node));
    }
    tokio::time::sleep(Duration::from_secs_f64(options.seconds)).await;
    let traffic = walkers.iter().map(|(_, node)| node.traffic());
    let bytes: u64 = traffic.map(|it| it.sent + it.received).sum();
    Ok(bytes as f64 / 1000.0 / options.seconds / options.players as f64)
}
