//! One deadline for each of many things.

pub(crate) use namecast_forwarder::Timers;
