//! Serverless pub/sub and sync over named data.

pub mod collection;
mod object;
pub mod payload;
mod store;
mod trie;

pub use object::{NotAnObject, ObjectRef};
