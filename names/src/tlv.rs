//! NDN's type-length-value encoding.

use std::time::Duration;

use bytes::{BufMut, Bytes};

use crate::error::DecodeError;

/// The element types of the packet format, by their names in the specification.
#[expect(missing_docs, reason = "the specification's names say it all")]
pub mod kind {
    pub const INTEREST: u64 = 5;
    pub const DATA: u64 = 6;
    pub const NAME: u64 = 7;
    pub const NONCE: u64 = 10;
    pub const INTEREST_LIFETIME: u64 = 12;
    pub const MUST_BE_FRESH: u64 = 18;
    pub const META_INFO: u64 = 20;
    pub const CONTENT: u64 = 21;
    pub const SIGNATURE_INFO: u64 = 22;
    pub const SIGNATURE_VALUE: u64 = 23;
    pub const CONTENT_TYPE: u64 = 24;
    pub const FRESHNESS_PERIOD: u64 = 25;
    pub const FINAL_BLOCK_ID: u64 = 26;
    pub const SIGNATURE_TYPE: u64 = 27;
    pub const KEY_LOCATOR: u64 = 28;
    pub const FORWARDING_HINT: u64 = 30;
    pub const CAN_BE_PREFIX: u64 = 33;
    pub const HOP_LIMIT: u64 = 34;
    pub const APPLICATION_PARAMETERS: u64 = 36;
    pub const SIGNATURE_NONCE: u64 = 38;
    pub const SIGNATURE_TIME: u64 = 40;
    pub const INTEREST_SIGNATURE_INFO: u64 = 44;
    pub const INTEREST_SIGNATURE_VALUE: u64 = 46;
    pub const LP_PACKET: u64 = 100;
    /// Ours, and only on native links: see [`Brief`](crate::Brief).
    pub const BRIEF: u64 = 210;
}

/// One element, borrowed from its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element<'a> {
    /// Its type.
    pub kind: u64,
    /// Its value.
    pub value: &'a [u8],
    /// All of it: type, length and value.
    pub wire: &'a [u8],
}

impl<'a> Element<'a> {
    /// Reads `wire` as exactly one element of type `kind`.
    pub fn whole(wire: &'a [u8], kind: u64) -> Result<Self, DecodeError> {
        let element = Self::first(wire)?;
        if element.kind != kind {
            return Err(DecodeError::Unexpected(element.kind));
        }
        if element.wire.len() != wire.len() {
            return Err(DecodeError::Trailing);
        }
        Ok(element)
    }

    /// Reads the element that `input` starts with.
    #[inline]
    pub fn first(input: &'a [u8]) -> Result<Self, DecodeError> {
        let (kind, len, rest) = read_header(input)?;
        let value = rest.get(..len).ok_or(DecodeError::Truncated)?;
        Ok(Self { kind, value, wire: &input[..input.len() - rest.len() + len] })
    }

    /// The value as a non-negative integer.
    pub fn number(&self) -> Result<u64, DecodeError> {
        read_number(self.value).ok_or(DecodeError::Invalid(self.kind))
    }

    /// The value, which must be exactly `N` bytes.
    pub fn array<const N: usize>(&self) -> Result<[u8; N], DecodeError> {
        self.value.try_into().map_err(|_| DecodeError::Invalid(self.kind))
    }

    /// Whether a reader that does not know its type must refuse whatever holds it.
    pub fn is_critical(&self) -> bool {
        self.kind <= 31 || self.kind % 2 == 1
    }

    /// The elements inside this one whose types are in `order`, which they must follow.
    ///
    /// An unknown, repeated or misplaced element is an error if its type is critical (odd, or at
    /// most 31), and is skipped otherwise.
    pub fn fields(&self, order: &'a [u64]) -> impl Iterator<Item = Result<Self, DecodeError>> {
        let mut expected = order;
        Reader::new(self.value).filter_map(move |element| {
            let Ok(found @ Self { kind, .. }) = element else { return Some(element) };
            if let Some(place) = expected.iter().position(|&known| known == kind) {
                expected = &expected[place + 1..];
                return Some(element);
            }
            found.is_critical().then_some(Err(DecodeError::Unexpected(kind)))
        })
    }
}

/// The elements of a byte string, in order. It ends after an error.
#[derive(Clone, Debug)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// Starts at the beginning of `input`.
    pub fn new(input: &'a [u8]) -> Self {
        Self(input)
    }
}

impl<'a> Iterator for Reader<'a> {
    type Item = Result<Element<'a>, DecodeError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.0.is_empty() {
            return None;
        }
        let element = Element::first(self.0);
        self.0 = element.map_or(&[], |element| &self.0[element.wire.len()..]);
        Some(element)
    }
}

/// The full size of the element that a stream starts with, or `None` until its header is there.
#[inline]
pub fn frame_len(stream: &[u8]) -> Result<Option<usize>, DecodeError> {
    match read_header(stream) {
        Ok((_, len, rest)) => Ok(Some(len.saturating_add(stream.len() - rest.len()))),
        Err(DecodeError::Truncated) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Builds a run of elements.
#[derive(Clone, Debug, Default)]
pub struct Writer(Vec<u8>);

impl Writer {
    /// Starts empty, with room for `capacity` bytes.
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    /// Adds an element.
    pub fn element(&mut self, kind: u64, value: &[u8]) -> &mut Self {
        self.header(kind, value.len()).raw(value)
    }

    /// Adds an element that holds a non-negative integer.
    pub fn number(&mut self, kind: u64, number: u64) -> &mut Self {
        self.element(kind, &number.to_be_bytes()[8 - number_len(number)..])
    }

    /// Adds an element that holds a span of time in milliseconds.
    pub fn millis(&mut self, kind: u64, span: Duration) -> &mut Self {
        self.number(kind, span.as_millis().try_into().unwrap_or(u64::MAX))
    }

    /// Adds an element that holds whatever `fill` writes.
    pub fn nested(&mut self, kind: u64, fill: impl FnOnce(&mut Self)) -> &mut Self {
        let start = self.0.len();
        fill(self);
        let len = self.0.len() - start;
        self.header(kind, len);
        let header_len = self.0.len() - start - len;
        self.0[start..].rotate_right(header_len);
        self
    }

    /// Adds bytes that are already encoded.
    pub fn raw(&mut self, wire: &[u8]) -> &mut Self {
        self.0.extend_from_slice(wire);
        self
    }

    /// What has been written so far.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Takes what has been written.
    pub fn finish(&mut self) -> Bytes {
        std::mem::take(&mut self.0).into()
    }

    fn header(&mut self, kind: u64, len: usize) -> &mut Self {
        for number in [kind, len as u64] {
            match number {
                ..=252 => self.0.put_u8(number as u8),
                253..=0xFFFF => self.0.put_uint(253 << 16 | number, 3),
                0x1_0000..=0xFFFF_FFFF => self.0.put_uint(254 << 32 | number, 5),
                _ => {
                    self.0.put_u8(255);
                    self.0.put_u64(number);
                }
            }
        }
        self
    }
}

/// The fewest bytes that hold `number` as a non-negative integer.
pub(crate) fn number_len(number: u64) -> usize {
    match number {
        ..=0xFF => 1,
        0x100..=0xFFFF => 2,
        0x1_0000..=0xFFFF_FFFF => 4,
        _ => 8,
    }
}

pub(crate) fn read_number(value: &[u8]) -> Option<u64> {
    matches!(value.len(), 1 | 2 | 4 | 8).then(|| big_endian(value))
}

#[inline]
fn read_header(input: &[u8]) -> Result<(u64, usize, &[u8]), DecodeError> {
    let (kind, rest) = read_var_number(input)?;
    let (len, rest) = read_var_number(rest)?;
    Ok((kind, len.try_into().unwrap_or(usize::MAX), rest))
}

#[inline]
fn read_var_number(input: &[u8]) -> Result<(u64, &[u8]), DecodeError> {
    let (&first, rest) = input.split_first().ok_or(DecodeError::Truncated)?;
    let (width, least) = match first {
        253 => (2, 253),
        254 => (4, 1 << 16),
        255 => (8, 1 << 32),
        _ => return Ok((first.into(), rest)),
    };
    let (digits, rest) = rest.split_at_checked(width).ok_or(DecodeError::Truncated)?;
    let number = big_endian(digits);
    if number < least { Err(DecodeError::Overlong) } else { Ok((number, rest)) }
}

fn big_endian(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |number, &digit| number << 8 | u64::from(digit))
}
