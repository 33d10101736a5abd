//! Whole networks and real processes. They are one binary, so that the libraries are linked once.

#[cfg(unix)]
mod cli;
mod collections;
mod feeds;
mod network;
#[cfg(unix)]
mod nfd;
mod play;
mod sockets;
mod storage;
