//! Whom a node serves, and what two neighbours are to each other.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use bytes::Bytes;
use namecast_names::{Keypair, PublicKey, Signature, Verifier};
use serde::{Deserialize, Serialize};

use crate::collection;

const ACTS_FOR: &str = "namecast acts for";

/// Whether a node carries other nodes' traffic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It learns the network's shape and forwards for others.
    Router,
    /// It tells its routers its prefixes, and sends them everything else.
    #[default]
    Leaf,
}

/// The keys that a node trusts. By default it trusts all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// The only neighbours taken as routers. A router serves any other as a leaf.
    pub routers: Option<BTreeSet<PublicKey>>,
    /// Closes the node to all but its routers and these: node keys, nodes that act for one of
    /// these author keys, and bearers of an invite from one of these owners.
    pub admitted: Option<BTreeSet<PublicKey>>,
}

impl Access {
    pub(super) fn may_route(&self, key: &PublicKey) -> bool {
        self.routers.as_ref().is_none_or(|routers| routers.contains(key))
    }

    pub(crate) fn admits(&self, key: &PublicKey) -> bool {
        self.admitted.as_ref().is_none_or(|admitted| admitted.contains(key))
            || self.routers.as_ref().is_some_and(|routers| routers.contains(key))
    }

    pub(super) fn link_role(&self, role: Role, peer: &PublicKey, admitted: bool) -> LinkRole {
        match role {
            Role::Leaf => LinkRole::Leaf,
            Role::Router if admitted && self.may_route(peer) => LinkRole::Mesh,
            Role::Router => LinkRole::Serve,
        }
    }
}

/// A credential by which a closed node admits a node whose own key it does not list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Credential {
    /// This author says that the node acts for it.
    Author(PublicKey, Signature),
    /// A [`collection::Pass`], encoded.
    Invite(Bytes),
}

impl Credential {
    pub(crate) fn from_author(author: &Keypair, node: &PublicKey) -> Self {
        Self::Author(author.public(), author.sign(ACTS_FOR, node.as_bytes()))
    }

    /// Whether it was issued to the node `bearer`, by a key that `access` lists.
    pub(super) fn grants_access(
        &self,
        access: &Access,
        bearer: &PublicKey,
        verifier: &Verifier,
    ) -> bool {
        match self {
            Self::Author(author, signature) => {
                access.admits(author)
                    && verifier.check(author, ACTS_FOR, bearer.as_bytes(), signature).is_ok()
            }
            Self::Invite(bytes) => collection::Pass::from_bytes(bytes)
                .and_then(|pass| pass.check(verifier, *bearer)?.owner())
                .is_some_and(|owner| access.admits(&owner)),
        }
    }
}

/// The role that one end of a link proposes for itself. The higher role serves the lower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum LinkRole {
    Leaf,
    /// A router that will peer with the other end, if that is a router too.
    Mesh,
    /// A router, with the other end as its leaf.
    Serve,
}

/// What a neighbour is to this node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    /// It is a default route for this node.
    Uplink,
    /// Both are routers.
    Peer,
    /// It is this node's leaf.
    Downlink,
    /// The link was punched, and neither end routes for the other.
    Direct,
}

impl Relation {
    /// The two ends compute complementary relations. Between equal roles other than `Mesh`, the
    /// dialler is the leaf.
    pub(super) fn between(own: LinkRole, theirs: LinkRole, dialled: bool) -> Self {
        match own.cmp(&theirs) {
            Ordering::Equal if own == LinkRole::Mesh => Self::Peer,
            Ordering::Equal if dialled => Self::Uplink,
            Ordering::Less => Self::Uplink,
            Ordering::Equal | Ordering::Greater => Self::Downlink,
        }
    }
}
