//! Petri over Namecast: one state machine, [`Player`], that runs unchanged on sockets and in the
//! simulator. `docs/protocol/petri.md` describes what it sends and why.
//!
//! Each module may use only those above it in this table, and a test checks that.
//!
//! | Module | Its job |
//! |---|---|
//! | `wire` | Messages, ids, and the names of feeds and collections |
//! | `tap` | Copies of signed packets, for a recording |
//! | `local` | This player's key, feed and clock |
//! | `prediction` | Where a cell is between two messages |
//! | `transfers` | Claims, the replies to them, and offers in flight |
//! | `peers` | The players whose snapshots are followed |
//! | `avatar` | This player's cells and snapshots |
//! | `regions` | Rosters, keepers and contents |
//! | `view` | The scene, collisions, the leaderboard, and whom to follow |
//! | `modes` | Teams, rounds and parties |
//! | `fair_play` | Evidence, strikes, votes and convictions |
//! | `player` | The public type, which passes each event to the others |
//! | `replay` | Recording what a player saw, and checking and playing that |

mod avatar;
mod fair_play;
mod local;
mod modes;
mod peers;
mod player;
mod prediction;
mod regions;
pub mod replay;
mod tap;
#[cfg(test)]
mod tests;
mod transfers;
mod view;
mod wire;

pub use avatar::{Counters, Life, Record};
pub use modes::{Round, Winner};
pub use player::{Input, News, Notice, Player, Spawn};
pub use prediction::Moment;
pub use transfers::Morsel;
pub use view::{FeedStatus, Phase, RegionStatus, Scene, SeenCell, Standing};
#[cfg(any(feature = "window", feature = "browser"))]
pub(crate) use wire::MAX_CHAT;
#[cfg(any(feature = "native", feature = "browser"))]
pub(crate) use wire::party_number;
pub use wire::{Colour, Item, PlayerId, Profile, Team};
