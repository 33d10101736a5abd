//! Reports on what became of an Interest.

use std::fmt::{self, Display, Formatter};

use namecast_names::{Data, Verifier, VerifyError};
use serde::{Deserialize, Serialize};

use crate::output::Fields;
use crate::value::Value;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ProbeAnswer {
    Data(Content),
    Failed { error: String },
}

/// The Data that answered.
#[derive(Serialize, Deserialize)]
pub(crate) struct Content {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) value: Value,
    pub(crate) signature: Signature,
    pub(crate) rtt_ms: f64,
}

/// Whether the key in a Data's name signed it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Signature {
    Valid,
    Invalid,
    /// The name has no key, or the packet no Ed25519 signature.
    Unchecked,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Diagnosis {
    pub(crate) name: String,
    /// What the daemon's tables say of the name.
    pub(crate) cache: String,
    pub(crate) feed: Option<String>,
    pub(crate) routes: Vec<String>,
    pub(crate) verdict: Verdict,
    /// The verdict in words, with what to do about it.
    pub(crate) explanation: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Answered,
    NoRoute,
    LinkDown,
    FloorAboveNewest,
    StaleCache,
    SilentProducer,
    Refused,
}

impl Signature {
    pub(crate) fn of(data: &Data) -> Self {
        match Verifier::default().verify(data.clone()) {
            Ok(_) => Self::Valid,
            Err(VerifyError::Forged) => Self::Invalid,
            Err(_) => Self::Unchecked,
        }
    }
}

impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Valid => "signature valid",
            Self::Invalid => "signature INVALID",
            Self::Unchecked => "signature unchecked",
        })
    }
}

impl Diagnosis {
    /// A verdict that needed no Interest for `name`.
    pub(crate) fn unasked(name: impl Display, verdict: Verdict, explanation: String) -> Self {
        let (name, cache) = (name.to_string(), "not asked".to_owned());
        Self { name, cache, feed: None, routes: Vec::new(), verdict, explanation }
    }

    pub(crate) fn fields(&self) -> Fields {
        let mut fields = vec![("name", self.name.clone()), ("cache", self.cache.clone())];
        fields.extend(self.feed.clone().map(|feed| ("feed", feed)));
        fields.extend(self.routes.iter().map(|route| ("route", route.clone())));
        fields.push(("result", self.explanation.clone()));
        fields
    }
}
