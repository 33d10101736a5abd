//! The screen of a game under way.

mod arena;
mod camera;
mod chat;
mod controls;
mod death;
mod hud;
mod maps;
mod menu;
mod modes;
mod network;
mod pellets;
mod screen;
mod share;
mod status;

#[cfg(not(target_family = "wasm"))]
pub(super) use menu::Exit;
pub(super) use screen::Play;
