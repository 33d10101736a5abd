//! Values that do not fit a packet. They travel as objects that are served from memory.

mod fetch;
mod served;

pub(super) use self::fetch::ValueFetch;
pub(super) use self::served::ServedValues;
