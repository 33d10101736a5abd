//! The forwarder's tables. None of them sends anything.

mod dead_nonces;
mod fib;
mod pit;
mod prefix_map;
mod quota;
mod recent_adverts;
mod store;

pub(crate) use dead_nonces::DeadNonces;
pub(crate) use fib::{Faces, Fib, Hop};
pub(crate) use pit::{InRecord, OutRecord, Pit, PitEntry};
pub(crate) use quota::Quota;
pub(crate) use recent_adverts::RecentAdverts;
pub(crate) use store::ContentStore;
