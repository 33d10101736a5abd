//! Who may write. The answer depends only on the grants in the set, so replicas agree on it.

use std::collections::BTreeSet;

use namecast_names::PublicKey;

use super::Set;
use crate::collection::action::Cause;
use crate::collection::entry::{Body, Entry, Place, Slot};

impl Set {
    /// Whether this version can hold `entry`. The first release cannot read any extension, and
    /// may be a member of any collection whose definition has none.
    pub(in crate::collection) fn understands(&self, entry: &Entry) -> bool {
        let extensions = entry.header().extensions();
        extensions.is_empty()
            || (!self.definition.extensions().is_empty() && extensions.check(&[]).is_ok())
    }

    /// Whether `entry` could belong to this collection, given the right grants.
    pub(in crate::collection) fn allows(&self, entry: &Entry) -> bool {
        let grant_fits = match self.definition.owner() {
            Some(owner) => entry.author() == owner || *entry.body() == Body::Writer,
            None => false,
        };
        entry.is_well_formed()
            && (!entry.is_grant() || grant_fits)
            && (entry.witness().is_none() || self.definition.allows_witnesses())
    }

    /// Whether the grants that `entry` needs are current.
    pub(in crate::collection) fn authorises(&self, entry: &Entry) -> bool {
        let author = entry.author();
        if entry.is_grant() {
            Some(author) == self.definition.owner() || self.is_ticket(author)
        } else {
            self.may_write(author) && entry.witness().is_none_or(|key| self.may_write(key))
        }
    }

    /// The owner's grant or revocation of a key overrides any invite that the key has accepted.
    pub(in crate::collection) fn may_write(&self, key: PublicKey) -> bool {
        if self.definition.owner().is_none_or(|owner| owner == key) {
            return true;
        }
        match self.owners_grant(key) {
            Some(grant) => *grant == Body::Writer,
            None => self.at("", Place::Grant(key)).any(|grant| self.is_ticket(grant.author())),
        }
    }

    /// The keys that hold a current grant.
    pub(in crate::collection) fn writers(&self) -> BTreeSet<PublicKey> {
        let slots = self.all().map(Entry::slot).take_while(|slot| slot.path.is_empty());
        let named = slots.filter_map(|slot| match slot.place {
            Place::Grant(key) => Some(key),
            _ => None,
        });
        named.filter(|&key| self.may_write(key)).collect()
    }

    pub(in crate::collection) fn is_ticket(&self, key: PublicKey) -> bool {
        self.owners_grant(key) == Some(&Body::Ticket)
    }

    /// Drops whatever a new grant or revocation leaves without authority.
    pub(super) fn enforce_grant(&mut self, grant: &Entry) {
        self.epoch += 1;
        let Place::Grant(key) = grant.slot().place else { return };
        // Only the owner can take anything away, and its usual grant, to a new key, does not.
        let only_adds = *grant.body() == Body::Writer && !self.usage.has_author(key);
        if only_adds || Some(grant.author()) != self.definition.owner() {
            return;
        }
        let void: Vec<Slot> = self.all().filter(|e| !self.authorises(e)).map(Entry::slot).collect();
        if !void.is_empty() {
            tracing::debug!("a grant to {key} has changed, which removes {} entries", void.len());
        }
        for slot in void {
            self.evict(&slot, Cause::Revoked);
        }
    }

    fn owners_grant(&self, key: PublicKey) -> Option<&Body> {
        self.entry(&Slot::new("", Place::Grant(key), self.definition.owner()?)).map(Entry::body)
    }
}
