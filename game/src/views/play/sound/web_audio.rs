//! Plays sounds in a browser, which allows that only after a click, a tap or a key.

use std::cell::OnceCell;

use eframe::egui::Context;
use tracing::debug;
use wasm_bindgen::prelude::*;
use web_sys::{AudioContext, AudioContextState};

use super::Sound;

const RATE: u32 = 44_100;

thread_local! {
    static AUDIO: OnceCell<Result<AudioContext, JsValue>> = const { OnceCell::new() };
}

/// Lets the page make sound, from its next gesture on.
pub(in crate::views) fn enable_sound() {
    // A phone suspends audio again after a call, so this goes on listening.
    let unlock = Closure::<dyn Fn()>::new(|| {
        AUDIO.with(|audio| {
            drop(audio.get_or_init(AudioContext::new).as_ref().map(|it| it.resume()))
        });
    });
    let (unlock, window) = (unlock.into_js_value(), web_sys::window());
    for (window, gesture) in window.iter().cycle().zip(["click", "touchend", "keydown"]) {
        // The canvas stops its events from bubbling, so they are caught on the way down.
        window
            .add_event_listener_with_callback_and_bool(gesture, unlock.unchecked_ref(), true)
            .unwrap_or_else(|error| debug!(?error, "cannot listen for a gesture"));
    }
}

pub(in crate::views) fn play(_: &Context, sound: Sound) {
    AUDIO.with(|audio| match audio.get() {
        Some(Ok(audio)) if audio.state() == AudioContextState::Running => {
            start(audio, sound).unwrap_or_else(|error| debug!(?error, "cannot play a sound"));
        }
        _ => debug!("dropped a sound: the page may not make any"),
    });
}

fn start(audio: &AudioContext, sound: Sound) -> Result<(), JsValue> {
    let samples = sound.samples(RATE);
    let buffer = audio.create_buffer(1, samples.len() as u32, RATE as f32)?;
    buffer.copy_to_channel(&samples, 0)?;
    let source = audio.create_buffer_source()?;
    source.set_buffer(Some(&buffer));
    source.connect_with_audio_node(&audio.destination())?;
    source.start()
}
