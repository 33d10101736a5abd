//! Decoding a message that a later version may have extended.

use namecast::payload::{self, NeedsNewer, PayloadError};
use serde::de::DeserializeOwned;

/// A value that is sent by itself, and so may be followed by extensions.
pub(crate) trait Message: DeserializeOwned {
    /// Extensions may not make it longer than this, or a cheat could pad its packets until they
    /// were too long to file as evidence.
    const MAX_EXTENDED: usize = usize::MAX;

    /// Decodes it, and skips the extensions that may be skipped.
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (message, extensions) = payload::decode_extended(bytes)?;
        extensions.check(&[])?;
        if !extensions.is_empty() && bytes.len() > Self::MAX_EXTENDED {
            return Err(NeedsNewer::default().into());
        }
        Ok(message)
    }
}

/// Why a message was not read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DecodeError {
    #[error(transparent)]
    Malformed(#[from] PayloadError),
    #[error(transparent)]
    NeedsNewer(#[from] NeedsNewer),
}
