//! Invites: all that someone needs to join a collection, in one string.

use std::fmt::{self, Debug, Display, Formatter};
use std::str::FromStr;

use bytes::Bytes;
use data_encoding::BASE32_DNSSEC;
use namecast_names::{Keypair, PublicKey, Signature, Verifier};
use serde::{Deserialize, Serialize};

use super::definition::Definition;
use super::entry::{Body, Entry, Role, Signed};
use crate::payload;

const PASS_ROLE: &str = "namecast pass";

/// The bytes of hash that end an invite, to catch a bad paste.
const CHECKSUM: usize = 4;

/// A collection's definition, addresses at which to find it and, if it has an owner, perhaps a
/// grant. Whoever reads an invite with a grant can write, so treat it as a secret.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invite {
    definition: Definition,
    addresses: Vec<String>,
    ticket: Option<Ticket>,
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

impl Invite {
    /// What every invite starts with.
    pub const PREFIX: &str = "namecast:";

    /// An invite without a grant: enough to read any collection, and to write to an open one.
    pub fn new(definition: Definition, addresses: Vec<String>) -> Self {
        Self { definition, addresses, ticket: None }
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

    pub(super) fn with_grant(self, key: &Keypair, grant: &Entry) -> Self {
        let ticket = Ticket { secret: key.secret(), grant: grant.signed().clone() };
        Self { ticket: Some(ticket), ..self }
    }

    pub(super) fn grant(&self) -> Option<(Keypair, Entry)> {
        let Ticket { secret, grant } = self.ticket.clone()?;
        Some((Keypair::from_secret(secret), Entry::new(self.definition.slice(), grant)))
    }
}

impl Display for Invite {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let body = payload::encode(self);
        let bytes = [&body[..], &blake3::hash(&body).as_bytes()[..CHECKSUM]].concat();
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

/// White space is ignored, since mail and chat break long lines.
impl FromStr for Invite {
    type Err = InviteError;

    fn from_str(text: &str) -> Result<Self, InviteError> {
        let text: String = text.split_whitespace().collect();
        let digits = text.strip_prefix(Self::PREFIX).ok_or(InviteError::NotAnInvite)?;
        let read = || {
            let bytes = BASE32_DNSSEC.decode(digits.as_bytes()).ok()?;
            let (body, checksum) = bytes.split_last_chunk::<CHECKSUM>()?;
            let invite: Self = payload::decode(body).ok()?;
            let whole = blake3::hash(body).as_bytes().starts_with(checksum);
            (whole && invite.definition.check().is_ok()).then_some(invite)
        };
        read().ok_or(InviteError::Damaged)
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
        match (self.grant.header.role, &self.grant.body) {
            (Role::Grant(key), Body::Ticket) => Some(key),
            _ => None,
        }
    }

    /// The collection whose owner invited `node`, if the pass is genuine and is that node's.
    pub fn check(&self, verifier: &Verifier, node: PublicKey) -> Option<&Definition> {
        verifier.check(&self.ticket()?, PASS_ROLE, node.as_bytes(), &self.signature).ok()?;
        let slice = self.definition.slice();
        let grant = Entry::new(slice, self.grant.clone());
        let by_owner = self.definition.owner() == Some(grant.author());
        (by_owner && grant.verify(slice, verifier)).then_some(&self.definition)
    }
}
