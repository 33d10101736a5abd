//! What teams, rounds and parties add to a player.

mod ballots;
mod party;
mod rounds;
mod teams;

pub use self::ballots::Winner;
pub(crate) use self::party::Party;
pub use self::rounds::Round;
pub(crate) use self::rounds::Rounds;
pub(crate) use self::teams::{TeamChat, team_masses};
