//! What the global options give every command: a home, its daemon, a node and an output.

use std::cell::OnceCell;
use std::path::PathBuf;

use anyhow::{Context, Result};
use directories::ProjectDirs;
use namecast::{Home, Name, Node, NodeBuilder};

use crate::args::{Global, LinkArgs};
use crate::control::{ControlRequest, Daemon};
use crate::output::Output;
use crate::report::{Peer, Status};

pub(super) struct Environment {
    home: Option<PathBuf>,
    daemon: OnceCell<Daemon>,
    pub(super) root: Option<Name>,
    pub(super) output: Output,
}

impl Environment {
    pub(super) fn new(Global { home, root, json, .. }: Global) -> Self {
        let output = if json { Output::Json } else { Output::Text };
        Self { home, daemon: OnceCell::new(), root, output }
    }

    /// Opens the home, making it if need be.
    pub(super) fn home(&self) -> Result<Home> {
        Ok(Home::open(self.home_path()?)?)
    }

    pub(super) fn daemon(&self) -> Result<&Daemon> {
        if let Some(daemon) = self.daemon.get() {
            return Ok(daemon);
        }
        let daemon = Daemon::of(self.home_path()?)?;
        Ok(self.daemon.get_or_init(|| daemon))
    }

    pub(super) async fn status(&self) -> Result<Status> {
        self.daemon()?.one(&ControlRequest::Status).await
    }

    /// A node with the given links, or with none given a leaf of the home's daemon.
    pub(super) async fn node(&self, links: LinkArgs) -> Result<NodeBuilder> {
        let mut root = self.root.clone();
        let mut node = Node::builder().lan(links.lan).direct(links.direct);
        if links.is_empty() {
            let daemon = self.status().await?;
            if links.direct && !daemon.direct {
                tracing::warn!("--direct does nothing through a daemon; give it to the daemon");
            }
            if daemon.peers.iter().all(|peer| !peer.up) {
                for Peer { address, error, .. } in &daemon.peers {
                    error.iter().for_each(|why| {
                        tracing::warn!("the daemon's peer {address} is down: {why}")
                    });
                }
            }
            root.get_or_insert(daemon.root);
            node = node.peer(self.daemon()?.address());
        }
        node = links.listen.into_iter().fold(node, NodeBuilder::listen);
        node = links.peer.into_iter().fold(node, NodeBuilder::peer);
        Ok(root.into_iter().fold(node, NodeBuilder::root))
    }

    pub(super) fn home_path(&self) -> Result<PathBuf> {
        let usual = || Some(ProjectDirs::from("", "", "namecast")?.data_dir().to_owned());
        let home = self.home.clone().or_else(usual);
        Ok(std::path::absolute(home.context("this user has no home folder; pass --home DIR")?)?)
    }
}
