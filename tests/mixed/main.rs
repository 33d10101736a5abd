//! The release and this checkout, side by side. `tests/mixed/run` runs these.

#![cfg(unix)]

mod collections;
mod direct;
mod game;
mod links;
mod network;
mod objects;
mod private;
mod topics;
mod upgrade;
