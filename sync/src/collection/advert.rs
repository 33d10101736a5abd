//! Root Advise: the Interest by which a replica says what it holds.

use namecast_names::tlv::Reader;
use namecast_names::{Component, Interest, Name, PublicKey};
use serde::{Deserialize, Serialize};

use super::hash::{RootHash, SliceHash};
use super::prefix::{advert_prefix, slice_of};
use super::record::WireEntry;
use crate::payload::{self, NeedsNewer};
use crate::trie::Hash;

const HELLO: Component = Component::keyword("hi");
const SYMBOLS: Component = Component::keyword("symbols");

/// The components that every advert has after its base.
const FIXED: usize = 4;

/// What an advert's name says: `<base>/32=sync/<slice>/<root>/<holder>`. Nobody signs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Advert {
    /// The collection.
    pub slice: SliceHash,
    /// The state of the sender's replica.
    pub root: RootHash,
    /// The sender's node key.
    pub holder: PublicKey,
    /// The sender has had no answer yet, and wants an answer even from an equal replica.
    pub(super) hello: bool,
    /// The sender has coded symbols for this root.
    pub(super) symbols: bool,
}

/// What an advert carries in its parameters. Most carry nothing.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct AdvertParameters {
    /// New entries, piggybacked so that receivers need not fetch them.
    pub(super) entries: Vec<WireEntry>,
    /// Entries for which the sender wants a receipt.
    pub(super) asks: Vec<Hash>,
    /// Entries that the sender was asked about, and has stored.
    pub(super) receipts: Vec<Hash>,
}

impl Advert {
    /// Reads the name of an advert under `base`.
    pub fn parse(base: &Name, interest: &Interest) -> Option<Self> {
        let slice = slice_of(base, interest.name())?;
        let rest = interest.name().strip_prefix(&advert_prefix(base, slice))?;
        let mut components = rest.components();
        let root = RootHash::from_bytes(components.next()?.value().try_into().ok()?);
        let holder = components.next()?.as_key()?;
        let mut marks = components.peekable();
        let hello = marks.next_if_eq(&HELLO).is_some();
        Some(Self { slice, root, holder, hello, symbols: marks.any(|mark| mark == SYMBOLS) })
    }

    pub(crate) fn is_hello(&self) -> bool {
        self.hello
    }

    /// This fails only if `base` leaves no room for the rest.
    pub(super) fn interest(
        &self,
        base: &Name,
        parameters: &AdvertParameters,
        nonce: u32,
    ) -> Option<Interest> {
        let root = Component::generic(self.root.as_bytes());
        let name = advert_prefix(base, self.slice).child(root).child(&self.holder);
        let name = if self.hello { name.child(HELLO) } else { name };
        let name = if self.symbols { name.child(SYMBOLS) } else { name };
        let builder = Interest::builder(&name);
        if parameters.entries.is_empty()
            && parameters.asks.is_empty()
            && parameters.receipts.is_empty()
        {
            return builder.build(nonce).ok();
        }
        builder.parameters(&payload::encode(parameters)).build(nonce).ok()
    }
}

impl AdvertParameters {
    /// The parameters of `interest`, and whether this version knows all its critical parts. The
    /// root hash in the name is still usable if the parameters cannot be read.
    pub(super) fn of(base: &Name, interest: &Interest) -> (Self, Result<(), NeedsNewer>) {
        let added = Reader::new(interest.name().as_bytes()).flatten().skip(base.len() + FIXED);
        let mut added = added.filter(|part| part.kind != u64::from(Component::PARAMETERS_DIGEST));
        let name = if added.any(|part| part.is_critical()) { Err(NeedsNewer) } else { Ok(()) };
        match interest.parameters().map(|bytes| payload::decode_extended(&bytes)) {
            Some(Ok((parameters, extensions))) => (parameters, name.and(extensions.check(&[]))),
            Some(Err(_)) => (Self::default(), Err(NeedsNewer)),
            None => (Self::default(), name),
        }
    }
}
