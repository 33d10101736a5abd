//! The forwarder's tables as NFD's status datasets, which `nfdc` reads.

use std::time::Duration;

use bytes::Bytes;
use namecast_names::tlv::{Element, Reader, Writer};
use namecast_names::{Component, Name};

use super::codec::{COST, FACE_ID, FLAGS, ORIGIN, STRATEGY, is_command, strategy_name};
use super::server::CHILD_INHERIT;
use crate::face::{FaceId, Transport};
use crate::plane::Plane;
use crate::report::{FaceInfo, PacketCounts};
use crate::route::{Origin, Strategy};

/// The types from 128 to 135 have another meaning in each dataset.
const ENTRY: u64 = 128;
const NEXT_HOP: u64 = 129;

const VERSION: u64 = 128;
const STARTED: u64 = 129;
const NOW: u64 = 130;
const NAME_TREE_ENTRIES: u64 = 131;
const FIB_ENTRIES: u64 = 132;
const PIT_ENTRIES: u64 = 133;
const MEASUREMENTS: u64 = 134;
const CS_ENTRIES: u64 = 135;
const SATISFIED: u64 = 153;
const UNSATISFIED: u64 = 154;

const FACE_FILTER: u64 = 150;
const URI: u64 = 114;
const LOCAL_URI: u64 = 129;
const SCHEME: u64 = 131;
const SCOPE: u64 = 132;
const PERSISTENCY: u64 = 133;
const LINK_TYPE: u64 = 134;
const IN_INTERESTS: u64 = 144;
const IN_DATA: u64 = 145;
const OUT_INTERESTS: u64 = 146;
const OUT_DATA: u64 = 147;
const IN_BYTES: u64 = 148;
const OUT_BYTES: u64 = 149;
const IN_NACKS: u64 = 151;
const OUT_NACKS: u64 = 152;

const HITS: u64 = 129;
const MISSES: u64 = 130;
const CAPACITY: u64 = 131;

const ON_DEMAND: u64 = 1;
const PERMANENT: u64 = 2;
const POINT_TO_POINT: u64 = 0;
const ADMITS_AND_SERVES: u64 = 0b11;
/// NFD's origins of routes: an application, and its routing daemon.
const FROM_APP: u64 = 0;
const FROM_ROUTING: u64 = 128;

#[derive(Clone, Debug)]
pub(crate) enum Dataset {
    General,
    /// Those that have every field of this filter.
    Faces(Bytes),
    /// It is empty, since the forwarder does not know what its driver listens on.
    Channels,
    Fib,
    Rib,
    Cs,
    Strategies,
}

impl Dataset {
    /// The dataset that a local client asks for by `name`.
    #[inline]
    pub(crate) fn of(plane: &Plane, from: FaceId, name: &Name) -> Option<Self> {
        if !is_command(name) || !plane.links.get(from)?.is_client() {
            return None;
        }
        Some(match [name.get(2)?, name.get(3)?].map(Component::value) {
            [b"status", b"general"] => Self::General,
            [b"faces", b"list"] => Self::Faces(Bytes::new()),
            [b"faces", b"query"] => {
                let filter = Element::whole(name.get(4)?.value(), FACE_FILTER).ok()?;
                Self::Faces(Bytes::copy_from_slice(filter.value))
            }
            [b"faces", b"channels"] => Self::Channels,
            [b"fib", b"list"] => Self::Fib,
            [b"rib", b"list"] => Self::Rib,
            [b"cs", b"info"] => Self::Cs,
            [b"strategy-choice", b"list"] => Self::Strategies,
            _ => return None,
        })
    }

    /// `unix` is the time of day.
    pub(crate) fn encode(
        self,
        plane: &Plane,
        pit: usize,
        uptime: Duration,
        unix: Duration,
    ) -> Bytes {
        let mut writer = Writer::default();
        match self {
            Self::General => general(&mut writer, plane, pit, uptime, unix),
            Self::Faces(filter) => faces(&mut writer, plane, &filter),
            Self::Channels => {}
            Self::Fib => routes(&mut writer, plane, false),
            Self::Rib => routes(&mut writer, plane, true),
            Self::Cs => content_store(&mut writer, plane),
            Self::Strategies => strategies(&mut writer, plane),
        }
        writer.finish()
    }
}

fn general(writer: &mut Writer, plane: &Plane, pit: usize, uptime: Duration, unix: Duration) {
    let counters = plane.links.outbox.counters;
    writer.element(VERSION, concat!("namecast-", env!("CARGO_PKG_VERSION")).as_bytes());
    writer.millis(STARTED, unix.saturating_sub(uptime)).millis(NOW, unix);
    numbers(
        writer,
        &[
            (NAME_TREE_ENTRIES, 0),
            (FIB_ENTRIES, plane.fib.len() as u64),
            (PIT_ENTRIES, pit as u64),
            (MEASUREMENTS, 0),
            (CS_ENTRIES, plane.store.len() as u64),
            (IN_INTERESTS, counters.interests_in),
            (IN_DATA, counters.data_in),
            (IN_NACKS, counters.nacks_in),
            (OUT_INTERESTS, counters.interests_out),
            (OUT_DATA, counters.data_out),
            (OUT_NACKS, counters.nacks_out),
            (SATISFIED, counters.satisfied),
            (UNSATISFIED, counters.expired),
        ],
    );
}

fn faces(writer: &mut Writer, plane: &Plane, filter: &[u8]) {
    for info in plane.links.infos() {
        let packets = plane.links.get(info.id).map(|face| face.packets).unwrap_or_default();
        let fields = face_fields(&info, packets);
        let has = |wanted: Element| match wanted.kind {
            SCHEME => wanted.value == scheme(&info).as_bytes(),
            _ => Reader::new(&fields).flatten().any(|field| field.wire == wanted.wire),
        };
        if Reader::new(filter).flatten().all(has) {
            writer.element(ENTRY, &fields);
        }
    }
}

fn face_fields(face: &FaceInfo, packets: PacketCounts) -> Bytes {
    let mut writer = Writer::default();
    writer.number(FACE_ID, face.id.into()).element(URI, face.uri.as_bytes());
    writer.element(LOCAL_URI, format!("{}://", scheme(face)).as_bytes());
    let is_permanent = face.dialled || face.transport == Transport::App;
    numbers(
        &mut writer,
        &[
            (SCOPE, face.local.into()),
            (PERSISTENCY, if is_permanent { PERMANENT } else { ON_DEMAND }),
            (LINK_TYPE, POINT_TO_POINT),
            (IN_INTERESTS, packets.interests_in),
            (IN_DATA, packets.data_in),
            (IN_NACKS, packets.nacks_in),
            (OUT_INTERESTS, packets.interests_out),
            (OUT_DATA, packets.data_out),
            (OUT_NACKS, packets.nacks_out),
            (IN_BYTES, face.traffic.bytes_in),
            (OUT_BYTES, face.traffic.bytes_out),
            (FLAGS, 0),
        ],
    );
    writer.finish()
}

fn scheme(face: &FaceInfo) -> &str {
    face.uri.split_once(':').map_or("", |(scheme, _)| scheme)
}

/// One table serves as both. The RIB's form also says who made each route.
fn routes(writer: &mut Writer, plane: &Plane, as_rib: bool) {
    for (prefix, hops) in plane.fib.entries() {
        writer.nested(ENTRY, |entry| {
            entry.raw(&prefix.encode());
            for hop in hops {
                let (face, cost) = ((FACE_ID, hop.face.into()), (COST, hop.cost));
                let origin = if hop.origin == Origin::Routing { FROM_ROUTING } else { FROM_APP };
                let route = [face, (ORIGIN, origin), cost, (FLAGS, CHILD_INHERIT)];
                let next_hop = [face, cost];
                entry.nested(NEXT_HOP, |it| numbers(it, if as_rib { &route } else { &next_hop }));
            }
        });
    }
}

fn content_store(writer: &mut Writer, plane: &Plane) {
    let (config, counters) = (&plane.config, plane.links.outbox.counters);
    let fields = [
        (CAPACITY, config.limits.cs_packets as u64),
        (FLAGS, if config.caching { ADMITS_AND_SERVES } else { 0 }),
        (CS_ENTRIES, plane.store.len() as u64),
        (HITS, counters.cs_hits),
        (MISSES, counters.cs_misses),
    ];
    writer.nested(ENTRY, |entry| numbers(entry, &fields));
}

fn strategies(writer: &mut Writer, plane: &Plane) {
    let (mut all, root) = (plane.fib.strategies(), Name::EMPTY);
    if all.first().is_none_or(|(prefix, _)| !prefix.is_empty()) {
        all.insert(0, (&root, Strategy::default()));
    }
    for (prefix, strategy) in all {
        writer.nested(ENTRY, |entry| {
            entry.raw(&prefix.encode()).element(STRATEGY, &strategy_name(strategy).encode());
        });
    }
}

fn numbers(writer: &mut Writer, fields: &[(u64, u64)]) {
    for &(kind, number) in fields {
        writer.number(kind, number);
    }
}
