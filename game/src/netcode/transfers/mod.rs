//! How an item changes owner: an eater claims it and its owner replies, or a thrower offers it.

mod claims;
mod morsel;
mod projectiles;
mod replies;

pub(crate) use claims::{Claims, REPEAT_FOR, can_wait};
pub use morsel::Morsel;
pub(crate) use morsel::mass_of;
pub(crate) use projectiles::Projectiles;
pub(crate) use replies::Replies;
