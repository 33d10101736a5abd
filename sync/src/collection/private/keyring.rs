//! The keys of a private collection that one replica has.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Debug, Formatter};

use bytes::Bytes;
use data_encoding::BASE32_DNSSEC;
use namecast_names::{Keypair, PublicKey};
use serde::{Deserialize, Serialize};

use super::epochs::Origin;
use super::{Epoch, EpochId, Epochs};
use crate::cipher::{SealingKey, Wrapped};
use crate::collection::hash::SliceHash;
use crate::payload;

/// How many bytes of a keyed hash stand for a path or a topic's name.
const HIDDEN_NAME: usize = 20;

const PARENTS: &[u8] = b"namecast parents";

#[derive(Clone)]
pub(in crate::collection) struct EpochKey {
    secret: [u8; 32],
    id: EpochId,
    key: SealingKey,
}

/// An epoch's key, for one member or invite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::collection) struct Wrap {
    pub(in crate::collection) epoch: EpochId,
    secret: Wrapped,
}

/// With the key of an epoch, it has those of all its ancestors.
#[derive(Default)]
pub(in crate::collection) struct Keyring {
    keys: BTreeMap<EpochId, EpochKey>,
    /// Hides names. It comes from the first epoch, so that a path keeps its slot.
    names: Option<[u8; 32]>,
}

impl EpochKey {
    /// Any device of the owner finds the same key, so the owner needs no wrap.
    pub(in crate::collection) fn issue(owner: &Keypair, slice: SliceHash, origin: &Origin) -> Self {
        let material = payload::encode(&(owner.secret(), slice, origin));
        Self::from_secret(blake3::derive_key("namecast epoch secret", &material))
    }

    pub(in crate::collection) fn id(&self) -> EpochId {
        self.id
    }

    /// This fails if `member` is no key that anyone can hold.
    pub(in crate::collection) fn wrap(&self, slice: SliceHash, member: PublicKey) -> Option<Wrap> {
        let secret = Wrapped::new(&self.secret, member, &wrap_info(slice, self.id))?;
        Some(Wrap { epoch: self.id, secret })
    }

    /// Seals `message`, after the id by which [`Keyring::open`] finds the key.
    pub(in crate::collection) fn seal(&self, context: &[u8], message: &[u8], salt: u64) -> Bytes {
        [&self.id[..], &self.key.seal(context, message, salt)].concat().into()
    }

    fn from_secret(secret: [u8; 32]) -> Self {
        let id = blake3::derive_key("namecast epoch id", &secret).as_chunks().0[0];
        Self { secret, id, key: SealingKey::from_secret(&secret) }
    }
}

impl Wrap {
    pub(in crate::collection) fn open(&self, slice: SliceHash, key: &Keypair) -> Option<EpochKey> {
        let secret = self.secret.open(key, &wrap_info(slice, self.epoch))?;
        Some(EpochKey::from_secret(secret)).filter(|key| key.id == self.epoch)
    }
}

impl Keyring {
    pub(in crate::collection) fn get(&self, id: &EpochId) -> Option<&EpochKey> {
        self.keys.get(id)
    }

    pub(in crate::collection) fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Takes those of `keys` whose epochs are complete, and their ancestors. Returns the new ones.
    pub(in crate::collection) fn learn(
        &mut self,
        mut keys: Vec<EpochKey>,
        epochs: &Epochs,
    ) -> BTreeSet<EpochId> {
        let mut new = BTreeSet::new();
        while let Some(key) = keys.pop() {
            let Some(epoch) = epochs.get(&key.id).filter(|_| self.get(&key.id).is_none()) else {
                continue;
            };
            let secrets = key.key.open(PARENTS, &epoch.parent_secrets).unwrap_or_default();
            keys.extend(secrets.as_chunks().0.iter().copied().map(EpochKey::from_secret));
            if epoch.origin.parents.is_empty() {
                self.names.get_or_insert(blake3::derive_key("namecast name key", &key.secret));
            }
            new.insert(key.id);
            self.keys.insert(key.id, key);
        }
        new
    }

    /// As the owner, makes an epoch. This fails without its parents' keys.
    pub(in crate::collection) fn start_epoch(
        &self,
        owner: &Keypair,
        slice: SliceHash,
        origin: Origin,
    ) -> Option<Epoch> {
        let EpochKey { id, key, .. } = EpochKey::issue(owner, slice, &origin);
        let secrets = origin.parents.iter().map(|parent| Some(self.get(parent)?.secret));
        let secrets = secrets.collect::<Option<Vec<_>>>()?.concat();
        Some(Epoch { id, origin, parent_secrets: key.seal(PARENTS, &secrets, 0).into() })
    }

    /// Opens what [`EpochKey::seal`] gave.
    pub(in crate::collection) fn open(&self, context: &[u8], sealed: &[u8]) -> Option<Bytes> {
        let (epoch, sealed) = sealed.split_first_chunk()?;
        self.get(epoch)?.key.open(context, sealed).map(Bytes::from)
    }

    /// What stands for `path` outside a sealed value.
    pub(in crate::collection) fn hide_path(&self, path: &str) -> Option<String> {
        self.hide("path\0", path)
    }

    pub(in crate::collection) fn hide_topic(&self, name: &str) -> Option<String> {
        self.hide("topic\0", name)
    }

    fn hide(&self, kind: &str, name: &str) -> Option<String> {
        let mut hasher = blake3::Hasher::new_keyed(self.names.as_ref()?);
        let hash = hasher.update(kind.as_bytes()).update(name.as_bytes()).finalize();
        Some(BASE32_DNSSEC.encode(&hash.as_bytes()[..HIDDEN_NAME]))
    }
}

impl Debug for Keyring {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keyring").field("epochs", &self.keys.len()).finish_non_exhaustive()
    }
}

fn wrap_info(slice: SliceHash, epoch: EpochId) -> Vec<u8> {
    [b"namecast wrap", &slice.as_bytes()[..], &epoch].concat()
}

#[cfg(test)]
impl Keyring {
    /// Every key that `secrets` lead to by way of `entries`, whatever a replica would make of them.
    pub(in crate::collection) fn reachable(
        slice: SliceHash,
        secrets: &[Keypair],
        entries: &[crate::collection::Entry],
    ) -> Self {
        use super::Control;
        use crate::collection::entry::EntryKind;

        let (mut found, mut epochs) = (Vec::new(), BTreeMap::new());
        for entry in entries {
            let (member, wrap) = match (entry.control(), entry.header().kind) {
                (Some(Control::Key(member, wrap)), _) => (member, Some(wrap)),
                (_, EntryKind::Grant(member)) => (member, entry.terms().and_then(|it| it.wrap)),
                (Some(Control::Epoch(epoch)), _) => {
                    epochs.insert(epoch.id, epoch);
                    continue;
                }
                _ => continue,
            };
            let secret = secrets.iter().find(|secret| secret.public() == member);
            found.extend(wrap.zip(secret).and_then(|(wrap, secret)| wrap.open(slice, secret)));
        }
        let mut keyring = Self::default();
        while let Some(key) = found.pop() {
            let secrets = key.key.open(PARENTS, &epochs[&key.id].parent_secrets).unwrap();
            if keyring.keys.insert(key.id, key).is_none() {
                found.extend(secrets.as_chunks().0.iter().copied().map(EpochKey::from_secret));
            }
        }
        keyring
    }
}
