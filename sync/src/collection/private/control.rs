//! The entries and the parts of grants by which an owner hands out keys.

use data_encoding::BASE32_DNSSEC;
use namecast_names::PublicKey;
use serde::{Deserialize, Serialize};

use super::{CONTROL, Epoch, ListId, Part, TERMS, Wrap};
use crate::collection::entry::{Body, Entry, EntryKind, Header};
use crate::collection::member::Permission;
use crate::payload;

/// The value of one of the owner's entries that every replica reads, and no application sees.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::collection) enum Control {
    Epoch(Epoch),
    /// The present epoch's key, for a member whose grant holds an earlier one.
    Key(PublicKey, Wrap),
    List(Part),
}

/// What a grant or a revocation says in a private collection, beside whom it concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::collection) struct Terms {
    /// How many revocations of the key, one after the other, its author had seen. This ranks grants
    /// ahead of their sequences, so a revocation is undone only by a device that knows of it.
    pub(in crate::collection) generation: u64,
    pub(in crate::collection) permission: Permission,
    pub(in crate::collection) wrap: Option<Wrap>,
    /// No replica takes the grant before it has all of this list.
    pub(in crate::collection) list: Option<ListId>,
}

impl Control {
    /// Where it belongs. No sealed entry's path has a slash.
    pub(in crate::collection) fn path(&self) -> String {
        match self {
            Self::Epoch(epoch) => format!("epoch/{}", BASE32_DNSSEC.encode(&epoch.id)),
            Self::Key(member, _) => Self::key_path(*member),
            Self::List(part) => format!("list/{}/{}", BASE32_DNSSEC.encode(&part.list), part.index),
        }
    }

    pub(in crate::collection) fn key_path(member: PublicKey) -> String {
        format!("key/{member}")
    }
}

impl Header {
    pub(in crate::collection) fn is_control(&self) -> bool {
        self.extensions().get(CONTROL).is_some()
    }
}

impl Entry {
    /// What it says, if it is a well-formed control entry.
    pub(in crate::collection) fn control(&self) -> Option<Control> {
        let header = Some(self.header()).filter(|header| header.is_control())?;
        let (EntryKind::Value, Body::Inline(value)) = (header.kind, self.body()) else {
            return None;
        };
        payload::decode(value).ok().filter(|control: &Control| control.path() == header.path)
    }

    pub(in crate::collection) fn terms(&self) -> Option<Terms> {
        payload::decode(self.header().extensions().get(TERMS).filter(|_| self.is_grant())?).ok()
    }

    /// What it allows, if it is a grant.
    pub(in crate::collection) fn permission(&self) -> Permission {
        self.terms().map_or(Permission::Write, |terms| terms.permission)
    }

    /// For a private collection's grant, its generation and whether it is a revocation. The higher
    /// pair wins a slot.
    pub(in crate::collection) fn standing(&self) -> Option<(u64, bool)> {
        Some((self.terms()?.generation, self.is_tombstone()))
    }
}
