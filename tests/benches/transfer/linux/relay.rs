//! Several objects cross one relay at once, each between two links of its own.

use std::fs;
use std::time::Instant;

use namecast::{Node, ObjectRef};
use namecast_tests::{Daemon, Shell};
use tokio::task::JoinSet;

use super::daemons::{cpu_time, put_object, source};

const PAIRS: usize = 4;
const MIB: usize = 256;

#[tokio::main]
pub(super) async fn measure() {
    let (relay, address) = source();
    let holders = [(); PAIRS].map(|()| Daemon::start(&["--leaf", "--peer", &address]));
    let names = holders.each_ref().map(|holder| put_object(holder, MIB));
    let locked = || relay.row("status")["locked_s"].as_f64().unwrap();
    let (before, started) = ((cpu_time(relay.process.id()), locked()), Instant::now());
    let mut fetches = JoinSet::new();
    for name in names {
        let node = Node::builder().peer(&address).start().await.unwrap();
        let object = ObjectRef::from_name(&name.parse().unwrap()).unwrap();
        fetches.spawn(async move { node.save_object(&object, "/dev/null", drop).await.unwrap() });
    }
    fetches.join_all().await;
    let rate = ((PAIRS * MIB) << 20) as f64 / 1e6 / started.elapsed().as_secs_f64();
    let cpu = (cpu_time(relay.process.id()) - before.0).as_secs_f64();
    let threads = fs::read_dir(format!("/proc/{}/task", relay.process.id())).unwrap();
    let ids = threads.map(|thread| thread.unwrap().file_name().into_string().unwrap());
    let times = ids.map(|id| cpu_time(format!("{}/task/{id}", relay.process.id())));
    println!(
        "{PAIRS} objects through a relay: {rate:.0} MB/s; {cpu:.1} s of its CPU, {:.0}% of that \
         under the lock; by thread {:.1?}",
        (locked() - before.1) / cpu * 100.0,
        times.filter(|time| !time.is_zero()).collect::<Vec<_>>(),
    );
}
