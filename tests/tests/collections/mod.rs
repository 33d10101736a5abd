//! Collections, as their replicas and the applications above them see them.

mod crashes;
mod devices;
mod model;
mod network;
mod owners;
mod private;
mod protocol;
mod swarm;
mod trims;
mod views;
