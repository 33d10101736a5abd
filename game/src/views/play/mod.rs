//! The screen of a game under way.

mod arena;
mod camera;
mod chat;
mod controls;
mod death;
#[cfg(test)]
mod fixtures;
mod graph;
mod hints;
mod hud;
mod kill_feed;
mod leaderboard;
mod maps;
mod menu;
mod modes;
mod network;
mod screen;
mod share;
mod sound;
mod status;
mod threats;

pub(super) use screen::Play;
pub(super) use sound::enable_sound;
#[cfg(not(target_family = "wasm"))]
pub(super) use {
    arena::Arena, chat::line as chat_line, kill_feed::KillFeed, leaderboard::leaders, menu::Exit,
};
