//! Links over WebSockets, and the web server that shares their port.

mod client;
mod config;
mod connections;
mod files;
mod link;
mod origin;
mod server;

pub use config::{WebConfig, WebError};
pub(super) use link::WebSocket;
pub(super) use server::Server;
