//! The two faces of the game's type. A page has only the part of each that `build.rs` keeps.

#[cfg(not(target_family = "wasm"))]
pub(super) use dejavu::sans_condensed::{bold, regular};

#[cfg(target_family = "wasm")]
pub(super) fn regular() -> &'static [u8] {
    include_bytes!(concat!(env!("OUT_DIR"), "/regular.ttf"))
}

#[cfg(target_family = "wasm")]
pub(super) fn bold() -> &'static [u8] {
    include_bytes!(concat!(env!("OUT_DIR"), "/bold.ttf"))
}
