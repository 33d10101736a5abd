//! How others get to a node: its listeners, and its place on the local network.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use namecast_forwarder::socket::{Address, Listener, Sockets};
use namecast_names::{Name, PublicKey};

use crate::driver::Runtime;
use crate::driver::lan::Lan;
use crate::error::Error;
use crate::routing::Role;

pub(super) struct Listening {
    pub(super) addresses: Vec<Address>,
    pub(super) lan: Option<Lan>,
}

/// What a node is on the local network.
pub(super) struct LanOptions {
    pub(super) key: PublicKey,
    pub(super) root: Name,
    pub(super) role: Role,
}

impl Listening {
    pub(super) async fn start(
        runtime: &Runtime,
        sockets: &Sockets,
        listen: Vec<Address>,
        options: Option<LanOptions>,
    ) -> Result<Self, Error> {
        let mut bound = Vec::new();
        for address in listen {
            bound.push(bind(sockets, address).await?);
        }
        let mut lan = None;
        if let Some(LanOptions { key, root, role }) = options {
            let port =
                if role == Role::Router { lan_port(sockets, &mut bound).await? } else { None };
            let driver = Arc::clone(&runtime.driver);
            let (joined, task) = Lan::join(key, root, port, sockets.clone(), driver)?;
            runtime.run(task);
            lan = Some(joined);
        }
        let addresses = bound.iter().map(|listener| listener.address().clone()).collect();
        bound.into_iter().for_each(|listener| runtime.run(listener.run()));
        Ok(Self { addresses, lan })
    }
}

async fn bind(sockets: &Sockets, address: Address) -> Result<Listener, Error> {
    sockets.listen(&address).await.map_err(|cause| Error::Listen { address, cause })
}

/// The port on which the LAN can reach this node, opened now if no listener will do.
async fn lan_port(sockets: &Sockets, bound: &mut Vec<Listener>) -> Result<Option<u16>, Error> {
    let is_wildcard = |host: &str| host.parse::<IpAddr>().is_ok_and(|ip| ip.is_unspecified());
    let will_do = |address: &&Address| address.is_quic() && address.host().is_some_and(is_wildcard);
    if !bound.iter().any(|listener| will_do(&listener.address())) {
        bound.push(bind(sockets, Address::quic((Ipv4Addr::UNSPECIFIED, 0).into())).await?);
    }
    Ok(bound.iter().map(Listener::address).find(will_do).and_then(Address::port))
}
