//! The library's handles, for the Python in `../namecast`, which awaits and documents them.
//!
//! Nodes run on threads that never take the GIL. A call that waits is an
//! [`Operation`](operation::Operation), which asyncio's own thread polls.

#![cfg(unix)]

mod collection;
mod convert;
mod error;
mod log;
mod mailbox;
mod members;
mod node;
mod operation;
mod reader;
mod runtime;
mod service;
mod topic;
mod watch;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        collection::{Collection, Entry, Receipt},
        log::Log,
        node::Node,
        operation::{Operation, Wakeups},
        service::{Request, Service},
        topic::Topic,
        watch::Watch,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
