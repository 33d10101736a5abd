//! What each end of a link can do beyond the first release.

use bytes::Bytes;
use namecast_forwarder::Config;
use namecast_names::{Component, Name};

/// It reads extended notices, and definitions that have extensions.
pub(super) const EXTENSIONS: &str = "extensions";

/// It makes direct links, and wants to be told the address from which its packets come.
pub(super) const DIRECT: &str = "direct";

/// Its large collections have coded symbols. A holder may be many links away, so its adverts say
/// this again.
const SYMBOLS: &str = "symbols";

/// It tells its leaves which topics match their patterns.
pub(super) const TOPICS: &str = "topics";
const OWN: [&str; 3] = [EXTENSIONS, SYMBOLS, TOPICS];
/// The type of the component that ends a declaration with the node's root, unless that is `/nc`.
const ROOT: u16 = 7;

/// The most names that are kept of one neighbour, and the most bytes in each.
const MAX_FEATURES: usize = 64;
const MAX_NAME: usize = 32;

/// The features that a neighbour has declared. The first release declares none.
///
/// A declaration travels as the withdrawal of a prefix that can never be announced, which the
/// first release skips. As a notice it cannot be lost, and it comes before the link role, so a node
/// knows what a neighbour understands before it uses the link.
#[derive(Debug, Default)]
pub(super) struct Features(Vec<String>);

impl Features {
    /// This node's declaration.
    pub(super) fn declare(root: &Name, makes_direct_links: bool) -> Name {
        let words = OWN.into_iter().chain(makes_direct_links.then_some(DIRECT));
        let is_usual = *root == Config::default().root;
        let root = Component::new(ROOT.into(), root.as_bytes()).ok().filter(|_| !is_usual);
        prefix().join(&words.map(Component::from).chain(root).collect())
    }

    /// The root of the node that made a declaration.
    pub(super) fn root(declaration: &Name) -> Name {
        let root = declaration.last().filter(|last| last.kind() == ROOT);
        let root = root.and_then(|it| Name::from_bytes(Bytes::copy_from_slice(it.value())).ok());
        root.unwrap_or_else(|| Config::default().root)
    }

    /// Reads `name` if it is a declaration. Features are shown in terminals, so any with a
    /// character outside `a-z`, `0-9` and `-` is skipped.
    pub(super) fn parse(name: &Name) -> Option<Self> {
        let is_plain = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        let read = |component: Component<'_>| {
            let word = component.value();
            let fits = (1..=MAX_NAME).contains(&word.len()) && word.iter().all(is_plain);
            fits.then(|| String::from_utf8_lossy(word).into_owned())
        };
        let names = name.strip_prefix(&prefix())?;
        Some(Self(names.components().filter_map(read).take(MAX_FEATURES).collect()))
    }

    pub(super) fn has(&self, feature: &str) -> bool {
        self.0.iter().any(|declared| declared == feature)
    }

    pub(super) fn names(&self) -> &[String] {
        &self.0
    }
}

pub(super) fn is_declaration(name: &Name) -> bool {
    name.starts_with(&prefix())
}

fn prefix() -> Name {
    Name::from_iter(["localhop", "namecast", "features"])
}
