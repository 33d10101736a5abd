//! Serverless pub/sub and sync over named data.

mod object;
mod store;

pub use object::{NotAnObject, ObjectRef};
