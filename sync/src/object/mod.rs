//! Objects: large immutable values, named by their BLAKE3 hash.
//!
//! An object travels as pieces: its segments, and pages of its hash tree that prove them. The
//! format is in `docs/protocol/objects.md`.

mod download;
mod reference;
mod request;
mod tree;

pub(crate) use download::Download;
pub use download::DownloadError;
pub(crate) use reference::ObjectId;
pub use reference::{NotAnObject, ObjectRef};
pub(crate) use request::PieceRequest;
pub(crate) use tree::{HashTree, SEGMENT};
