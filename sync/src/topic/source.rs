//! The routed prefixes by which a topic's values are found.

use namecast_names::{Component, FeedName, Name, PublicKey};

use super::pattern::steps;
use crate::collection::{Definition, MAX_NAME};

const RETAINED: Component = Component::keyword("retained");
const CLEARED: Component = Component::keyword("cleared");
/// What follows a topic's name in that of the collection with its retained value.
const RETAINED_SUFFIX: &str = "/.retained";
pub(crate) const MAX_RETAINED_NAME: usize = MAX_NAME - RETAINED_SUFFIX.len();
/// The path of that value.
pub(crate) const RETAINED_PATH: &str = "value";

/// Where a topic has a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    Member(FeedName),
    /// The node that keeps its retained value.
    Keeper(Keeper),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Keeper {
    pub(crate) node: PublicKey,
    /// Someone has removed the value. A listener that does not count that author still hears it.
    pub(crate) is_cleared: bool,
}

impl Keeper {
    /// What it announces for `topic`.
    pub(crate) fn prefix(self, root: &Name, topic: &str) -> Name {
        let last = if self.is_cleared { CLEARED } else { RETAINED };
        root.child(&self.node).join(&steps(topic).collect()).child(last)
    }
}

impl Source {
    /// The topic that `prefix` belongs to, and what it is there. A private topic is none.
    pub(crate) fn of(root: &Name, prefix: &Name) -> Option<(String, Self)> {
        let (rest, last) = prefix.split_last()?;
        let rest = rest.strip_prefix(root)?;
        let key = rest.get(0)?.as_key()?;
        let source = match last {
            RETAINED | CLEARED => Self::Keeper(Keeper { node: key, is_cleared: last == CLEARED }),
            _ => Self::Member(prefix.clone().try_into().ok()?),
        };
        let steps = rest.components().skip(1).map(|step| {
            let text = str::from_utf8(step.value()).ok();
            text.filter(|it| {
                step.kind() == Component::GENERIC && !it.is_empty() && !it.contains('/')
            })
        });
        let topic = steps.collect::<Option<Vec<_>>>()?.join("/");
        (1..=MAX_NAME).contains(&topic.len()).then_some((topic, source))
    }
}

/// The collection that holds the retained value of `topic`. A relay that keeps a prefix of the
/// topic keeps this too.
pub(crate) fn retained_collection(topic: &str) -> Definition {
    Definition::new(&(steps(topic).collect::<Vec<_>>().join("/") + RETAINED_SUFFIX))
}

/// The topic whose retained value is in `collection`, if it is for one.
pub(crate) fn retained_topic(collection: &Definition) -> Option<&str> {
    let topic = collection.name().strip_suffix(RETAINED_SUFFIX)?;
    (*collection == retained_collection(topic)).then_some(topic)
}
