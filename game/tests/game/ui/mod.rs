//! Clicks through the client, which plays on real nodes over loopback.

mod lobby;
mod play;
mod window;
