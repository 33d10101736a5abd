//! Real processes on virtual hosts. `tests/netns/run` runs these.

#![cfg(target_os = "linux")]

mod direct;
mod hosting;
mod hosts;
mod internet;
mod lan;
mod matrix;
mod mtu;
mod nat;
mod talk;
