//! NDNLPv2, the envelope that carries packets over one link.

use bytes::Bytes;

use crate::error::DecodeError;
use crate::tlv::{Element, Reader, Writer, kind};

const FRAGMENT: u64 = 80;
const SEQUENCE: u64 = 81;
const FRAGMENT_INDEX: u64 = 82;
const FRAGMENT_COUNT: u64 = 83;
const PIT_TOKEN: u64 = 98;
const NACK: u64 = 800;
const NACK_REASON: u64 = 801;
const CACHE_POLICY: u64 = 820;
const CACHE_POLICY_TYPE: u64 = 821;
const CONTROL: u64 = 952;
const CREDIT: u64 = 956;

/// The one type of cache policy.
const NO_CACHE: u64 = 1;

/// An incoming face, as older software numbers it. Its type says that it may not be skipped, but
/// it asks nothing of us.
const OLD_INCOMING_FACE: u64 = 817;

/// One frame on a link: headers, and a packet or a piece of one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LinkPacket {
    /// Which piece of a larger packet this is.
    pub fragmentation: Option<Fragmentation>,
    /// From 1 to 32 bytes that the answer to an Interest must echo.
    pub pit_token: Option<Bytes>,
    /// Makes the enclosed Interest a Nack.
    pub nack: Option<NackReason>,
    /// A word between two Namecast forwarders, which other software ignores.
    pub control: Option<Bytes>,
    /// For how many versions the enclosed Interest stands. Other software ignores it.
    pub credit: Option<u64>,
    /// The packet or piece; empty if there is none.
    pub fragment: Bytes,
}

/// The place of one piece among those of its packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fragmentation {
    /// This piece's own number. The pieces of one packet have consecutive ones.
    pub sequence: u64,
    /// Which piece it is, from 0.
    pub index: u64,
    /// How many pieces there are; at least 2.
    pub count: u64,
}

/// Why an Interest came back, from the mildest reason to the gravest.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    thiserror::Error,
)]
pub enum NackReason {
    /// A forwarder is overloaded.
    #[error("a forwarder on the way is overloaded")]
    Congestion = 50,
    /// The Interest looped.
    #[error("the Interest looped")]
    Duplicate = 100,
    /// There is nowhere to send it.
    #[error("there is no route to the name")]
    NoRoute = 150,
    /// No reason was given, or an unknown one.
    #[error("the network refused the Interest")]
    Unspecified = 255,
}

impl LinkPacket {
    /// A frame that holds `packet` and no header.
    pub fn bare(packet: Bytes) -> Self {
        Self { fragment: packet, ..Self::default() }
    }

    /// Parses one frame: a link packet, or a packet on its own.
    #[inline]
    pub fn decode(frame: Bytes) -> Result<Self, DecodeError> {
        match frame.first().copied().map(u64::from) {
            Some(kind::INTEREST | kind::DATA | kind::BRIEF) => Ok(Self::bare(frame)),
            _ => Self::decode_envelope(&frame),
        }
    }

    fn decode_envelope(frame: &Bytes) -> Result<Self, DecodeError> {
        let mut packet = Self::default();
        let (mut sequence, mut index, mut count) = (None, 0, 1);
        for field in Reader::new(Element::whole(frame, kind::LP_PACKET)?.value) {
            let field = field?;
            match field.kind {
                // The fragment comes last.
                kind if !packet.fragment.is_empty() => return Err(DecodeError::Unexpected(kind)),
                FRAGMENT => packet.fragment = frame.slice_ref(field.value),
                SEQUENCE => sequence = Some(field.number()?),
                FRAGMENT_INDEX => index = field.number()?,
                FRAGMENT_COUNT => count = field.number()?,
                PIT_TOKEN if (1..=32).contains(&field.value.len()) => {
                    packet.pit_token = Some(frame.slice_ref(field.value));
                }
                PIT_TOKEN => return Err(DecodeError::Invalid(PIT_TOKEN)),
                NACK => packet.nack = Some(NackReason::read(field)?),
                CONTROL => packet.control = Some(frame.slice_ref(field.value)),
                CREDIT => packet.credit = Some(field.number()?),
                kind @ 800..=959 if kind % 4 == 0 || kind == OLD_INCOMING_FACE => {}
                kind => return Err(DecodeError::Unexpected(kind)),
            }
        }
        if index >= count {
            return Err(DecodeError::Invalid(FRAGMENT_INDEX));
        }
        if count > 1 {
            let sequence = sequence.ok_or(DecodeError::Missing(SEQUENCE))?;
            packet.fragmentation = Some(Fragmentation { sequence, index, count });
        }
        Ok(packet)
    }

    /// Whether `frame` has the CachePolicy NoCache, which [`Self::decode`] skips.
    pub fn forbids_caching(frame: &[u8]) -> bool {
        let Ok(packet) = Element::whole(frame, kind::LP_PACKET) else { return false };
        let mut fields = Reader::new(packet.value).map_while(Result::ok);
        fields.find(|field| field.kind == CACHE_POLICY).is_some_and(|policy| {
            Element::whole(policy.value, CACHE_POLICY_TYPE).and_then(|it| it.number())
                == Ok(NO_CACHE)
        })
    }

    /// The frame. A packet with no header goes bare, and is not copied.
    pub fn encode(self) -> Bytes {
        let Self { fragmentation, pit_token, nack, control, credit, fragment } = self;
        let headless = (fragmentation, &pit_token, nack, &control, credit);
        if matches!(headless, (None, None, None, None, None)) && !fragment.is_empty() {
            return fragment;
        }
        let mut writer = Writer::with_capacity(fragment.len() + 48);
        writer.nested(kind::LP_PACKET, |packet| {
            if let Some(Fragmentation { sequence, index, count }) = fragmentation {
                packet.element(SEQUENCE, &sequence.to_be_bytes());
                packet.number(FRAGMENT_INDEX, index).number(FRAGMENT_COUNT, count);
            }
            if let Some(token) = pit_token {
                packet.element(PIT_TOKEN, &token);
            }
            if let Some(reason) = nack {
                packet.nested(NACK, |nack| reason.write(nack));
            }
            if let Some(control) = control {
                packet.element(CONTROL, &control);
            }
            if let Some(credit) = credit {
                packet.number(CREDIT, credit);
            }
            if !fragment.is_empty() {
                packet.element(FRAGMENT, &fragment);
            }
        });
        writer.finish()
    }
}

impl NackReason {
    fn read(nack: Element) -> Result<Self, DecodeError> {
        let code = nack.fields(&[NACK_REASON]).next().map(|field| field?.number()).transpose()?;
        let known = [Self::Congestion, Self::Duplicate, Self::NoRoute];
        Ok(known.into_iter().find(|&it| Some(it as u64) == code).unwrap_or(Self::Unspecified))
    }

    fn write(self, nack: &mut Writer) {
        if self != Self::Unspecified {
            nack.number(NACK_REASON, self as u64);
        }
    }
}
