//! The names and messages of a call.

use bytes::Bytes;
use namecast_names::{Component, Keypair, Name, PublicKey, Signature, Verifier};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::collection::MAX_NAME;
use crate::core::Context;
use crate::core::large::ServedValues;
use crate::error::Error;
use crate::object::{ObjectId, ObjectRef};
use crate::payload;
use crate::topic::steps;

const SERVICE: Component = Component::keyword("service");
const OFFER: Component = Component::keyword("offer");
const CALL: Component = Component::keyword("call");
/// The most bytes of a request or reply that travel in its own packet.
const MAX_INLINE: usize = 7000;

/// The hash of a request's signed bytes.
pub(super) type Digest = [u8; 32];

/// The name of a service, without empty steps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ServiceName(String);

/// Where to send a request. It needs no signature: only the server that it names takes the
/// request, and that one signs the reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Offer {
    pub(super) server: PublicKey,
    pub(super) node: PublicKey,
    /// Drawn afresh each time that a server starts.
    pub(super) instance: u64,
    /// The server's clock in microseconds, by which it tells a replayed request from a new one.
    pub(super) time: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) service: ServiceName,
    pub(super) offer: Offer,
    pub(super) caller: PublicKey,
    /// Makes two calls with one value two requests.
    pub(super) nonce: u64,
    pub(super) body: Body,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Reply {
    pub(super) request: Digest,
    pub(super) outcome: Outcome,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Outcome {
    Done(Body),
    Failed(String),
    NotAllowed,
    Busy,
    /// Its offer is too old, so the server cannot tell whether it has run it.
    Expired,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Body {
    Inline(Bytes),
    Object(ObjectRef),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Signed {
    message: Bytes,
    signature: Signature,
}

pub(super) trait Message: Serialize + DeserializeOwned {
    const ROLE: &str;
}

impl Message for Request {
    const ROLE: &str = "namecast request";
}

impl Message for Reply {
    const ROLE: &str = "namecast reply";
}

impl ServiceName {
    pub(super) fn new(name: &str) -> Result<Self, Error> {
        let is_valid = (1..=MAX_NAME).contains(&name.len()) && !name.starts_with('/');
        is_valid.then(|| Self(steps(name).collect::<Vec<_>>().join("/"))).ok_or(Error::ServiceName)
    }

    /// Where to ask for an offer: from servers with `key`, or from any.
    pub(super) fn prefix(&self, root: &Name, key: Option<PublicKey>) -> Name {
        let start = match key {
            Some(key) => root.child(&key).child(SERVICE),
            // A prefix without a key may not lie under the root.
            None => Name::EMPTY.child(SERVICE).join(root),
        };
        start.join(&steps(&self.0).collect()).child(OFFER)
    }
}

impl Offer {
    /// Where requests go.
    pub(super) fn prefix(&self, root: &Name) -> Name {
        root.child(&self.node).child(CALL).child(format!("{:016x}", self.instance).as_str())
    }
}

impl Body {
    pub(super) fn new(cx: &mut Context<'_>, large: &mut ServedValues, value: &[u8]) -> Self {
        if value.len() > MAX_INLINE {
            Self::Object(large.hold(cx, value))
        } else {
            Self::Inline(Bytes::copy_from_slice(value))
        }
    }

    pub(super) fn len(&self) -> u64 {
        match self {
            Self::Inline(bytes) => bytes.len() as u64,
            Self::Object(object) => object.len,
        }
    }

    pub(super) fn object(&self) -> Option<ObjectId> {
        if let Self::Object(object) = self { Some(object.id()) } else { None }
    }
}

impl Signed {
    pub(super) fn new<M: Message>(message: &M, key: &Keypair) -> Self {
        let message = payload::encode(message);
        Self { signature: key.sign(M::ROLE, &message), message }
    }

    /// The message, if the key that `signer` names has signed it.
    pub(super) fn open<M: Message>(
        &self,
        verifier: &Verifier,
        signer: impl FnOnce(&M) -> PublicKey,
    ) -> Option<M> {
        let message = decode(&self.message)?;
        verifier.check(&signer(&message), M::ROLE, &self.message, &self.signature).ok()?;
        Some(message)
    }

    pub(super) fn digest(&self) -> Digest {
        blake3::hash(&self.message).into()
    }
}

/// Reads a message that later versions may extend.
pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (value, extensions) = payload::decode_extended(bytes).ok()?;
    extensions.check(&[]).ok().map(|()| value)
}
