//! Helpers that the whole-network tests and benchmarks share.
//!
//! They are test code: one that cannot do its job panics, saying what it saw.

mod binaries;
mod daemon;
mod logs;
#[cfg(unix)]
mod nfd;
#[cfg(unix)]
mod plain;
mod process;
mod shell;
mod waiting;

pub use binaries::{Version, example, namecast, petri};
pub use daemon::{Daemon, free_port};
pub use logs::warnings_of;
pub use process::{Finished, Process};
pub use shell::Shell;
pub use waiting::{PATIENCE, eventually};
#[cfg(unix)]
pub use {nfd::Nfd, plain::PlainClient};
