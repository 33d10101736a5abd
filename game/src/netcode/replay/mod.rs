//! Recordings of what a player saw, which prove themselves. `docs/petri-replay.md` gives the format.
//!
//! [`Replay::open`] reads one, and [`Replay::verify`] checks every packet in it.

#![cfg(feature = "native")]
// Only the window plays a recording.
#![cfg_attr(not(feature = "window"), allow(dead_code, unused_imports))]

mod audit;
mod file;
mod format;
mod index;
mod packets;
mod playback;
mod recorder;
#[cfg(test)]
pub(crate) mod tests;
mod verdict;

pub(crate) use audit::Audit;
pub use file::{Replay, ReplayError};
pub(crate) use format::{MAGIC, PREAMBLE};
pub(crate) use playback::{Line, Playback};
pub(crate) use recorder::{Recorder, TooLong};
pub use verdict::{Fault, Verdict};
