//! What a forwarder forwards.

use bytes::Bytes;

use crate::data::Data;
use crate::error::DecodeError;
use crate::interest::Interest;
use crate::link::NackReason;
use crate::name::Name;
use crate::tlv::kind;

/// A network-layer packet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Packet {
    /// A request.
    Interest(Interest),
    /// An answer.
    Data(Data),
    /// A request that came back.
    Nack(Interest, NackReason),
}

impl Packet {
    /// Parses a whole packet that arrived with the link header `nack`.
    pub fn decode(wire: Bytes, nack: Option<NackReason>) -> Result<Self, DecodeError> {
        match nack {
            Some(reason) => Ok(Self::Nack(Interest::decode(wire)?, reason)),
            None if wire.starts_with(&[kind::DATA as u8]) => Data::decode(wire).map(Self::Data),
            None => Interest::decode(wire).map(Self::Interest),
        }
    }

    /// Its name.
    pub fn name(&self) -> &Name {
        match self {
            Self::Interest(interest) | Self::Nack(interest, _) => interest.name(),
            Self::Data(data) => data.name(),
        }
    }

    /// Its bytes, without link headers.
    pub fn wire(&self) -> &Bytes {
        match self {
            Self::Interest(interest) | Self::Nack(interest, _) => interest.wire(),
            Self::Data(data) => data.wire(),
        }
    }
}
