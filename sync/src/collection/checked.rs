//! Turning an author's writes into the entries that it may make.

use std::collections::BTreeMap;

use fastrand::Rng;
use namecast_names::PublicKey;

use super::draft::{Value, Write};
use super::entry::{Body, EntryKind, Place, Stamp};
use super::error::{CollectionError, check_lengths};
use super::member::Permission;
use super::private::{CONTROL, Content, Control, Item, ListId, Opened, Part, TERMS, Terms};
use super::row::Row;
use super::set::Set;
use crate::cipher::ObjectKey;
use crate::object::ObjectId;
use crate::payload::{self, Extensions};

type Result<T> = std::result::Result<T, CollectionError>;

/// The keys of the sealed objects that some writes refer to.
pub(crate) type ObjectKeys = BTreeMap<ObjectId, ObjectKey>;

/// A write that has been checked but not numbered. A line does not yet name the line before it.
pub(super) struct CheckedWrite {
    pub(super) path: String,
    pub(super) kind: EntryKind,
    pub(super) body: Body,
    pub(super) extensions: Extensions,
    /// The copy of a line takes its original's stamp, and with that its place in the log.
    pub(super) stamp: Option<Stamp>,
}

/// Gathers one author's checked writes.
pub(super) struct Checker<'a> {
    set: &'a Set,
    author: PublicKey,
    pub(super) checked: Vec<CheckedWrite>,
}

impl CheckedWrite {
    pub(super) fn new(path: String, kind: EntryKind, body: Body) -> Self {
        Self { path, kind, body, extensions: Extensions::default(), stamp: None }
    }

    /// Only a grant in a private collection has `terms`.
    pub(super) fn grant(key: PublicKey, body: Body, terms: Option<Terms>) -> Self {
        let extensions = terms.map(|it| Extensions::default().with(TERMS, &payload::encode(&it)));
        let grant = Self::new(String::new(), EntryKind::Grant(key), body);
        Self { extensions: extensions.unwrap_or_default(), ..grant }
    }

    pub(super) fn control(control: &Control) -> Self {
        let body = Body::Inline(payload::encode(control));
        let write = Self::new(control.path(), EntryKind::Value, body);
        Self { extensions: Extensions::default().with(CONTROL, &[]), ..write }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn new(set: &'a Set, author: PublicKey) -> Self {
        Self { set, author, checked: Vec::new() }
    }

    pub(super) fn write_all(
        &mut self,
        writes: Vec<Write>,
        keys: &ObjectKeys,
        rng: &mut Rng,
    ) -> Result<()> {
        let revokes = |write: &Write| matches!(write, Write::Revoke(_));
        let is_data = |write: &Write| !matches!(write, Write::Grant(_) | Write::Revoke(_));
        if self.is_private() && writes.iter().any(revokes) && writes.iter().any(is_data) {
            return Err(CollectionError::MixedRevocation);
        }
        writes.into_iter().try_for_each(|write| {
            let (path, kind, value) = match write {
                Write::Put { path, value } => (path, EntryKind::Value, Some(value)),
                Write::Append { path, value } => (path, EntryKind::Line(None), Some(value)),
                Write::Remove { path } => (path, EntryKind::Value, None),
                Write::Grant(key) => return self.grant(key, Body::Writer, Permission::Write),
                Write::Revoke(key) => return self.revoke(key, false),
            };
            self.data(path, kind, value, keys, rng)
        })
    }

    /// `body` says whether `key` is a member's or an invite's.
    pub(super) fn grant(
        &mut self,
        key: PublicKey,
        body: Body,
        permission: Permission,
    ) -> Result<()> {
        self.check_owner()?;
        let generation = self.set.next_generation(key);
        let mut terms = Terms { generation, permission, wrap: None, list: None };
        if !self.is_private() && permission < Permission::Write {
            return Err(CollectionError::NotPrivate);
        }
        if self.is_private() && permission >= Permission::Read {
            let wrap = self.set.current_key()?.wrap(self.set.slice, key);
            terms.wrap = Some(wrap.ok_or(CollectionError::BadKey(key))?);
        }
        if permission < Permission::Write {
            // A writer that becomes a reader loses nothing that it wrote.
            terms.list = self.list(&self.kept(key));
        }
        self.checked.push(CheckedWrite::grant(key, body, self.is_private().then_some(terms)));
        Ok(())
    }

    pub(super) fn revoke(&mut self, key: PublicKey, keeps_entries: bool) -> Result<()> {
        self.check_owner()?;
        let terms = self.is_private().then(|| {
            // Nobody knows who holds an invite, so the key may have had any of them.
            let mut items = self.set.retirements();
            items.extend(if keeps_entries { self.kept(key) } else { Vec::new() });
            let generation = self.set.next_generation(key);
            Terms { generation, permission: Permission::Blind, wrap: None, list: self.list(&items) }
        });
        if keeps_entries && !self.is_private() {
            self.copy_entries(key)?;
        }
        self.checked.push(CheckedWrite::grant(key, Body::Removed, terms));
        Ok(())
    }

    /// Writes a list, unless it would be empty.
    pub(super) fn list(&mut self, items: &[Item]) -> Option<ListId> {
        let parts = Part::split(items);
        let list = parts.first()?.list;
        self.checked.extend(parts.into_iter().map(|it| CheckedWrite::control(&Control::List(it))));
        Some(list)
    }

    fn data(
        &mut self,
        path: String,
        kind: EntryKind,
        value: Option<Value>,
        keys: &ObjectKeys,
        rng: &mut Rng,
    ) -> Result<()> {
        let len = if let Some(Value::Inline(bytes)) = &value { bytes.len() } else { 0 };
        check_lengths(path.len(), len)?;
        if !self.set.may_write(self.author) {
            let is_outsider = self.is_private() && !self.set.may_read(self.author);
            let error =
                if is_outsider { CollectionError::Private } else { CollectionError::NotAWriter };
            return Err(error(self.author));
        }
        if !self.is_private() {
            let body = value.map_or(Body::Removed, Body::from);
            self.checked.push(CheckedWrite::new(path, kind, body));
            return Ok(());
        }
        if len > self.set.definition.max_inline(&path) {
            return Err(CollectionError::SealedTooLarge(path.len() + len));
        }
        let content = match value {
            Some(Value::Inline(bytes)) => Content::Inline(bytes),
            Some(Value::Object(object)) => {
                let key = keys.get(&object.id()).ok_or(CollectionError::UnsealedObject)?;
                Content::Object(object, *key)
            }
            None => Content::Removed,
        };
        let key = self.set.current_key()?;
        let hidden = self.set.privacy.keyring.hide_path(&path).ok_or(CollectionError::NoKey)?;
        let place = (self.set.slice, self.author, hidden);
        self.checked.push(Opened { path, content }.seal(key, place, kind, rng.u64(..)));
        Ok(())
    }

    fn kept(&self, key: PublicKey) -> Vec<Item> {
        self.set.relying_on(key).map(|row| Item::Keep(row.id())).collect()
    }

    /// The first release may be a member of a collection that is not private, and drops all that
    /// a revoked key wrote. So the owner signs, as its own, those entries that readers see.
    fn copy_entries(&mut self, key: PublicKey) -> Result<()> {
        let set = self.set;
        let is_seen = |row: &&Row| match row.place() {
            Place::Value => set.winner(row.path()).is_some_and(|held| held.row.id() == row.id()),
            _ => set.is_visible(&row.slot()),
        };
        for row in set.relying_on(key).filter(is_seen) {
            let entry = set.peek(row)?;
            let (path, kind) = (entry.path().to_owned(), entry.header().kind);
            let copy = CheckedWrite::new(path, kind, entry.body().clone());
            self.checked.push(CheckedWrite { stamp: entry.is_line().then(|| row.stamp()), ..copy });
        }
        Ok(())
    }

    fn check_owner(&self) -> Result<()> {
        let is_owner = self.set.definition.owner() == Some(self.author);
        is_owner.then_some(()).ok_or(CollectionError::NotTheOwner(self.author))
    }

    fn is_private(&self) -> bool {
        self.set.definition.is_private()
    }
}
