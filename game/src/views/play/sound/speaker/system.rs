//! Sound on Windows and macOS.

use std::convert::Infallible;
use std::thread;

use anyhow::Context;
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{OutputCallbackInfo, StreamConfig};
use tracing::debug;

use super::Mixer;

/// Plays what `mixer` gives, unless the device cannot be opened.
pub(super) fn run(mut mixer: Mixer) -> anyhow::Result<Infallible> {
    let device = cpal::default_host().default_output_device().context("no audio device")?;
    let config: StreamConfig = device.default_output_config()?.into();
    debug!(?config, "opened the audio device");
    let (rate, channels) = (config.sample_rate, usize::from(config.channels));
    let fill = move |frames: &mut [f32], _: &OutputCallbackInfo| {
        for (frame, sample) in frames.chunks_mut(channels).zip(mixer.samples(rate)) {
            frame.fill(sample);
        }
    };
    let stream =
        device.build_output_stream(config, fill, |error| debug!("audio: {error}"), None)?;
    stream.play()?;
    loop {
        thread::park();
    }
}
