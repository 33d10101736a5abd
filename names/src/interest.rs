//! Interest packets.

use std::time::Duration;

use bytes::Bytes;
use sha2::{Digest, Sha256};

use crate::component::Component;
use crate::data::{Data, ED25519};
use crate::error::{DecodeError, TooLarge};
use crate::key::Keypair;
use crate::name::Name;
use crate::tlv::{Element, Reader, Writer, kind};

const DEFAULT_LIFETIME: Duration = Duration::from_secs(4);

/// The most names of a forwarding hint that are read. Real hints have one or two.
const MAX_HINTS: usize = 8;

const ORDER: [u64; 10] = [
    kind::NAME,
    kind::CAN_BE_PREFIX,
    kind::MUST_BE_FRESH,
    kind::FORWARDING_HINT,
    kind::NONCE,
    kind::INTEREST_LIFETIME,
    kind::HOP_LIMIT,
    kind::APPLICATION_PARAMETERS,
    kind::INTEREST_SIGNATURE_INFO,
    kind::INTEREST_SIGNATURE_VALUE,
];

/// A well-formed Interest. Cloning one shares its bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interest {
    wire: Bytes,
    name: Name,
    lifetime_ms: u32,
    nonce: Option<u32>,
    hop_limit: Option<u8>,
    can_be_prefix: bool,
    must_be_fresh: bool,
    hinted: bool,
}

impl Interest {
    /// Starts an Interest for exactly `name`, with the default lifetime of 4 s.
    pub fn builder(name: &Name) -> InterestBuilder<'_> {
        InterestBuilder {
            name,
            can_be_prefix: false,
            must_be_fresh: false,
            hint: &[],
            lifetime: DEFAULT_LIFETIME,
            hop_limit: None,
            parameters: None,
        }
    }

    /// Parses one whole Interest element.
    pub fn decode(wire: Bytes) -> Result<Self, DecodeError> {
        TooLarge::check(wire.len())?;
        let packet = Element::whole(&wire, kind::INTEREST)?;
        let name = Element::whole(Element::first(packet.value)?.wire, kind::NAME)?;
        let name = Name::from_bytes(wire.slice_ref(name.value))?;
        let (mut can_be_prefix, mut must_be_fresh, mut hinted) = (false, false, false);
        let (mut nonce, mut hop_limit, mut digested) = (None, None, None);
        let mut lifetime_ms = DEFAULT_LIFETIME.as_millis() as u32;
        for field in packet.fields(&ORDER) {
            let field = field?;
            match field.kind {
                kind::CAN_BE_PREFIX => can_be_prefix = field.array::<0>().map(|_| true)?,
                kind::MUST_BE_FRESH => must_be_fresh = field.array::<0>().map(|_| true)?,
                kind::FORWARDING_HINT => hinted = true,
                kind::NONCE => nonce = Some(u32::from_be_bytes(field.array()?)),
                kind::INTEREST_LIFETIME => {
                    lifetime_ms = field.number()?.try_into().unwrap_or(u32::MAX);
                }
                kind::HOP_LIMIT => hop_limit = Some(u8::from_be_bytes(field.array()?)),
                kind::APPLICATION_PARAMETERS => {
                    digested = Some(&wire[field.wire.as_ptr().addr() - wire.as_ptr().addr()..]);
                }
                _ => {}
            }
        }
        check_name(&name, digested)?;
        Ok(Self { wire, name, lifetime_ms, nonce, hop_limit, can_be_prefix, must_be_fresh, hinted })
    }

    /// The whole packet.
    pub fn wire(&self) -> &Bytes {
        &self.wire
    }

    /// The name asked for. With parameters, it includes their digest.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Whether Data with a longer name satisfies it.
    pub fn can_be_prefix(&self) -> bool {
        self.can_be_prefix
    }

    /// Whether a cache may answer only with fresh Data.
    pub fn must_be_fresh(&self) -> bool {
        self.must_be_fresh
    }

    /// The number that tells a loop from a retry.
    pub fn nonce(&self) -> Option<u32> {
        self.nonce
    }

    /// How long it waits for Data; at most 49 days.
    pub fn lifetime(&self) -> Duration {
        Duration::from_millis(self.lifetime_ms.into())
    }

    /// How many more forwarders it may cross.
    pub fn hop_limit(&self) -> Option<u8> {
        self.hop_limit
    }

    /// The names of its forwarding hint, best first.
    pub fn forwarding_hint(&self) -> Vec<Name> {
        let hint = self.hinted.then(|| self.field(kind::FORWARDING_HINT)).flatten();
        Reader::new(hint.unwrap_or_default())
            .flatten()
            .filter(|element| element.kind == kind::NAME)
            .filter_map(|element| Name::from_bytes(self.wire.slice_ref(element.value)).ok())
            .take(MAX_HINTS)
            .collect()
    }

    /// Its application parameters.
    pub fn parameters(&self) -> Option<Bytes> {
        self.field(kind::APPLICATION_PARAMETERS).map(|value| self.wire.slice_ref(value))
    }

    /// Whether `data` has a name that this Interest asks for. Freshness is a cache's concern.
    pub fn matches(&self, data: &Data) -> bool {
        match self.name.strip_prefix(data.name()) {
            Some(rest) => {
                rest.is_empty() || rest.components().eq([Component::digest(&data.digest())])
            }
            None => self.can_be_prefix && data.name().starts_with(&self.name),
        }
    }

    /// The same Interest with another nonce. Only adding a first one can make it too large.
    pub fn with_nonce(&self, nonce: u32) -> Result<Self, DecodeError> {
        self.replace(kind::NONCE, &nonce.to_be_bytes())
    }

    /// The same Interest with another hop limit.
    pub fn with_hop_limit(&self, hops: u8) -> Result<Self, DecodeError> {
        self.replace(kind::HOP_LIMIT, &[hops])
    }

    /// The same Interest with another lifetime.
    pub fn with_lifetime(&self, lifetime: Duration) -> Result<Self, DecodeError> {
        let element = Writer::default().millis(kind::INTEREST_LIFETIME, lifetime).finish();
        self.replace(kind::INTEREST_LIFETIME, Element::first(&element)?.value)
    }

    fn field(&self, kind: u64) -> Option<&[u8]> {
        let packet = Element::first(&self.wire).ok()?;
        packet.fields(&ORDER).flatten().find(|field| field.kind == kind).map(|field| field.value)
    }

    /// Sets one field, and keeps all the others, unknown ones too.
    fn replace(&self, kind: u64, value: &[u8]) -> Result<Self, DecodeError> {
        let place = |kind| ORDER.iter().position(|&known| known == kind);
        let fields = Reader::new(Element::first(&self.wire)?.value).flatten();
        let mut writer = Writer::with_capacity(self.wire.len() + 12);
        writer.nested(kind::INTEREST, |packet| {
            let (mut value, mut reached) = (Some(value), false);
            for field in fields {
                let replaced = !reached && field.kind == kind;
                reached |= place(field.kind) >= place(kind);
                if let Some(value) = value.take_if(|_| reached) {
                    packet.element(kind, value);
                }
                if !replaced {
                    packet.raw(field.wire);
                }
            }
            if let Some(value) = value {
                packet.element(kind, value);
            }
        });
        Self::decode(writer.finish())
    }
}

/// A name has components, and a digest of the parameters exactly when there are any.
fn check_name(name: &Name, digested: Option<&[u8]>) -> Result<(), DecodeError> {
    let digests = name.components().filter(|part| part.kind == Component::PARAMETERS_DIGEST);
    let expected = digested.map(Sha256::digest);
    if name.is_empty() || !digests.map(Component::value).eq(expected.as_deref()) {
        return Err(DecodeError::Invalid(kind::NAME));
    }
    Ok(())
}

/// An Interest that has yet to get its nonce.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct InterestBuilder<'a> {
    name: &'a Name,
    can_be_prefix: bool,
    must_be_fresh: bool,
    hint: &'a [Name],
    lifetime: Duration,
    hop_limit: Option<u8>,
    parameters: Option<&'a [u8]>,
}

impl<'a> InterestBuilder<'a> {
    /// Says whether Data with a longer name will do.
    pub fn can_be_prefix(self, can_be_prefix: bool) -> Self {
        Self { can_be_prefix, ..self }
    }

    /// Says whether caches may answer only with fresh Data.
    pub fn must_be_fresh(self, must_be_fresh: bool) -> Self {
        Self { must_be_fresh, ..self }
    }

    /// Says where to route it, in place of its name.
    pub fn forwarding_hint(self, hint: &'a [Name]) -> Self {
        Self { hint, ..self }
    }

    /// Sets how long it waits for Data.
    pub fn lifetime(self, lifetime: Duration) -> Self {
        Self { lifetime, ..self }
    }

    /// Sets how many forwarders it may cross.
    pub fn hop_limit(self, hops: u8) -> Self {
        Self { hop_limit: Some(hops), ..self }
    }

    /// Adds application parameters, and their digest to the name.
    pub fn parameters(self, parameters: &'a [u8]) -> Self {
        Self { parameters: Some(parameters), ..self }
    }

    /// Encodes it. This fails if the packet is too large, or the name is empty or has a
    /// parameters digest of its own.
    pub fn build(self, nonce: u32) -> Result<Interest, DecodeError> {
        let mut tail = Writer::default();
        if let Some(parameters) = self.parameters {
            tail.element(kind::APPLICATION_PARAMETERS, parameters);
        }
        self.finish(nonce, tail.as_bytes())
    }

    /// Encodes it as a signed Interest, the form of NFD's commands. NFD takes one only if its
    /// `unix_ms` is about the present, and later than in the last one that `key` signed.
    pub fn build_signed(
        self,
        nonce: u32,
        key: &Keypair,
        unix_ms: u64,
    ) -> Result<Interest, DecodeError> {
        let (mut tail, signer) = (Writer::default(), Name::EMPTY.child(&key.public()));
        tail.element(kind::APPLICATION_PARAMETERS, self.parameters.unwrap_or_default());
        tail.nested(kind::INTEREST_SIGNATURE_INFO, |info| {
            info.number(kind::SIGNATURE_TYPE, ED25519).nested(kind::KEY_LOCATOR, |locator| {
                locator.element(kind::NAME, signer.as_bytes());
            });
            info.element(kind::SIGNATURE_NONCE, &u64::from(nonce).to_be_bytes())
                .number(kind::SIGNATURE_TIME, unix_ms);
        });
        let signature = key.sign_raw(&[self.name.as_bytes(), tail.as_bytes()].concat());
        tail.element(kind::INTEREST_SIGNATURE_VALUE, signature.as_bytes());
        self.finish(nonce, tail.as_bytes())
    }

    /// `tail` is the parameters and all that follows them.
    fn finish(self, nonce: u32, tail: &[u8]) -> Result<Interest, DecodeError> {
        let mut writer = Writer::with_capacity(self.name.as_bytes().len() + tail.len() + 64);
        writer.nested(kind::INTEREST, |packet| {
            packet.nested(kind::NAME, |name| {
                name.raw(self.name.as_bytes());
                if !tail.is_empty() {
                    name.element(Component::PARAMETERS_DIGEST.into(), &Sha256::digest(tail));
                }
            });
            self.write_selectors(packet);
            packet.element(kind::NONCE, &nonce.to_be_bytes());
            if self.lifetime != DEFAULT_LIFETIME {
                packet.millis(kind::INTEREST_LIFETIME, self.lifetime);
            }
            if let Some(hops) = self.hop_limit {
                packet.element(kind::HOP_LIMIT, &[hops]);
            }
            packet.raw(tail);
        });
        Interest::decode(writer.finish())
    }

    fn write_selectors(&self, packet: &mut Writer) {
        if self.can_be_prefix {
            packet.element(kind::CAN_BE_PREFIX, &[]);
        }
        if self.must_be_fresh {
            packet.element(kind::MUST_BE_FRESH, &[]);
        }
        if !self.hint.is_empty() {
            packet.nested(kind::FORWARDING_HINT, |hint| {
                for name in self.hint {
                    hint.element(kind::NAME, name.as_bytes());
                }
            });
        }
    }
}
