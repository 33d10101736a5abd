//! Nodes and daemons on real sockets.

#[cfg(target_os = "linux")]
mod abuse;
mod apps;
mod handles;
#[cfg(unix)]
mod restart;
#[cfg(unix)]
mod web;
#[cfg(unix)]
mod websockets;
