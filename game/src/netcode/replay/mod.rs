//! Recordings of what a player saw.
