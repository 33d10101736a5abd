//! Doing the core's punches on real sockets, and telling it their addresses.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use namecast_forwarder::socket::{Puncher, Sockets};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tracing::debug;

use super::lan::lan_addresses;
use super::{Driver, Runtime};
use crate::direct::PUNCH_TIME;

/// How often this machine's addresses are read, besides whenever a link is made.
const REFRESH: Duration = Duration::from_secs(5);

/// Makes direct links until the node stops. Its peers must be dialled with the returned sockets.
pub(crate) fn start_punching(runtime: &Runtime, mut sockets: Sockets) -> Sockets {
    let (puncher, (punches, mut wanted)) = (sockets.puncher(), mpsc::unbounded_channel());
    runtime.driver.lock().punches = Some(punches);
    runtime.run(report_addresses(Arc::clone(&runtime.driver), puncher.clone()));
    runtime.run(async move {
        let mut links = JoinSet::new();
        while let Some((node, addresses)) = wanted.recv().await {
            while links.try_join_next().is_some() {}
            let link = puncher.clone().punch(node, addresses, PUNCH_TIME);
            links.spawn(async move {
                let why = link.await;
                debug!("the punch or direct link to {node} ended: {why}");
            });
        }
    });
    sockets
}

async fn report_addresses(driver: Arc<Driver>, puncher: Puncher) {
    loop {
        let linked = driver.linked.notified();
        let addresses = puncher.bound().into_iter().flat_map(spelled_out).collect();
        driver.with_core(|core, _| core.network().set_local_addresses(addresses));
        let _ = tokio::time::timeout(REFRESH, linked).await;
    }
}

/// A socket on every interface is reached by any of this machine's addresses of its kind.
fn spelled_out(bound: SocketAddr) -> Vec<SocketAddr> {
    if !bound.ip().is_unspecified() {
        return vec![bound];
    }
    let ips = lan_addresses().into_iter().filter(|ip| ip.is_ipv4() == bound.is_ipv4());
    ips.map(|ip| SocketAddr::new(ip, bound.port())).collect()
}
