//! Admitting and removing the members of an owned collection.

use namecast_forwarder::Instant;
use namecast_names::{Keypair, PublicKey};

use super::Replica;
use crate::collection::action::WriteId;
use crate::collection::checked::{CheckedWrite, Checker};
use crate::collection::draft::{Batch, Draft};
use crate::collection::entry::{Body, Place, Slot};
use crate::collection::error::CollectionError;
use crate::collection::invite::Invite;
use crate::collection::member::{Member, Permission};
use crate::collection::private::Terms;
use crate::collection::trickle::MIN_INTERVAL;

type Result<T> = std::result::Result<T, CollectionError>;

impl Replica {
    /// The owner, and then each key that holds a current grant. An open collection has none.
    pub fn members(&self) -> Vec<Member> {
        let owner = self.definition().owner();
        let others = self.set.members().filter(|member| Some(member.key) != owner);
        owner.and_then(|owner| self.set.member(owner)).into_iter().chain(others).collect()
    }

    /// The [tickets](Invite::ticket) of the invites that can still be accepted.
    pub fn invites(&self) -> Vec<PublicKey> {
        self.set.open_invites().map(|(ticket, _)| ticket).collect()
    }

    /// How many values and lines would go if `key` were revoked.
    pub fn entries_relying_on(&self, key: PublicKey) -> usize {
        self.set.relying_on(key).filter(|row| row.is_live()).count()
    }

    /// As the owner, makes an invite that lets its bearers write.
    pub fn invite(
        &mut self,
        now: Instant,
        owner: &Keypair,
        addresses: Vec<String>,
    ) -> Result<(Invite, WriteId)> {
        self.invite_with(now, owner, Permission::Write, addresses)
    }

    /// As the owner, makes an invite. Only a private collection has one for less than writing.
    pub fn invite_with(
        &mut self,
        now: Instant,
        owner: &Keypair,
        permission: Permission,
        addresses: Vec<String>,
    ) -> Result<(Invite, WriteId)> {
        // The replica's generator is predictable, so the secret is derived from the owner's key.
        // The root keeps it from repeating even if the generator does.
        let (nonce, slice, root) = (self.rng.u128(..).to_be_bytes(), self.slice(), self.root());
        let seed = [&owner.secret()[..], slice.as_bytes(), root.as_bytes(), &nonce].concat();
        let ticket = Keypair::from_secret(blake3::derive_key("namecast ticket", &seed));
        let batch =
            self.sign(now, owner, |it| it.grant(ticket.public(), Body::Ticket, permission))?;
        let invite = Invite::new(self.definition().clone(), addresses);
        let invite = invite.with_grant(&ticket, &batch.entries[0]);
        Ok((invite, self.apply(now, owner, batch, false)))
    }

    /// Uses an invite's grant to make `key` a member. The owner need not be online.
    pub fn accept(&mut self, now: Instant, key: &Keypair, invite: &Invite) -> Result<WriteId> {
        let grant = invite.grant().filter(|_| invite.definition() == self.definition());
        let (ticket, grant) = grant.ok_or(CollectionError::NoGrant)?;
        invite.check()?;
        let (author, member, id) = (ticket.public(), key.public(), grant.id());
        if self.admit(now, grant, None).map_err(|_| CollectionError::NoGrant)? {
            self.propagate(now, id, None, MIN_INTERVAL);
        }
        let terms = self.set.invite_for(author, member).ok_or(CollectionError::NoGrant)?.terms();
        self.adopt(now, key);
        let mut write = WriteId { author, sequence: 0, len: 1 };
        if self.set.entry(&Slot::new("", Place::Grant(member), author)).is_none() {
            // With a wrap of its own, the member needs the invite no more, on any of its devices.
            let slice = self.slice();
            let own = |terms: Terms| terms.wrap?.open(slice, &ticket)?.wrap(slice, member);
            let terms = terms.map(|terms| Terms { wrap: own(terms), ..terms });
            let checked = vec![CheckedWrite::grant(member, Body::Writer, terms)];
            let batch = Draft::new(&mut self.set, self.run, author, checked)?.sign(&ticket);
            write = self.apply(now, &ticket, batch, false);
            self.release(author);
        }
        self.set.member(member).map(|_| write).ok_or(CollectionError::NotAWriter(member))
    }

    /// As the owner of a private collection, lets `reader` read and not write. If it was a writer,
    /// the entries of it that this replica holds stay.
    pub fn grant_read_only(
        &mut self,
        now: Instant,
        owner: &Keypair,
        reader: PublicKey,
    ) -> Result<WriteId> {
        let batch = self.sign(now, owner, |it| it.grant(reader, Body::Writer, Permission::Read))?;
        Ok(self.apply(now, owner, batch, false))
    }

    /// As the owner, revokes `key` but keeps the entries of it that this replica holds. No other
    /// is taken, whatever its sequence.
    ///
    /// In a collection that is not private, those that readers see become the owner's.
    pub fn revoke_keeping_entries(
        &mut self,
        now: Instant,
        owner: &Keypair,
        key: PublicKey,
    ) -> Result<WriteId> {
        let batch = self.sign(now, owner, |checker| checker.revoke(key, true))?;
        Ok(self.apply_and_rekey(now, owner, batch, false))
    }

    fn sign(
        &mut self,
        now: Instant,
        key: &Keypair,
        check: impl FnOnce(&mut Checker<'_>) -> Result<()>,
    ) -> Result<Batch> {
        self.prepare(now, key);
        let mut checker = Checker::new(&self.set, key.public());
        check(&mut checker)?;
        let checked = checker.checked;
        Ok(Draft::new(&mut self.set, self.run, key.public(), checked)?.sign(key))
    }
}
