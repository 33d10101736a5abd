//! The proof that a node may attract the Interests for a prefix.

use namecast_names::{Component, Keypair, Name, PublicKey, Signature, Verifier};
use serde::{Deserialize, Serialize};

const ROLE: &str = "namecast route";

/// The longest prefix that is routed, in bytes.
const MAX_PREFIX: usize = 1024;

/// The most hand-overs in one announcement. An application behind a leaf daemon needs three.
const MAX_STEPS: usize = 8;

/// A prefix, and how it came to a node.
///
/// A prefix under a key starts out with that key, and each holder signs it over to the next: an
/// author to its node, a leaf to its router. Whoever overhears an announcement cannot use it,
/// because it was signed over to someone else. A prefix without a key is anyone's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Announcement {
    prefix: Name,
    steps: Vec<(PublicKey, Signature)>,
}

impl Announcement {
    pub(crate) fn new(prefix: Name) -> Self {
        Self { prefix, steps: Vec::new() }
    }

    pub(crate) fn prefix(&self) -> &Name {
        &self.prefix
    }

    /// Signs it over from its holder `from` to the node `to`.
    pub(crate) fn delegate(mut self, from: &Keypair, to: PublicKey) -> Self {
        if self.prefix.author().is_some() && from.public() != to {
            self.steps.push((to, from.sign(ROLE, &self.statement(&to))));
        }
        self
    }

    /// The key of the prefix, and then each node that it was handed to.
    fn holders(&self) -> impl Iterator<Item = PublicKey> {
        self.prefix.author().into_iter().chain(self.steps.iter().map(|&(holder, _)| holder))
    }

    /// The node that holds a prefix under a key, if the announcement proves that.
    pub(crate) fn proved_holder(&self, root: &Name, check: &Verifier) -> Option<PublicKey> {
        self.holders().last().filter(|_| self.is_valid_along(&[], root, check))
    }

    /// Whether its prefix is routable, its signatures are good and its last holders are `nodes`.
    pub(super) fn is_valid_along(
        &self,
        nodes: &[PublicKey],
        root: &Name,
        check: &Verifier,
    ) -> bool {
        if self.steps.len() > MAX_STEPS || !is_routable(&self.prefix, root) {
            return false;
        }
        if self.prefix.author().is_none() {
            return self.steps.is_empty();
        }
        self.holders().collect::<Vec<_>>().ends_with(nodes)
            && self.holders().zip(&self.steps).all(|(from, (to, signature))| {
                check.check(&from, ROLE, &self.statement(to), signature).is_ok()
            })
    }

    fn statement(&self, to: &PublicKey) -> Vec<u8> {
        [to.as_bytes(), self.prefix.as_bytes()].concat()
    }
}

/// Whether `prefix` may be announced at all. One that has no key must keep clear of the root, or
/// it would catch the Interests for keys that have no route yet, and adverts.
pub(crate) fn is_routable(prefix: &Name, root: &Name) -> bool {
    let scoped = [Component::from("localhost"), Component::from("localhop")];
    let near_root = prefix.starts_with(root) || root.starts_with(prefix);
    let keyed = prefix.get(if near_root { root.len() } else { 0 }).and_then(Component::as_key);
    prefix.as_bytes().len() <= MAX_PREFIX
        && prefix.get(0).is_some_and(|first| !scoped.contains(&first))
        && (keyed.is_some() || !near_root)
}

/// Whether `root` is usable: it holds no key itself, and `<root>/<key>` is routable.
pub(crate) fn can_be_root(root: &Name) -> bool {
    let key = PublicKey::from_bytes([0; 32]);
    root.author().is_none() && is_routable(&root.child(&key), root)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys() -> [Keypair; 4] {
        [1, 2, 3, 4].map(|byte| Keypair::from_secret([byte; 32]))
    }

    fn leads(announcement: &Announcement, nodes: &[&Keypair]) -> bool {
        let nodes: Vec<_> = nodes.iter().map(|key| key.public()).collect();
        announcement.is_valid_along(&nodes, &Name::from_iter(["nc"]), &Verifier::default())
    }

    #[test]
    fn only_the_node_that_it_was_handed_to_can_use_it() {
        let [author, leaf, router, thief] = keys();
        let claim = Announcement::new(Name::from_iter(["nc"]).child(&author.public()));
        let honest =
            claim.clone().delegate(&author, leaf.public()).delegate(&leaf, router.public());
        assert!(leads(&honest, &[&leaf, &router]));
        assert!(!leads(&honest, &[&thief, &router]), "replayed on another link");
        assert!(!leads(&honest, &[&thief]), "replayed by another router");
        assert!(!leads(&honest.delegate(&thief, leaf.public()), &[&leaf]), "extended");
        assert!(!leads(&claim, &[&thief]), "unsigned");
        assert!(!leads(&claim.delegate(&thief, router.public()), &[&router]), "wrong signer");
    }

    #[test]
    fn a_root_holds_no_key_and_has_no_scope() {
        let keyed = format!("/a/key={}", keys()[0].public());
        for (uri, can) in [("/lab/nc", true), ("/", true), (&keyed, false), ("/localhost", false)] {
            assert_eq!(can_be_root(&uri.parse().unwrap()), can, "{uri}");
        }
    }

    #[test]
    fn a_prefix_without_a_key_keeps_clear_of_the_root() {
        let [node, ..] = keys();
        let under_sync = format!("/nc/32=sync/key={}", node.public());
        for (uri, routed) in [
            ("/example/ping", true),
            ("/", false),
            ("/nc", false),
            ("/nc/32=sync", false),
            (&under_sync, false),
            ("/localhop/namecast", false),
        ] {
            assert_eq!(leads(&Announcement::new(uri.parse().unwrap()), &[&node]), routed, "{uri}");
        }
    }
}
