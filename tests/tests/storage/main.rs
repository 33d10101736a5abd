//! Collections and objects on real nodes, with real stores.

mod collections;
#[cfg(unix)]
mod disasters;
mod examples;
mod fixture;
mod objects;
mod support;
mod watches;
