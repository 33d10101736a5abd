//! Who may read and write a collection.

use namecast_names::PublicKey;

use super::{Collection, Receipt};
use crate::api::peers::parse;
use crate::collection::{CollectionError, Invite, Member, Permission, Write, WriteId};
use crate::core::{Committed, Context};
use crate::error::Error;

impl Collection {
    /// As the owner, lets `key` write.
    pub async fn grant(&self, key: PublicKey) -> Result<Receipt, Error> {
        self.write(vec![Write::Grant(key)]).await
    }

    /// As the owner, removes a writer with its entries, or an invite's
    /// [ticket](Invite::ticket) with all who used it.
    ///
    /// In a private collection it also removes a reader. The removed cannot read what is written
    /// from then on, and every invite that holds a key is retired: those who this replica has seen
    /// accept one stay, and nobody else gets in by it.
    pub async fn revoke(&self, key: PublicKey) -> Result<Receipt, Error> {
        self.write(vec![Write::Revoke(key)]).await
    }

    /// As the owner of a private collection, lets `key` read and not write. If it was a writer,
    /// its entries stay.
    pub async fn grant_read_only(&self, key: PublicKey) -> Result<Receipt, Error> {
        self.administer(|cx| cx.grant_read_only(self.slice, key)).await.map(|it| self.receipt(it))
    }

    /// As [`revoke`](Self::revoke), but keeps those of the entries that this replica holds. No
    /// other is taken, whatever its sequence.
    ///
    /// In a collection that is not private, those that readers see become the owner's.
    pub async fn revoke_keeping_entries(&self, key: PublicKey) -> Result<Receipt, Error> {
        let write = self.administer(|cx| cx.revoke_keeping_entries(self.slice, key));
        write.await.map(|write| self.receipt(write))
    }

    /// An invite that leads to `addresses`. The owner's lets its bearers write. Only the owner can
    /// make one for a private collection.
    pub async fn invite(&self, addresses: Vec<String>) -> Result<Invite, Error> {
        self.invite_with(Permission::Write, addresses).await
    }

    /// An invite for writers, for readers, or for blind members of a private collection. One that
    /// needs no grant, as for reading a collection that is not private, has no ticket.
    pub async fn invite_with(
        &self,
        permission: Permission,
        addresses: Vec<String>,
    ) -> Result<Invite, Error> {
        parse(&addresses)?;
        let is_owner = self.definition.owner() == Some(self.node.author().public());
        let has_grant = match (self.definition.is_private(), permission) {
            (false, Permission::Blind) => return Err(CollectionError::NotPrivate.into()),
            (false, Permission::Read) => false,
            (false, Permission::Write) | (true, Permission::Blind) => is_owner,
            (true, Permission::Read | Permission::Write) => true,
        };
        if has_grant {
            self.administer(|cx| cx.invite_with(self.slice, permission, addresses)).await
        } else {
            Ok(Invite::new(self.definition().clone(), addresses))
        }
    }

    /// The keys that hold the owner's grant to write.
    pub fn writers(&self) -> Vec<PublicKey> {
        self.read(|replica| replica.writers())
    }

    /// The owner, and then each key that holds a grant. An open collection has none.
    pub fn members(&self) -> Vec<Member> {
        self.read(|replica| replica.members())
    }

    /// The [tickets](Invite::ticket) of the invites that can still be accepted.
    pub fn invites(&self) -> Vec<PublicKey> {
        self.read(|replica| replica.invites())
    }

    /// How many entries [`revoke`](Self::revoke) would remove with `key`.
    pub fn entries_relying_on(&self, key: PublicKey) -> usize {
        self.read(|replica| replica.entries_relying_on(key))
    }

    /// Changes the members at once, and then waits for the disk.
    async fn administer<T>(
        &self,
        change: impl FnOnce(&mut Context<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.definition.is_private() {
            // Another device of the owner may have started an epoch.
            self.synced().await;
        }
        let changed = self.observer.write(|_, cx| change(cx))?;
        self.store().flush(self.slice, None).await.map(|()| changed)
    }

    fn receipt(&self, write: WriteId) -> Receipt {
        Receipt { committed: Committed { write, objects: Vec::new() }, collection: self.clone() }
    }
}
