//! Operating a relay.
