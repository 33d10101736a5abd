//! Finding other nodes on the local network by mDNS, and linking to a few of them.

mod browser;
mod directory;
mod mdns;
mod mesh;
mod ring;

pub use browser::{LanBrowser, Offer, lan_addresses};
pub(crate) use mesh::Lan;
