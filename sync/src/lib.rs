//! Serverless pub/sub and sync over named data.

mod object;

pub use object::{NotAnObject, ObjectRef};
