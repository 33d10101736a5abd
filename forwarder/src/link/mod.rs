//! The link layer: frames below, whole packets above.

mod control;
mod fragments;
mod hello;
mod links;
mod liveness;
mod outbox;
mod state;

pub(crate) use control::Receipt;
#[cfg(feature = "socket")]
pub(crate) use control::padding;
pub(crate) use links::{Arrival, Links};
pub(crate) use outbox::Headers;
pub(crate) use state::Face;
