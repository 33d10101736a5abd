//! The forwarder, driven by hand in virtual time.

mod datasets;
mod feeds;
mod limits;
mod links;
mod management;
mod model;
mod pipeline;
mod rig;
mod uplinks;
mod vectors;
mod websockets;
