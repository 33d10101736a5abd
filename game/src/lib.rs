//! Petri, an agar game with no server.

pub mod bots;
pub mod netcode;
pub mod rules;
pub mod session;
pub mod sim;
pub mod views;
