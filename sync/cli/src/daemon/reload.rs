//! Reading the config file again while the daemon runs.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use namecast::{Name, Node};
use tracing::warn;

use super::config::DaemonConfig;
use crate::args::DaemonArgs;
use crate::input;

pub(super) struct Reloader {
    args: DaemonArgs,
    root: Option<Name>,
    at_start: DaemonConfig,
    state: Mutex<State>,
}

struct State {
    /// The last settings that could be read.
    config: DaemonConfig,
    /// Why the daemon does not run as its file says.
    warning: Option<String>,
}

impl Reloader {
    pub(super) fn new(args: DaemonArgs, root: Option<Name>, config: DaemonConfig) -> Self {
        let state = Mutex::new(State { config: config.clone(), warning: None });
        Self { args, root, at_start: config, state }
    }

    pub(super) async fn reload(&self, node: &Node) {
        let Some(file) = self.args.config.as_ref().map(|file| file.display()) else {
            return warn!(
                "ignored SIGHUP: there is no --config to reload; SIGTERM stops the daemon"
            );
        };
        let read = self.read().await;
        let mut state = self.state();
        state.warning = match read {
            Ok(config) => {
                let changed = apply(node, &state.config, &config);
                let changed =
                    if changed.is_empty() { "nothing".into() } else { changed.join(", ") };
                warn!("reloaded {file}, and changed {changed}");
                let fixed = config.needs_restart(&self.at_start).join(", ");
                state.config = config;
                (!fixed.is_empty()).then(|| format!("restart the daemon to change {fixed}"))
            }
            Err(error) => Some(format!("kept the old settings: {error:#}")),
        };
        state.warning.iter().for_each(|warning| warn!("{warning}"));
    }

    pub(super) fn warning(&self) -> Option<String> {
        self.state().warning.clone()
    }

    async fn read(&self) -> Result<DaemonConfig> {
        // A pipe would now read as an empty file, which opens a closed node.
        if let Some(path) = &self.args.config {
            let is_file = input::size(path).is_some();
            ensure!(is_file, "{} is not a file that can be read again", path.display());
        }
        DaemonConfig::load(self.args.clone(), self.root.clone()).await
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Returns the keys whose change it has made. Peers that came from elsewhere stay.
fn apply(node: &Node, old: &DaemonConfig, new: &DaemonConfig) -> Vec<&'static str> {
    let dialled = || node.peers().into_iter().map(|peer| peer.address).collect::<Vec<_>>();
    let before = dialled();
    node.set_access(new.access());
    if new.keep != old.keep {
        node.set_keep(&new.keep);
    }
    old.peer.iter().filter(|it| !new.peer.contains(it)).for_each(|it| _ = node.remove_peer(it));
    new.peer.iter().for_each(|peer| node.add_peer(peer.clone()));
    super::config::changed([
        ("peer", dialled() != before),
        ("keep", new.keep != old.keep),
        ("allow", new.allow != old.allow),
        ("routers", new.routers != old.routers),
    ])
}
