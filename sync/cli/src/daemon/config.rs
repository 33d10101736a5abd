//! The daemon's settings: a TOML file, with the command line on top.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use namecast::{Access, Address, Name, PublicKey, collection};
use namecast_forwarder::Limits;
use serde::Deserialize;

use crate::args::DaemonArgs;
use crate::input;

/// Keys are named after the flags. An unknown one is an error, because a misspelt `allow` would
/// leave the node open.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DaemonConfig {
    pub(super) root: Option<Name>,
    pub(super) listen: Vec<Address>,
    #[serde(alias = "peers")]
    pub(super) peer: Vec<Address>,
    pub(super) lan: bool,
    pub(super) direct: bool,
    pub(super) leaf: bool,
    #[serde(alias = "cs-packets")]
    pub(super) cs_packets: Option<usize>,
    pub(super) keep: Vec<String>,
    pub(super) web: Option<PathBuf>,
    #[serde(alias = "allow-origin")]
    pub(super) allow_origin: Vec<String>,
    pub(super) metrics: Option<String>,
    /// The only keys that may act as routers.
    pub(super) routers: Option<Vec<PublicKey>>,
    /// Closes the node to all but these nodes, these authors and the guests that they invite.
    pub(super) allow: Option<Vec<PublicKey>>,
    pub(super) limits: Limits,
    pub(super) quotas: collection::Limits,
}

impl DaemonConfig {
    pub(super) async fn load(args: DaemonArgs, root: Option<Name>) -> Result<Self> {
        let file = match &args.config {
            Some(path) => Self::read(path).await?,
            None => Self::default(),
        };
        Ok(file.with_flags(args, root))
    }

    pub(super) fn access(&self) -> Access {
        let keys = |list: &Option<Vec<_>>| list.clone().map(FromIterator::from_iter);
        Access { routers: keys(&self.routers), admitted: keys(&self.allow) }
    }

    /// The keys that differ from those of a `running` daemon, and that a reload cannot change.
    pub(super) fn needs_restart(&self, running: &Self) -> Vec<&'static str> {
        changed([
            ("root", self.root != running.root),
            ("listen", self.listen != running.listen),
            ("lan", self.lan != running.lan),
            ("direct", self.direct != running.direct),
            ("leaf", self.leaf != running.leaf),
            ("cs_packets", self.cs_packets != running.cs_packets),
            ("web", self.web != running.web),
            ("allow_origin", self.allow_origin != running.allow_origin),
            ("metrics", self.metrics != running.metrics),
            ("[limits]", self.limits != running.limits),
            ("[quotas]", self.quotas != running.quotas),
        ])
    }

    async fn read(path: &Path) -> Result<Self> {
        let bytes = input::read(path).await?;
        let parse = || {
            let text = str::from_utf8(&bytes).context("not UTF-8; save the file as UTF-8")?;
            anyhow::Ok(toml::from_str(text)?)
        };
        parse().with_context(|| format!("cannot use the config file {}", path.display()))
    }

    fn with_flags(mut self, args: DaemonArgs, root: Option<Name>) -> Self {
        self.root = root.or(self.root);
        self.listen.extend(args.links.listen);
        self.peer.extend(args.links.peer);
        self.lan |= args.links.lan;
        self.direct |= args.links.direct;
        self.leaf |= args.leaf;
        self.cs_packets = args.cs_packets.or(self.cs_packets);
        self.keep.extend(args.keep);
        self.web = args.web.or(self.web);
        self.metrics = args.metrics.or(self.metrics);
        self.allow_origin.extend(args.allow_origin);
        self
    }
}

/// The keys that are marked as changed.
pub(super) fn changed(keys: impl IntoIterator<Item = (&'static str, bool)>) -> Vec<&'static str> {
    keys.into_iter().filter_map(|(key, is_changed)| is_changed.then_some(key)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_key_is_named() {
        let error =
            toml::from_str::<DaemonConfig>("lan = false\nalow = []").unwrap_err().to_string();
        assert!(error.contains("line 2") && error.contains("unknown field `alow`"), "{error}");
    }

    #[test]
    fn flags_add_to_lists_and_replace_values() {
        let file: DaemonConfig =
            toml::from_str("keep = ['a']\ncs-packets = 1\nroot = '/file'").unwrap();
        let args = DaemonArgs { keep: vec!["b".into()], cs_packets: Some(2), ..Default::default() };
        let config = file.with_flags(args, None);
        assert_eq!(config.keep, ["a", "b"]);
        assert_eq!(config.cs_packets, Some(2));
        assert_eq!(config.root.unwrap().to_string(), "/file");
    }

    #[test]
    fn an_empty_allow_list_still_closes_the_node() {
        assert_eq!(toml::from_str::<DaemonConfig>("allow = []").unwrap().allow, Some(Vec::new()));
        assert_eq!(toml::from_str::<DaemonConfig>("").unwrap().allow, None);
    }
}
