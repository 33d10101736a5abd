//! Who is in a collection: the words for permissions, and whom a revocation names.

use namecast::{Definition, Invite, Permission, PublicKey};

use crate::convert::parse;
use crate::error::{Failure, Result};

const PERMISSIONS: [(&str, Permission); 3] =
    [("write", Permission::Write), ("read", Permission::Read), ("blind", Permission::Blind)];

pub(crate) fn parse_permission(word: &str) -> Result<Permission> {
    let unknown = || format!("a permission is write, read or blind, not {word:?}");
    let known = PERMISSIONS.iter().find(|(name, _)| *name == word);
    known.map(|&(_, permission)| permission).ok_or_else(|| Failure::invalid(unknown()))
}

pub(crate) fn permission_word(permission: Permission) -> Option<&'static str> {
    PERMISSIONS.iter().find(|(_, it)| *it == permission).map(|&(name, _)| name)
}

pub(crate) fn key_or_ticket(text: &str, collection: &Definition) -> Result<PublicKey> {
    if !text.trim_start().starts_with(Invite::PREFIX) {
        return parse(text);
    }
    let invite = Invite::parse(text)?;
    let ticket = invite.ticket().filter(|_| invite.definition() == collection);
    ticket.ok_or_else(|| Failure::invalid("the invite holds no grant for this collection"))
}
