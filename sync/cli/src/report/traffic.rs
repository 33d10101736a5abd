//! Reports on packets as they pass.

use std::fmt::{self, Display, Formatter};

use namecast_forwarder::{Direction, FaceId};
use serde::{Deserialize, Serialize};

use super::probe::Signature;
use crate::output::Row;

/// One packet on one face.
#[derive(Serialize, Deserialize)]
pub(crate) struct PacketRow {
    /// Since the dump began.
    pub(crate) at_ms: f64,
    pub(crate) face: FaceId,
    pub(crate) direction: Direction,
    pub(crate) packet: PacketKind,
    pub(crate) name: String,
    pub(crate) bytes: usize,
    /// What the name and the headers mean, in words.
    pub(crate) notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) signature: Option<Signature>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PacketKind {
    Interest,
    Data,
    Nack,
}

/// One second's traffic, busiest prefix first.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Rates {
    pub(crate) rates: Vec<Rate>,
    /// Packets that came too fast to be counted.
    pub(crate) missed: u64,
}

/// The traffic under one prefix, over all faces and both directions.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rate {
    pub(crate) prefix: String,
    pub(crate) interests_per_s: u64,
    pub(crate) data_per_s: u64,
    pub(crate) nacks_per_s: u64,
    pub(crate) bytes_per_s: u64,
}

impl Display for PacketRow {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { at_ms, face, name, bytes, .. } = self;
        let direction = match self.direction {
            Direction::In => "from",
            Direction::Out => "to",
        };
        let packet = format!("{:?}", self.packet);
        write!(f, "{:8.3} {direction:>4} {face:<3} {packet:8} {name}  {bytes} B", at_ms / 1000.0)?;
        self.notes.iter().try_for_each(|note| write!(f, ", {note}"))?;
        self.signature.map_or(Ok(()), |signature| write!(f, ", {signature}"))
    }
}

impl Row<5> for Rate {
    const HEADINGS: [&'static str; 5] = ["INTERESTS/S", "DATA/S", "NACKS/S", "BYTES/S", "PREFIX"];

    fn cells(&self) -> [String; 5] {
        let [interests, data, nacks, bytes] =
            [self.interests_per_s, self.data_per_s, self.nacks_per_s, self.bytes_per_s]
                .map(|count| count.to_string());
        [interests, data, nacks, bytes, self.prefix.clone()]
    }
}
