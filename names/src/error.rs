//! Why bytes are not a packet.

/// Bytes break the NDN packet format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The input ends inside an element.
    #[error("the input ends inside an element")]
    Truncated,
    /// A type or length is not in its shortest form.
    #[error("a type or length is not in its shortest form")]
    Overlong,
    /// Bytes follow the outermost element.
    #[error("bytes follow the end of the packet")]
    Trailing,
    /// A critical element is unknown or out of place.
    #[error("an element of type {0} is unknown or out of place")]
    Unexpected(u64),
    /// A required element is absent.
    #[error("the element of type {0} is missing")]
    Missing(u64),
    /// An element's value does not fit its type.
    #[error("the element of type {0} has an invalid value")]
    Invalid(u64),
    /// The packet is over [`MAX_PACKET`](crate::MAX_PACKET).
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
}

/// A packet of this many bytes is over [`MAX_PACKET`](crate::MAX_PACKET).
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a packet of {0} bytes is over the limit of {limit}", limit = crate::MAX_PACKET)]
pub struct TooLarge(pub usize);

impl TooLarge {
    pub(crate) fn check(len: usize) -> Result<(), Self> {
        if len > crate::MAX_PACKET { Err(Self(len)) } else { Ok(()) }
    }
}
