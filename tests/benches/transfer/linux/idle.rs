//! A relay keeps many collections in which nothing happens.

use std::time::{Duration, Instant};

use namecast::Node;
use namecast_tests::{Daemon, Shell, free_port};
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::daemons::cpu_time;

const COLLECTIONS: usize = 10_000;
/// Each handle takes a face, of which a node has 4,096.
const WRITERS: usize = 4;

/// Time for every Trickle timer to reach its longest interval, and then two of those.
const SETTLE: Duration = Duration::from_secs(35);
const TIMED: Duration = Duration::from_secs(48);

#[tokio::main(flavor = "current_thread")]
pub(super) async fn measure() {
    let address = format!("127.0.0.1:{}", free_port());
    let mut relay = Daemon::start(&["--listen", &address, "--keep", "idle/"]);
    let mut nodes = Vec::new();
    for _ in 0..WRITERS {
        nodes.push(Node::builder().peer(&address).start().await.unwrap());
    }
    let (started, mut writes, mut collections) = (Instant::now(), JoinSet::new(), Vec::new());
    for number in 0..COLLECTIONS {
        let node = nodes[number % WRITERS].clone();
        writes.spawn(async move {
            let collection = node.collection(format!("idle/{number}").as_str()).await.unwrap();
            collection.put("a", "value").await.unwrap().replicated().await.unwrap();
            collection
        });
        if writes.len() == 200 {
            collections.extend(writes.join_next().await.transpose().unwrap());
        }
    }
    collections.extend(writes.join_all().await);
    println!("{COLLECTIONS} collections, each stored by the relay: {:.0?}", started.elapsed());
    report("with a writer in each", &relay).await;

    for node in nodes {
        node.shutdown().await;
    }
    relay.process.terminate();
    let started = Instant::now();
    relay.restart();
    println!("  a restart takes {:.1?}", started.elapsed());
    report("alone", &relay).await;
}

async fn report(when: &str, relay: &Daemon) {
    sleep(SETTLE).await;
    let before = cpu_time(relay.process.id());
    sleep(TIMED).await;
    let share = (cpu_time(relay.process.id()) - before).div_duration_f64(TIMED);
    let mib = relay.process.resident_kib() >> 10;
    assert_eq!(relay.row("status")["collections"], COLLECTIONS);
    println!("  {when}: {:.1}% of a core (target 5), {mib} MiB (target 300)", share * 100.0);
}
