//! Asking a node which collections it knows by a name or a slice hash.

use namecast_names::{Component, Data, Name, PublicKey};
use serde::{Deserialize, Serialize};

use super::definition::Definition;
use super::hash::SliceHash;
use super::prefix::fetch_prefix;
use crate::payload;

const DEFINITIONS: Component = Component::keyword("definitions");

/// The most definitions and routers that an answer lists, so that it fits a packet.
pub(crate) const MAX_DEFINITIONS: usize = 4;
pub(crate) const MAX_ROUTERS: usize = 128;

#[derive(Clone, Debug)]
pub(crate) enum Query {
    Name(String),
    Slice(SliceHash),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Found {
    pub(crate) definitions: Vec<Definition>,
    /// Others to ask, the nearest first.
    pub(crate) routers: Vec<PublicKey>,
}

impl Query {
    /// `<base>/<node>/32=fetch/32=definitions/<name or slice>`
    pub(crate) fn name(&self, base: &Name, node: PublicKey) -> Name {
        prefix(base, node).child(match self {
            Self::Name(name) => Component::generic(name.as_bytes()),
            Self::Slice(slice) => Component::slice(slice.as_bytes()),
        })
    }

    pub(crate) fn parse(base: &Name, node: PublicKey, name: &Name) -> Option<Self> {
        let rest = name.strip_prefix(&prefix(base, node)).filter(|rest| rest.len() == 1)?;
        let value = rest.get(0)?.value();
        match rest.get(0)?.kind() {
            Component::GENERIC => str::from_utf8(value).ok().map(|name| Self::Name(name.into())),
            Component::SLICE => value.try_into().ok().map(SliceHash::from_bytes).map(Self::Slice),
            _ => None,
        }
    }

    pub(crate) fn matches(&self, definition: &Definition) -> bool {
        match self {
            Self::Name(name) => definition.name() == name,
            Self::Slice(slice) => definition.slice() == *slice,
        }
    }
}

impl Found {
    /// It is never fresh, so no cache hides a collection that was made a moment ago.
    pub(crate) fn seal(&self, name: &Name) -> Option<Data> {
        Data::builder(name).content(&payload::encode(self)).seal().ok()
    }

    pub(crate) fn open(data: &Data) -> Option<Self> {
        let (found, extensions) = payload::decode_extended(&data.content()).ok()?;
        extensions.check(&[]).ok().map(|()| found)
    }
}

fn prefix(base: &Name, node: PublicKey) -> Name {
    fetch_prefix(base, node).child(DEFINITIONS)
}
