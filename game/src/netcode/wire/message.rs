//! Decoding a message that a later version may have extended.

use namecast::payload::{self, Extensions, NeedsNewer, PayloadError};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A value that is sent by itself, and so may be followed by extensions.
pub(crate) trait Message: Serialize + DeserializeOwned {
    /// Extensions may not make it longer than this, or a cheat could pad its packets until they
    /// were too long to file as evidence.
    const MAX_EXTENDED: usize = usize::MAX;
    /// The critical extensions that it understands.
    const CRITICAL: &[u64] = &[];

    /// Its parts that follow it as extensions. Only a world with a mode may carry any.
    fn extensions(&self) -> Extensions {
        Extensions::default()
    }

    /// It with those parts.
    fn extended(self, _: &Extensions) -> Self {
        self
    }

    fn encode(&self) -> Vec<u8> {
        [&payload::encode(self), self.extensions().as_bytes()].concat()
    }

    /// Decodes it, and skips the extensions that may be skipped.
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (message, extensions): (Self, _) = payload::decode_extended(bytes)?;
        extensions.check(Self::CRITICAL)?;
        if !extensions.is_empty() && bytes.len() > Self::MAX_EXTENDED {
            return Err(NeedsNewer::default().into());
        }
        Ok(message.extended(&extensions))
    }
}

/// The extension of type `kind` that holds `part`, if there is one.
pub(super) fn write_part(kind: u64, part: Option<&impl Serialize>) -> Extensions {
    let none = Extensions::default();
    part.map(|part| none.with(kind, &payload::encode(part))).unwrap_or(none)
}

/// The part in the extension of type `kind`. One that does not decode counts as missing.
pub(super) fn read_part<T: DeserializeOwned>(kind: u64, extensions: &Extensions) -> Option<T> {
    payload::decode(extensions.get(kind)?).ok()
}

/// Why a message was not read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DecodeError {
    #[error(transparent)]
    Malformed(#[from] PayloadError),
    #[error(transparent)]
    NeedsNewer(#[from] NeedsNewer),
}
