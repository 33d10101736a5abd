//! Turning values into the bytes of a feed or entry, and back.
//!
//! The format is bincode 2 with variable-length integers. It names no fields, so a type's fields
//! and their order are part of the wire protocol of whoever uses it. A type that has to grow is
//! read with [`decode_extended`], and later versions add [`Extensions`] after it.

mod extensible;
mod extensions;
mod no_prealloc;

use std::marker::PhantomData;

use bincode::config::{Configuration, Limit, LittleEndian, Varint, standard};
use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::extensible::Extensible;
pub use self::extensions::{Extensions, NeedsNewer};
use self::no_prealloc::NoPrealloc;

/// The most bytes that one payload may decode to. A full packet of one-byte `u64`s stays below.
const MAX_DECODED: usize = 128 << 10;

const FORMAT: Configuration<LittleEndian, Varint, Limit<MAX_DECODED>> = standard().with_limit();

/// Bytes are not the encoding of the expected type.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the payload does not have the expected form: {0}")]
pub struct PayloadError(String);

/// Encodes `value`.
///
/// # Panics
///
/// If its `Serialize` implementation fails, or writes a sequence without saying how long it is.
/// Derived implementations do neither, unless they use `#[serde(flatten)]`.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Bytes {
    // Most values fit, and copying one out is quicker than growing to its size.
    let mut bytes = Vec::with_capacity(512);
    bincode::serde::encode_into_std_write(value, &mut bytes, FORMAT).expect("it has a binary form");
    Bytes::copy_from_slice(&bytes)
}

/// How many bytes [`encode`] would give.
pub(crate) fn encoded_len<T: Serialize + ?Sized>(value: &T) -> usize {
    let mut counter = bincode::enc::write::SizeWriter::default();
    bincode::serde::encode_into_writer(value, &mut counter, FORMAT).expect("it has a binary form");
    counter.bytes_written
}

/// Decodes a value that takes up all of `bytes`. No length in them is taken on trust.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, PayloadError> {
    match decode_first(bytes)? {
        (value, []) => Ok(value),
        _ => Err(PayloadError("bytes follow its end".to_owned())),
    }
}

/// Decodes a value and the extensions that follow it, which are yet to be
/// [checked](Extensions::check).
pub fn decode_extended<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, Extensions), PayloadError> {
    let (value, rest) = decode_first(bytes)?;
    Ok((value, Extensions::from_bytes(rest)?))
}

/// Decodes the value that `bytes` starts with, and returns what follows it.
pub(crate) fn decode_first<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), PayloadError> {
    match bincode::serde::seed_decode_from_slice(NoPrealloc(PhantomData), bytes, FORMAT) {
        Ok((value, read)) => Ok((value, &bytes[read..])),
        Err(error) => Err(PayloadError(error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_are_pinned() {
        let value = (7u8, 300u32, -2i64, Some("hi".to_owned()), vec![1u16, 2], 1.5f32);
        let bytes = b"\x07\xfb\x2c\x01\x03\x01\x02hi\x02\x01\x02\x00\x00\xc0\x3f";
        assert_eq!(encode(&value), &bytes[..]);
        assert_eq!(decode(bytes), Ok(value));
    }

    #[test]
    fn only_an_unknown_critical_extension_fails_the_check() {
        let check = |bytes, knows| decode_extended::<u8>(bytes).unwrap().1.check(knows);
        assert_eq!(check(b"\x07", &[]), Ok(()));
        assert_eq!(check(b"\x07\x80\x02hi", &[]), Ok(()));
        assert_eq!(check(b"\x07\x80\x02hi\x81\x00", &[]), Err(NeedsNewer));
        assert_eq!(check(b"\x07\x80\x02hi\x81\x00", &[0x81]), Ok(()));
        assert!(decode_extended::<u8>(b"\x07\x80\x03hi").is_err(), "cut short");
    }

    #[test]
    fn trailing_bytes_and_false_lengths_are_refused() {
        assert!(decode::<u8>(&[1, 2]).is_err());
        let enormous = encode(&u64::MAX);
        assert!(decode::<String>(&enormous).is_err());
        assert!(decode::<Vec<u64>>(&enormous).is_err());
    }
}
