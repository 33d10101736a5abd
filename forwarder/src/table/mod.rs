//! The forwarder's tables. None of them sends anything.

mod budget;
mod dead_nonces;
mod fib;
mod pit;
mod prefix_map;
mod quota;
mod store;

pub(crate) use budget::Budget;
pub(crate) use dead_nonces::DeadNonces;
pub(crate) use fib::{Faces, Fib, Hop};
pub(crate) use pit::{Downstream, Entry, Pit, Upstream};
pub(crate) use quota::Quota;
pub(crate) use store::Store;
