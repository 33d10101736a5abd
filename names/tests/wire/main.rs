//! Names and packets, against literal bytes and under seeded random input.

mod packets;
mod properties;
mod signatures;
mod uris;

use bytes::Bytes;
use namecast_names::Name;

fn name(uri: &str) -> Name {
    uri.parse().unwrap()
}

/// Bytes from hexadecimal digits, with any spaces.
fn hex(digits: &str) -> Bytes {
    let digits: String = digits.split_whitespace().collect();
    data_encoding::HEXLOWER.decode(digits.as_bytes()).unwrap().into()
}
