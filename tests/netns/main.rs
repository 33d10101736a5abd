//! Real processes on virtual hosts. `tests/netns/run` runs these.

#![cfg(target_os = "linux")]

mod hosts;
mod lan;
mod mtu;
mod nat;
mod talk;
