//! Finding a private collection's keys among its entries, and opening the rest with them.

use namecast_names::{Keypair, PublicKey};
use tracing::debug;

use super::{Held, Set};
use crate::collection::entry::{Entry, Place};
use crate::collection::error::CollectionError;
use crate::collection::private::{Control, EpochKey, Opened, Privacy, Wrap};
use crate::collection::row::Form;

impl Set {
    /// Reads whatever `key` can, from now on.
    pub(in crate::collection) fn add_identity(&mut self, key: &Keypair) {
        if self.definition.is_private() {
            self.privacy.identities.insert(key.public(), key.clone());
            self.unlock();
        }
    }

    /// Whether one of its identities is a reader now, and has a key. The owner needs none.
    pub(in crate::collection) fn is_readable(&self) -> bool {
        let reads = |&key: &PublicKey| {
            self.is_owner(key) || (self.may_read(key) && !self.privacy.keyring.is_empty())
        };
        !self.definition.is_private() || self.privacy.identities.keys().any(reads)
    }

    pub(in crate::collection) fn can_read(&self, entry: &Entry) -> bool {
        entry.opened().is_some() || !self.definition.is_private()
    }

    /// The key to seal with.
    pub(in crate::collection) fn current_key(&self) -> Result<&EpochKey, CollectionError> {
        let Privacy { epochs, keyring, .. } = &self.privacy;
        epochs.current().and_then(|id| keyring.get(&id)).ok_or(CollectionError::NoKey)
    }

    /// The wraps that are addressed to `member`, each with its author.
    pub(in crate::collection) fn wraps_for(
        &self,
        member: PublicKey,
    ) -> impl Iterator<Item = (PublicKey, Wrap)> {
        let grants = self.at("", Place::Grant(member));
        let keys = self.at(&Control::key_path(member), Place::Value);
        grants.chain(keys).filter_map(Held::resident).filter_map(|entry| match entry.control() {
            Some(Control::Key(_, wrap)) => Some((entry.author(), wrap)),
            _ => Some((entry.author(), entry.terms()?.wrap?)),
        })
    }

    /// Opens a value, a line or a removal if it is sealed. Returns whether readers can read it.
    pub(super) fn open(&self, entry: &Entry) -> bool {
        if self.can_read(entry) {
            return true;
        }
        let keyring = &self.privacy.keyring;
        if entry.epoch().is_some_and(|epoch| keyring.get(epoch).is_none()) {
            return false;
        }
        let opened = Opened::of(entry, self.slice, keyring).map(|it| entry.set_opened(it));
        if opened.is_none() {
            debug!("hiding the entry {:?} by {}: it does not open", entry.path(), entry.author());
        }
        opened.is_some()
    }

    /// Learns any keys that have come within reach, and shows the entries that they open.
    pub(super) fn unlock(&mut self) {
        if !self.definition.is_private() {
            return;
        }
        let found = self.privacy.identities.values().flat_map(|key| self.new_keys(key)).collect();
        let Privacy { epochs, keyring, version, .. } = &mut self.privacy;
        *version += 1;
        let new = keyring.learn(found, epochs);
        if new.is_empty() {
            return;
        }
        debug!("{:?} has the keys of {} more epochs", self.definition.name(), new.len());
        self.open_sealed();
    }

    /// Shows the entries that were sealed, and that the keyring now opens.
    pub(super) fn open_sealed(&mut self) {
        let is_sealed = |held: &Held<'_>| {
            !held.state.readable && (held.row.is_live() || held.row.form() == Form::Removed)
        };
        for row in self.slots.iter().filter(is_sealed).map(|it| it.row.clone()).collect::<Vec<_>>()
        {
            let entry = self.slots.get(&row).and_then(|held| self.load(held).ok());
            if let Some(entry) = entry.filter(|entry| self.open(entry)).cloned()
                && let Some(state) = self.slots.get_mut(&row)
            {
                state.readable = true;
                self.present(&entry, None);
            }
        }
    }

    fn new_keys(&self, identity: &Keypair) -> Vec<EpochKey> {
        let Privacy { epochs, keyring, .. } = &self.privacy;
        let is_new = |id| epochs.get(&id).is_some() && keyring.get(&id).is_none();
        if self.is_owner(identity.public()) {
            let heads = epochs.heads().filter(|epoch| is_new(epoch.id));
            return heads
                .map(|epoch| EpochKey::issue(identity, self.slice, &epoch.origin))
                .collect();
        }
        let wraps = self.wraps_for(identity.public()).filter(|(_, wrap)| is_new(wrap.epoch));
        wraps.filter_map(|(_, wrap)| wrap.open(self.slice, identity)).collect()
    }
}
