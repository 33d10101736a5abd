//! Petri, an agar game with no server.
