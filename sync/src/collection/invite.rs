//! Invites: all that someone needs to join a collection, in one string.

use std::fmt::{self, Debug, Display, Formatter};
use std::str::FromStr;

use bytes::Bytes;
use data_encoding::BASE32_DNSSEC;
use namecast_names::{Keypair, PublicKey, Signature, Verifier};
use serde::{Deserialize, Serialize};

use super::definition::Definition;
use super::entry::{Body, Entry, EntryKind, Signed};
use super::error::CollectionError;
use crate::payload::{self, Extensible, NeedsNewer};

const PASS_ROLE: &str = "namecast pass";

/// The bytes of hash that end an invite, to catch a bad paste.
const CHECKSUM: usize = 4;

/// The addresses of earlier invites to a collection are remembered until there are this many.
const MAX_REMEMBERED: usize = 16;

/// From version 2 on, an invite starts with this and its version. Version 1 starts with the
/// length of the collection's name, which is never 0.
const VERSIONED: u8 = 0;

/// The version that may have extensions, and the highest that is known.
const EXTENDED: u8 = 2;

/// A collection's definition, addresses at which to find it and, if it has an owner, perhaps a
/// grant. Whoever reads an invite with a grant can use it, so treat it as a secret.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invite {
    definition: Definition,
    addresses: Vec<String>,
    ticket: Extensible<Ticket>,
}

/// A key made for one invite, and the owner's grant to it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Ticket {
    secret: [u8; 32],
    grant: Signed,
}

/// Shows a closed relay that one node holds an invite, without giving the invite away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pass {
    definition: Definition,
    grant: Signed,
    signature: Signature,
}

/// Text is not an invite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InviteError {
    /// It does not start with [`Invite::PREFIX`].
    #[error("an invite starts with `{}`", Invite::PREFIX)]
    NotAnInvite,
    /// Part of it is missing or changed.
    #[error("the invite is cut short or mistyped; copy all of it again")]
    Damaged,
}

/// Why [`Invite::parse`] refuses a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseInviteError {
    /// It is not a whole invite.
    #[error(transparent)]
    Invalid(#[from] InviteError),
    /// It is whole, but a later version made it and this one cannot use it.
    #[error(transparent)]
    NeedsNewer(#[from] NeedsNewer),
}

impl Invite {
    /// What every invite starts with.
    pub const PREFIX: &str = "namecast:";

    /// Reads an invite. White space is ignored, since mail and chat break long lines.
    ///
    /// Unlike [`FromStr`], this tells an invite that is too new from a damaged one.
    pub fn parse(text: &str) -> Result<Self, ParseInviteError> {
        let text: String = text.trim_start_matches('\u{feff}').split_whitespace().collect();
        let digits = text.strip_prefix(Self::PREFIX).ok_or(InviteError::NotAnInvite)?;
        let bytes = BASE32_DNSSEC.decode(digits.as_bytes()).map_err(|_| InviteError::Damaged)?;
        let whole = |(body, sum): &(&[u8], &[u8; CHECKSUM])| checksum(body) == **sum;
        let fields = match bytes.split_last_chunk().filter(whole).ok_or(InviteError::Damaged)?.0 {
            [VERSIONED, EXTENDED, fields @ ..] => fields,
            [VERSIONED, version, ..] if *version > EXTENDED => return Err(NeedsNewer.into()),
            fields => fields,
        };
        let invite: Self = payload::decode(fields).map_err(|_| InviteError::Damaged)?;
        match invite.check() {
            Ok(()) => Ok(invite),
            Err(CollectionError::NeedsNewer(error)) => Err(error.into()),
            Err(_) => Err(InviteError::Damaged.into()),
        }
    }

    /// An invite without a grant: enough to read any collection that is not private, and to
    /// write to an open one.
    pub fn new(definition: Definition, addresses: Vec<String>) -> Self {
        Self { definition, addresses, ticket: None.into() }
    }

    /// The collection.
    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    /// Nodes to dial.
    pub fn addresses(&self) -> &[String] {
        &self.addresses
    }

    /// If it holds a grant, the key that the owner revokes to withdraw it.
    pub fn ticket(&self) -> Option<PublicKey> {
        self.grant().map(|(key, _)| key.public())
    }

    /// If it holds a grant, a pass for the node with this key.
    pub fn pass(&self, node: PublicKey) -> Option<Pass> {
        let (key, grant) = self.grant()?;
        let signature = key.sign(PASS_ROLE, node.as_bytes());
        Some(Pass { definition: self.definition.clone(), grant: grant.signed().clone(), signature })
    }

    /// Checks that this version can use it.
    pub(crate) fn check(&self) -> Result<(), CollectionError> {
        self.ticket.extensions.check(&[])?;
        let known = self.definition.entry_extensions();
        self.grant().map_or(Ok(()), |(_, grant)| grant.header().extensions().check(known))?;
        self.definition.check()
    }

    /// What to remember when this invite follows `earlier`: the grant and addresses of either.
    pub(crate) fn following(mut self, earlier: Self) -> Self {
        if self.ticket.value.is_none() {
            self.ticket = earlier.ticket;
        }
        for address in earlier.addresses {
            if self.addresses.len() < MAX_REMEMBERED && !self.addresses.contains(&address) {
                self.addresses.push(address);
            }
        }
        self
    }

    pub(super) fn with_grant(self, key: &Keypair, grant: &Entry) -> Self {
        let ticket = Ticket { secret: key.secret(), grant: grant.signed().clone() };
        Self { ticket: Some(ticket).into(), ..self }
    }

    pub(super) fn grant(&self) -> Option<(Keypair, Entry)> {
        let Ticket { secret, grant } = self.ticket.value.clone()?;
        Some((Keypair::from_secret(secret), Entry::new(self.definition.slice(), grant)))
    }
}

impl Display for Invite {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // The lowest version that can say it, so that as many as possible can read it.
        let plain = self.definition.extensions().is_empty() && self.ticket.extensions.is_empty();
        let version: &[u8] = if plain { &[] } else { &[VERSIONED, EXTENDED] };
        let mut bytes = [version, &payload::encode(self)].concat();
        bytes.extend(checksum(&bytes));
        write!(f, "{}{}", Self::PREFIX, BASE32_DNSSEC.encode(&bytes))
    }
}

/// Leaves out the secret.
impl Debug for Invite {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { definition, addresses, .. } = self;
        f.debug_tuple("Invite").field(definition).field(addresses).field(&self.ticket()).finish()
    }
}

/// As [`Invite::parse`], but an invite that is too new counts as damaged.
impl FromStr for Invite {
    type Err = InviteError;

    fn from_str(text: &str) -> Result<Self, InviteError> {
        Self::parse(text).map_err(|error| match error {
            ParseInviteError::Invalid(error) => error,
            ParseInviteError::NeedsNewer(_) => InviteError::Damaged,
        })
    }
}

impl Pass {
    /// Its encoding.
    pub fn to_bytes(&self) -> Bytes {
        payload::encode(self)
    }

    /// Reads a pass, which is not yet checked.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        payload::decode(bytes).ok()
    }

    /// The key of the invite that it was made from.
    pub fn ticket(&self) -> Option<PublicKey> {
        match (self.grant.header.kind, &self.grant.body) {
            (EntryKind::Grant(key), Body::Ticket) => Some(key),
            _ => None,
        }
    }

    /// The collection whose owner invited `node`, if the pass is genuine and is that node's.
    pub fn check(&self, verifier: &Verifier, node: PublicKey) -> Option<&Definition> {
        verifier.check(&self.ticket()?, PASS_ROLE, node.as_bytes(), &self.signature).ok()?;
        self.grant.header.extensions().check(self.definition.entry_extensions()).ok()?;
        let slice = self.definition.slice();
        let grant = Entry::new(slice, self.grant.clone());
        let by_owner = self.definition.owner() == Some(grant.author());
        (by_owner && grant.verify(slice, verifier)).then_some(&self.definition)
    }
}

fn checksum(body: &[u8]) -> [u8; CHECKSUM] {
    blake3::hash(body).as_bytes().as_chunks().0[0]
}
