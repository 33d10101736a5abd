//! What a node keeps: its collections in `redb`, and its objects as files.
//!
//! Everything here blocks, so it runs beside the forwarding thread and never on it.

#![expect(clippy::disallowed_methods, reason = "a driver reads the clock")]

mod database;
mod error;
mod shelf;

pub(crate) use database::{Database, Records, Saved};
pub use error::StoreError;
pub(crate) use shelf::{Incoming, Shelf, resume};
