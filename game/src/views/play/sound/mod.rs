//! The game's sounds: when each is due, what it is made of, and how it is played.

mod cues;
#[cfg(not(target_family = "wasm"))]
mod speaker;
mod synth;
#[cfg(target_family = "wasm")]
mod web_audio;

pub(super) use self::cues::Cues;
#[cfg(not(target_family = "wasm"))]
pub(in crate::views) use self::speaker::{enable_sound, play};
#[cfg(target_family = "wasm")]
pub(in crate::views) use self::web_audio::{enable_sound, play};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::views) enum Sound {
    /// With the number of pellets that came just before it, which picks the pitch.
    Pellet(u8),
    /// A cell or a blob.
    Eat,
    Split,
    Eject,
    /// On a virus.
    Burst,
    Death,
    RoundEnd,
    Win,
}
