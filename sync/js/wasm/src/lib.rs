//! The library's handles, for the TypeScript in `../src`, which checks arguments and documents them.

#![cfg(target_family = "wasm")]
#![expect(unreachable_pub, reason = "what is `pub` is reached from JavaScript")]

mod changes;
mod collection;
mod convert;
mod error;
mod handle;
mod log;
mod members;
mod node;
mod service;
mod topic;
