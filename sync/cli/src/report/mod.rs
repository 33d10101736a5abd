//! What the daemon reports. Each type is both a row on the control socket and a `--json` result,
//! and knows how it reads as text.

mod collection;
mod listing;
mod member;
mod node;
mod probe;
mod traffic;

pub(crate) use self::collection::{Entry, Event, Imported, Invitation, Object, Replica};
pub(crate) use self::listing::{Item, Listing};
pub(crate) use self::member::{Member, Revocation, Role};
pub(crate) use self::node::{Face, Link, Peer, Punch, Status};
pub(crate) use self::probe::{Content, Diagnosis, ProbeAnswer, Signature, Verdict};
pub(crate) use self::traffic::{PacketKind, PacketRow, Rate, Rates};
