//! Objects: large immutable values, named by their BLAKE3 hash.

mod reference;

pub use reference::{NotAnObject, ObjectRef};
