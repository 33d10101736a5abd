//! Petri over Namecast: one state machine, [`Player`], that runs unchanged on sockets and in the
//! simulator. `docs/protocol/petri.md` describes what it says and why.

mod attention;
mod avatar;
mod board;
mod charter;
mod clock;
mod contents;
mod court;
mod dealings;
mod evidence;
mod flights;
mod glimpses;
mod identity;
mod journal;
mod keeper;
mod peers;
mod player;
mod roster;
mod scene;
mod seat;
mod site;
mod sites;
mod stage;
mod suspicion;
#[cfg(test)]
mod tests;
mod trail;
mod wire;

pub use identity::{Colour, PlayerId, Profile};
pub use journal::Record;
pub use player::Player;
pub use scene::{
    Counters, FeedStatus, Input, Life, Moment, Morsel, Notice, Phase, RegionStatus, Scene,
    SeenCell, Spawn, Standing,
};
pub use wire::Item;
