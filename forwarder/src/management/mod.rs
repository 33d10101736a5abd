//! NFD's management protocol: as a server for local clients, and as a client of another forwarder.

mod client;
mod codec;
mod dataset;
mod segments;
mod server;

pub(crate) use client::ManagementClient;
pub(crate) use codec::is_command;
pub(crate) use dataset::Dataset;
pub(crate) use segments::Datasets;
pub(crate) use server::ManagementServer;
