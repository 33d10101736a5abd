//! What two nodes say through the network to arrange a direct link. Any relay carries it.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use namecast_names::{Component, Data, Interest, Name, PublicKey, Signature};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::payload;
use crate::routing::{Announcement, NodeIdentity};

const LOOKUP: Component = Component::keyword("node");
const OFFER: Component = Component::keyword("offer");
const OFFER_ROLE: &str = "namecast offer";
const ANSWER_ROLE: &str = "namecast answer";

/// How long an answer is awaited.
pub(super) const LIFETIME: Duration = Duration::from_millis(1500);

/// What an Interest asks of the node that holds the key in its name.
#[derive(Clone, Copy, Debug)]
pub(super) enum Request {
    /// Which node that is. It has no address in it, so it may go to anyone.
    Lookup(PublicKey),
    Offer(PublicKey),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Offer {
    pub(super) from: PublicKey,
    /// Makes each offer's name new, so that no old answer fits it.
    pub(super) nonce: u32,
    /// The bytes a second that the sender gets from the receiver.
    pub(super) rate: u64,
    pub(super) candidates: Vec<SocketAddr>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Answer {
    Accepted(Vec<SocketAddr>),
    /// It has all the links that it keeps.
    Full,
    /// It does not admit the sender, has a link to it, or will not try its addresses.
    Declined,
}

impl Request {
    pub(super) fn parse(me: &NodeIdentity, name: &Name) -> Option<Self> {
        let key = name.author()?;
        match name.strip_prefix(&me.signalling(&key))?.get(0)? {
            word if word == LOOKUP => Some(Self::Lookup(key)),
            word if word == OFFER => Some(Self::Offer(key)),
            _ => None,
        }
    }
}

pub(super) fn lookup(me: &NodeIdentity, key: PublicKey, nonce: u32) -> Option<Interest> {
    let name = me.signalling(&key).child(LOOKUP);
    Interest::builder(&name).must_be_fresh(true).lifetime(LIFETIME).build(nonce).ok()
}

/// It is never fresh, since a key may move to another node.
pub(super) fn lookup_answer(name: &Name, proof: &Announcement) -> Option<Data> {
    Data::builder(name).content(&payload::encode(proof)).seal().ok()
}

/// The node that the answer to a lookup proves to hold `key`.
pub(super) fn holder(me: &NodeIdentity, key: PublicKey, answer: &Data) -> Option<PublicKey> {
    let proof =
        read::<Announcement>(&answer.content()).filter(|it| it.prefix().author() == Some(key))?;
    proof.proved_holder(&me.root, &me.verifier)
}

impl Offer {
    pub(super) fn sign(&self, me: &NodeIdentity, to: PublicKey) -> Option<Interest> {
        let name = me.signalling(&to).child(OFFER);
        let signed = sign(me, OFFER_ROLE, to.as_bytes(), self);
        Interest::builder(&name).parameters(&signed).lifetime(LIFETIME).build(self.nonce).ok()
    }

    /// The offer in `interest`, if its sender signed it for this node.
    pub(super) fn verify(me: &NodeIdentity, interest: &Interest) -> Option<Self> {
        let (signed, to) = (interest.parameters()?, me.node.public());
        verify(me, OFFER_ROLE, to.as_bytes(), &signed, |offer: &Self| offer.from)
    }
}

impl Answer {
    pub(super) fn sign(&self, me: &NodeIdentity, offer: &Name) -> Option<Data> {
        Data::builder(offer).content(&sign(me, ANSWER_ROLE, offer.as_bytes(), self)).seal().ok()
    }

    pub(super) fn verify(me: &NodeIdentity, from: PublicKey, data: &Data) -> Option<Self> {
        verify(me, ANSWER_ROLE, data.name().as_bytes(), &data.content(), |_| from)
    }
}

/// The body follows its signature, which also covers the `context` that it is meant for.
fn sign(me: &NodeIdentity, role: &str, context: &[u8], body: &impl Serialize) -> Bytes {
    let body = payload::encode(body);
    [me.node.sign(role, &[context, &body].concat()).as_bytes(), &body].concat().into()
}

fn verify<T: DeserializeOwned>(
    me: &NodeIdentity,
    role: &str,
    context: &[u8],
    signed: &[u8],
    signer: impl FnOnce(&T) -> PublicKey,
) -> Option<T> {
    let (signature, body) = signed.split_at_checked(64)?;
    let (signature, value) = (Signature::from_slice(signature)?, read(body)?);
    me.verifier.check(&signer(&value), role, &[context, body].concat(), &signature).ok()?;
    Some(value)
}

fn read<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (value, extensions) = payload::decode_extended(bytes).ok()?;
    extensions.check(&[]).ok().map(|()| value)
}
