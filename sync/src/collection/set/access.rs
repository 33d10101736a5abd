//! Who may do what. The answer depends only on the entries in the set, so replicas agree on it.

use std::collections::BTreeSet;

use namecast_names::PublicKey;

use super::{Held, Set};
use crate::collection::action::Cause;
use crate::collection::entry::{Body, Entry, EntryKind, Place, Slot};
use crate::collection::member::{Member, Permission};
use crate::collection::private::{Control, Item};
use crate::collection::row::{Form, Row};
use crate::trie::Hash;

impl Set {
    /// Whether this version can hold `entry`. The first release cannot read any extension, and
    /// may be a member of any collection whose definition has none.
    pub(in crate::collection) fn understands(&self, entry: &Entry) -> bool {
        let (extensions, known) = (entry.header().extensions(), self.definition.entry_extensions());
        extensions.is_empty()
            || (!self.definition.extensions().is_empty() && extensions.check(known).is_ok())
    }

    /// Whether the grants that `entry` needs are current, and no trim has removed it.
    pub(in crate::collection) fn authorises(&self, entry: &Entry) -> bool {
        let author = entry.author();
        match entry.header().kind {
            EntryKind::Grant(_) if self.is_owner(author) => {
                let list = entry.terms().and_then(|terms| terms.list);
                list.is_none_or(|list| self.privacy.lists.is_whole(&list))
            }
            EntryKind::Grant(key) => self.invite_for(author, key).is_some(),
            _ if self.trims.covers(&entry.header().path, author, entry.header().place()) => false,
            _ => {
                (self.may_write(author) && entry.witness().is_none_or(|key| self.may_write(key)))
                    || self.is_kept(author, &entry.id())
            }
        }
    }

    /// The same for a value, a line or a removal.
    pub(in crate::collection) fn authorises_row(&self, row: &Row) -> bool {
        (self.may_write(row.author()) || self.is_kept(row.author(), &row.id()))
            && !self.trims.covers(row.path(), row.author(), row.place())
    }

    /// The owner's grant or revocation of a key overrides any invite that the key has accepted.
    pub(in crate::collection) fn member(&self, key: PublicKey) -> Option<Member> {
        let member = |permission, invite| Member { key, permission, invite };
        if self.definition.owner().is_none_or(|owner| owner == key) {
            return Some(member(Permission::Write, None));
        }
        match self.owners_grant(key) {
            Some(grant) => {
                (*grant.body() == Body::Writer).then(|| member(grant.permission(), None))
            }
            None => self.accepted(key).max().map(|(it, ticket)| member(it, Some(ticket))),
        }
    }

    pub(in crate::collection) fn may_write(&self, key: PublicKey) -> bool {
        self.member(key).is_some_and(|member| member.permission >= Permission::Write)
    }

    /// Whether `key` has a grant to read, which matters only in a private collection.
    pub(in crate::collection) fn may_read(&self, key: PublicKey) -> bool {
        self.member(key).is_some_and(|member| member.permission >= Permission::Read)
    }

    /// The keys that hold a current grant, in order.
    pub(in crate::collection) fn members(&self) -> impl Iterator<Item = Member> {
        let named: BTreeSet<_> = self.grants().map(|(key, _)| key).collect();
        named.into_iter().filter_map(|key| self.member(key))
    }

    /// The ticket of each invite that can still be accepted, with the owner's grant to it.
    pub(in crate::collection) fn open_invites(&self) -> impl Iterator<Item = (PublicKey, &Entry)> {
        let invites = self.grants().filter(|(_, grant)| *grant.body() == Body::Ticket);
        invites.filter(|(ticket, _)| !self.privacy.lists.is_retired(*ticket))
    }

    /// The owner's grant to `ticket`, if that is an invite's and can admit `key`.
    pub(in crate::collection) fn invite_for(
        &self,
        ticket: PublicKey,
        key: PublicKey,
    ) -> Option<&Entry> {
        let grant = self.owners_grant(ticket).filter(|grant| *grant.body() == Body::Ticket);
        grant.filter(|_| self.privacy.lists.admits(ticket, key))
    }

    /// What a list says in order to close each invite that holds a key, to all but its members.
    pub(in crate::collection) fn retirements(&self) -> Vec<Item> {
        // One of an epoch that is not known here is newer than whatever calls for this.
        let known = |grant: &Entry| self.privacy.epochs.get(&grant.terms()?.wrap?.epoch);
        let invites = self.open_invites().filter(|(_, grant)| known(grant).is_some());
        let tickets: BTreeSet<_> = invites.map(|(ticket, _)| ticket).collect();
        let accepted = self.grants().filter(|(_, grant)| tickets.contains(&grant.author()));
        let admitted =
            accepted.map(|(member, grant)| Item::Admit { ticket: grant.author(), member });
        tickets.iter().copied().map(Item::Retire).chain(admitted).collect()
    }

    /// The values, lines and tombstones that a revocation of `key` would remove.
    pub(in crate::collection) fn relying_on(&self, key: PublicKey) -> impl Iterator<Item = &Row> {
        let relies = move |row: &&Row| {
            let author = row.author();
            let by_invite = || {
                let others = |(it, ticket)| it >= Permission::Write && ticket != key;
                self.owners_grant(author).is_none()
                    && !self.accepted(author).any(others)
                    && (self.may_write(author) || self.privacy.lists.keeps(key, &row.id()))
            };
            row.form() != Form::Governing
                && !self.is_owner(author)
                && (author == key || by_invite())
        };
        self.rows().take_while(|_| self.definition.owner().is_some()).filter(relies)
    }

    /// The generation of the owner's next grant or revocation of `key`.
    pub(in crate::collection) fn next_generation(&self, key: PublicKey) -> u64 {
        let (generation, revoked) =
            self.owners_grant(key).and_then(Entry::standing).unwrap_or_default();
        generation.saturating_add(revoked.into())
    }

    /// Whether `entry` has to give way to one that beats it, and never be signed again above that.
    /// A private collection's grants are not ranked by sequence, and its keys are issued as needed.
    pub(in crate::collection) fn yields(&self, entry: &Entry) -> bool {
        self.definition.is_private() && entry.header().governs()
    }

    pub(super) fn is_owner(&self, key: PublicKey) -> bool {
        self.definition.owner() == Some(key)
    }

    /// Acts on a new grant, revocation or control entry.
    pub(super) fn govern(&mut self, entry: &Entry) {
        if let EntryKind::Grant(key) = entry.header().kind {
            self.on_grant(key, entry);
        }
        match entry.control() {
            Some(Control::Epoch(epoch)) => self.privacy.epochs.on_epoch(epoch),
            Some(Control::List(part)) => {
                let list = part.list;
                let retires = self.privacy.lists.on_part(part);
                self.access_version += u64::from(retires.is_some());
                if retires == Some(true) {
                    self.privacy.epochs.on_retirement(list);
                    self.evict_unauthorised("invites are retired");
                }
            }
            Some(Control::Key(..)) | None => {}
        }
        self.unlock();
    }

    fn on_grant(&mut self, key: PublicKey, grant: &Entry) {
        self.access_version += 1;
        // Only the owner can take anything away, and its usual grant, to a new key, does not.
        if !self.is_owner(grant.author()) {
            return;
        }
        if let Some(terms) = grant.terms() {
            self.privacy.lists.on_grant(key, terms.list);
            self.privacy.epochs.on_grant(key, terms.generation, grant.is_tombstone());
        }
        if *grant.body() != Body::Writer || self.usage.has_author(key) {
            self.evict_unauthorised(format_args!("a grant to {key} has changed"));
        }
    }

    fn evict_unauthorised(&mut self, cause: impl std::fmt::Display) {
        let is_void = |held: &Held<'_>| match held.resident() {
            Some(entry) => !self.authorises(entry),
            None => !self.authorises_row(held.row),
        };
        let void: Vec<Slot> = self.slots.iter().filter(is_void).map(|it| it.row.slot()).collect();
        if !void.is_empty() {
            tracing::debug!("{cause}, which removes {} entries", void.len());
        }
        for slot in void {
            self.evict(&slot, Cause::Revoked);
        }
    }

    /// Whether the owner listed the entry `id` when its author, or that one's invite, lost its grant.
    fn is_kept(&self, author: PublicKey, id: &Hash) -> bool {
        match self.owners_grant(author) {
            Some(_) => self.privacy.lists.keeps(author, id),
            None => self.privacy.lists.any_keeps(id),
        }
    }

    /// What each invite that `key` has accepted allows, and its ticket.
    fn accepted(&self, key: PublicKey) -> impl Iterator<Item = (Permission, PublicKey)> {
        let tickets = self.at("", Place::Grant(key)).map(|held| held.row.author());
        tickets.filter_map(move |ticket| Some((self.invite_for(ticket, key)?.permission(), ticket)))
    }

    /// Every grant and revocation, with the key that it concerns.
    fn grants(&self) -> impl Iterator<Item = (PublicKey, &Entry)> {
        self.slots.iter().map_while(|held| match held.row.place() {
            Place::Grant(key) => Some((key, held.resident()?)),
            _ => None,
        })
    }

    fn owners_grant(&self, key: PublicKey) -> Option<&Entry> {
        self.entry(&Slot::new("", Place::Grant(key), self.definition.owner()?))
    }
}
