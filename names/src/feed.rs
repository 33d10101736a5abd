//! The names of feeds, of their versions and of requests for them.

use std::borrow::Borrow;
use std::fmt::{self, Debug, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::component::Component;
use crate::key::PublicKey;
use crate::name::Name;

const AFTER: Component = Component::keyword("after");

/// The name of a feed: `<root>/<author's key>/<path>/<run id>`.
///
/// The run id is drawn anew each time a writer starts, so versions simply count from 1.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Name", into = "Name")]
pub struct FeedName(Name);

/// What stands for a feed's name on a native link: the start of its BLAKE3 hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FeedTag(pub [u8; 8]);

/// A request for a feed's newest version above a floor: `<feed>/32=after/v=<floor>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FeedRequest {
    /// The feed.
    pub feed: FeedName,
    /// The last version that the asker holds, or 0.
    pub floor: u64,
    /// Whatever follows the floor in the name.
    pub rest: Name,
}

/// A name has no key, or does not end in a run id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a feed's name has the form /nc/key=<author>/<path>/run=<id>, as `namecast ls` prints it")]
pub struct NotAFeed;

impl FeedName {
    /// The feed that `author` writes at `path` during `run`. `root` must hold no key itself.
    pub fn new(root: &Name, author: &PublicKey, path: &Name, run: u32) -> Self {
        let run = Component { kind: Component::RUN, value: &run.to_be_bytes() };
        Self(root.child(author).join(path).child(run))
    }

    /// The feed and version that `<feed>/v=N` names.
    pub fn parse_version(name: &Name) -> Option<(Self, u64)> {
        let version = name.last()?.as_number(Component::VERSION)?;
        Some((name.split_last()?.0.try_into().ok()?, version))
    }

    /// The request that `name` is, or starts with.
    #[inline]
    pub fn parse_request(name: &Name) -> Option<FeedRequest> {
        let mut components = name.components();
        let depth = components.position(|component| component == AFTER)?;
        let floor = components.next()?.as_number(Component::VERSION)?;
        let feed = name.prefix(depth).try_into().ok()?;
        Some(FeedRequest { feed, floor, rest: components.collect() })
    }

    /// The name of one version.
    pub fn version(&self, version: u64) -> Name {
        self.0.version(version)
    }

    /// The name that asks for the newest version above `floor`.
    pub fn after(&self, floor: u64) -> Name {
        self.0.child(AFTER).version(floor)
    }

    /// Who writes it.
    pub fn author(&self) -> PublicKey {
        self.0.author().expect("construction checked for a key")
    }

    /// The part between the key and the run id.
    pub fn path(&self) -> Name {
        let components = self.0.components().take(self.0.len() - 1);
        components.skip_while(|component| component.as_key().is_none()).skip(1).collect()
    }

    /// Its [path](Self::path) as text, which for a member of a topic is the topic's name.
    pub fn topic(&self) -> String {
        let path = self.path();
        let steps = path.components().map(|step| String::from_utf8_lossy(step.value()));
        steps.collect::<Vec<_>>().join("/")
    }

    /// Its run id.
    pub fn run(&self) -> u32 {
        let id = self.0.as_bytes().last_chunk().expect("construction checked for a run id");
        u32::from_be_bytes(*id)
    }

    /// Its short name.
    pub fn tag(&self) -> FeedTag {
        let hash = blake3::hash(self.0.as_bytes());
        FeedTag(std::array::from_fn(|index| hash.as_bytes()[index]))
    }

    /// It as a plain name.
    pub fn name(&self) -> &Name {
        &self.0
    }

    /// A copy that does not keep alive the packet that this name came in.
    pub fn detached(&self) -> Self {
        Self(self.0.detached())
    }
}

impl TryFrom<Name> for FeedName {
    type Error = NotAFeed;

    fn try_from(name: Name) -> Result<Self, NotAFeed> {
        let run = name.last().is_some_and(|it| it.kind == Component::RUN && it.value.len() == 4);
        if run && name.author().is_some() { Ok(Self(name)) } else { Err(NotAFeed) }
    }
}

impl From<FeedName> for Name {
    fn from(feed: FeedName) -> Self {
        feed.0
    }
}

impl Borrow<[u8]> for FeedName {
    fn borrow(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl Display for FeedName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.0, f)
    }
}

impl Debug for FeedName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
