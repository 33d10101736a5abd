//! Collections and objects on real nodes, with real stores.

#[cfg(target_os = "linux")]
mod bad_disks;
mod collections;
#[cfg(unix)]
mod devices;
#[cfg(unix)]
mod disasters;
mod examples;
mod fixture;
mod keeping;
mod objects;
mod paging;
mod private;
mod support;
mod watches;
