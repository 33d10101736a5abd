//! The words that two Namecast forwarders exchange in a link packet's control header.

use bytes::Bytes;
#[cfg(feature = "socket")]
use namecast_names::LinkPacket;
use namecast_names::{FeedTag, Signature};

#[cfg(feature = "socket")]
const PADDING: u8 = 0;
const PING: u8 = 1;
const PONG: u8 = 2;
const RECEIPT: u8 = 3;
const MESSAGE: u8 = 4;
const PROOF: u8 = 5;
const WITHDRAWAL: u8 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Control {
    /// Asks for a `Pong` with the same stamp.
    Ping(u32),
    Pong(u32),
    Receipt(InterestReceipt),
    /// The link packet's fragment is a message for the node.
    Message,
    /// The last step of the hello.
    Proof(Signature),
    /// Ends the subscription to this feed.
    Withdrawal(FeedTag),
}

/// Acknowledges an Interest with credit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InterestReceipt {
    /// The Interest's nonce.
    pub(crate) nonce: u32,
    /// The highest version that the sender holds, or 0.
    pub(crate) newest: u64,
}

/// A frame of `len` bytes that says nothing. Below 263 bytes it may be a few shorter.
#[cfg(feature = "socket")]
#[cfg_attr(target_family = "wasm", expect(dead_code))]
pub(crate) fn padding(len: usize) -> Bytes {
    /// The types and lengths of the link packet and of its control header.
    const OVERHEAD: usize = 4 + 6;
    let control = Some(vec![PADDING; len.saturating_sub(OVERHEAD)].into());
    LinkPacket { control, ..LinkPacket::default() }.encode()
}

impl Control {
    /// `None` also for padding and for a word of a later release, which are skipped.
    pub(crate) fn decode(header: &[u8]) -> Option<Self> {
        let (&kind, body) = header.split_first()?;
        let stamp = || body.try_into().ok().map(u32::from_be_bytes);
        match kind {
            PING => stamp().map(Self::Ping),
            PONG => stamp().map(Self::Pong),
            RECEIPT => {
                let (nonce, digits) =
                    body.split_first_chunk().filter(|(_, rest)| rest.len() <= 8)?;
                let newest = digits.iter().fold(0, |number, &digit| number << 8 | u64::from(digit));
                Some(Self::Receipt(InterestReceipt { nonce: u32::from_be_bytes(*nonce), newest }))
            }
            MESSAGE => Some(Self::Message),
            PROOF => Signature::from_slice(body).map(Self::Proof),
            WITHDRAWAL => body.try_into().ok().map(FeedTag).map(Self::Withdrawal),
            _ => None,
        }
    }

    pub(crate) fn encode(self) -> Bytes {
        match self {
            Self::Ping(stamp) => [&[PING][..], &stamp.to_be_bytes()].concat(),
            Self::Pong(stamp) => [&[PONG][..], &stamp.to_be_bytes()].concat(),
            Self::Receipt(InterestReceipt { nonce, newest }) => {
                let digits = &newest.to_be_bytes()[newest.leading_zeros() as usize / 8..];
                [&[RECEIPT][..], &nonce.to_be_bytes(), digits].concat()
            }
            Self::Message => vec![MESSAGE],
            Self::Proof(signature) => [&[PROOF], signature.as_bytes()].concat(),
            Self::Withdrawal(tag) => [&[WITHDRAWAL][..], &tag.0].concat(),
        }
        .into()
    }
}

#[cfg(all(test, feature = "socket"))]
mod tests {
    use super::*;

    #[test]
    fn padding_fills_its_size_and_is_skipped() {
        for len in [263, 1414, 8962] {
            let frame = padding(len);
            assert_eq!(frame.len(), len);
            assert_eq!(Control::decode(&LinkPacket::decode(frame).unwrap().control.unwrap()), None);
        }
    }
}
