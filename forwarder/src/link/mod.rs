//! The link layer: frames below, whole packets above.

mod control;
mod fragments;
mod hello;
mod links;
mod liveness;
mod outbox;
mod state;

pub(crate) use control::InterestReceipt;
#[cfg(feature = "socket")]
#[cfg_attr(target_family = "wasm", expect(unused_imports))]
pub(crate) use control::{Control, padding};
pub(crate) use links::{Arrival, LinkLayer};
pub(crate) use outbox::Headers;
pub(crate) use state::Face;
