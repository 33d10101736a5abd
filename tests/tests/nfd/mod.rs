//! Namecast beside other NDN software, in real processes.
//!
//! The ignored tests need that software. `tests/interop/run` runs those of `clients`, and the
//! rest run with `NFD=/path/to/bin/nfd cargo test --workspace --test suite -- --ignored nfd:: --skip clients::`.
mod across;
mod alike;
mod clients;
mod remote;
mod stand_in;
mod tools;

use std::path::PathBuf;

/// The path that an environment variable gives.
fn path_from(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("this test needs ${variable}")).into()
}
