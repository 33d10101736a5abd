//! The addresses that a node dials.

use namecast_forwarder::socket::{Address, AddressError, LinkError, PeerState, Sockets};
use tokio::sync::{oneshot, watch};
use tracing::{debug, info, warn};

use crate::collection::Invite;
use crate::driver::Runtime;
use crate::error::Error;
use crate::payload::NeedsNewer;

/// An address that a node was told to dial.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Peer {
    /// The address as given.
    pub address: Address,
    /// Whether it is connected, and if not, why.
    pub state: PeerState,
}

pub(super) struct Peers {
    sockets: Sockets,
    all: watch::Sender<Vec<Dialled>>,
}

struct Dialled {
    peer: Peer,
    /// Dropping it ends the dialling.
    _stop: oneshot::Sender<()>,
}

/// Where an address comes from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    User,
    /// A relay's invite may well name that relay.
    Invite,
}

impl Peers {
    pub(super) fn new(sockets: Sockets) -> Self {
        Self { sockets, all: Default::default() }
    }

    pub(super) fn list(&self) -> Vec<Peer> {
        self.all.borrow().iter().map(|it| it.peer.clone()).collect()
    }

    pub(super) fn add(&self, runtime: &Runtime, address: Address) {
        self.dial(runtime, address, Source::User);
    }

    fn dial(&self, runtime: &Runtime, address: Address, source: Source) {
        let (_stop, stopped) = oneshot::channel();
        let is_new = self.all.send_if_modified(|all| {
            let is_new = all.iter().all(|it| it.peer.address != address);
            let peer = Peer { address: address.clone(), state: PeerState::Connecting };
            all.extend(is_new.then_some(Dialled { peer, _stop }));
            is_new
        });
        if !is_new {
            return;
        }
        let (all, own) = (self.all.clone(), address.clone());
        let dial = self.sockets.clone().dial(address, move |state| {
            let is_ours = matches!(state, PeerState::Failed { reason: LinkError::Ourselves });
            all.send_modify(|all| {
                if is_ours && source == Source::Invite {
                    all.retain(|it| it.peer.address != own);
                } else if let Some(dialled) = all.iter_mut().find(|it| it.peer.address == own) {
                    dialled.peer.enter(state);
                }
            });
        });
        runtime.run(async {
            tokio::select! {
                biased;
                _ = stopped => {}
                () = dial => {}
            }
        });
    }

    pub(super) fn remove(&self, address: &Address) -> bool {
        self.all.send_if_modified(|all| {
            all.extract_if(.., |it| it.peer.address == *address).count() > 0
        })
    }

    /// Dials those of an invite's addresses that are `useful`. A later version may have added some
    /// of a scheme that this one lacks, which matters only if there is no other way to the network.
    pub(super) fn add_invite(
        &self,
        runtime: &Runtime,
        invite: &Invite,
        useful: impl Fn(&Address) -> bool,
    ) -> Result<(), Error> {
        let is_known =
            |text: &&String| !matches!(text.parse::<Address>(), Err(AddressError::Scheme(_)));
        let (known, unknown): (Vec<_>, Vec<_>) = invite.addresses().iter().partition(is_known);
        for address in parse(known)?.into_iter().filter(useful) {
            self.dial(runtime, address, Source::Invite);
        }
        let is_linked =
            || runtime.driver.with_core(|core, _| core.network().routing().is_connected());
        for address in unknown {
            if self.list().is_empty() && !is_linked() {
                return Err(Error::UnknownScheme(address.clone()));
            }
            debug!("skipping the address {address:?} of an invite: {NeedsNewer}");
        }
        Ok(())
    }
}

impl Peer {
    /// Logs a change, but not each new failure of a peer that stays down.
    fn enter(&mut self, state: PeerState) {
        match (&self.state, &state) {
            (PeerState::Failed { reason: old }, PeerState::Failed { reason })
                if std::mem::discriminant(old) == std::mem::discriminant(reason) => {}
            (_, PeerState::Failed { reason }) => warn!("{}: {reason}; still trying", self.address),
            // A closed node opens a link before it decides.
            (PeerState::Failed { reason: LinkError::Refused }, _) => {
                info!("connected to {} again, which has yet to admit this node", self.address)
            }
            // Whoever was shown the failure should see its end.
            (PeerState::Failed { .. }, _) => warn!("connected to {} after all", self.address),
            _ => info!("connected to {}", self.address),
        }
        self.state = state;
    }
}

pub(super) fn parse<'a>(
    addresses: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<Address>, Error> {
    let parse =
        |text: &String| text.parse().map_err(|cause| Error::Address { text: text.clone(), cause });
    addresses.into_iter().map(parse).collect()
}
