//! Plays sounds on this machine, from a thread of its own so that no frame waits for the device.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use eframe::egui::{Context, Id};
use tracing::{debug, info, trace};

use super::Sound;

/// The most sounds that wait for the device.
const MAX_WAITING: usize = 8;

/// Lets all that is shown in `ctx` make sound. The device is opened for the first one.
pub(in crate::views) fn enable_sound(ctx: &Context) {
    let (sender, sounds) = mpsc::sync_channel(MAX_WAITING);
    ctx.data_mut(|data| data.insert_temp::<SyncSender<Sound>>(Id::NULL, sender));
    thread::spawn(move || {
        let Ok(first) = sounds.recv() else { return };
        match open(Mixer { first: Some(first), sounds, due: VecDeque::new() }) {
            Ok(_stream) => {
                debug!("opened the audio device");
                loop {
                    thread::park();
                }
            }
            Err(error) => info!("playing without sound: {error:#}"),
        }
    });
}

pub(in crate::views) fn play(ctx: &Context, sound: Sound) {
    if let Some(sender) = ctx.data(|data| data.get_temp::<SyncSender<Sound>>(Id::NULL))
        && let Err(error) = sender.try_send(sound)
    {
        trace!(?sound, "dropped a sound: {error}");
    }
}

struct Mixer {
    first: Option<Sound>,
    sounds: Receiver<Sound>,
    /// The sum of all that is still to be heard.
    due: VecDeque<f32>,
}

impl Mixer {
    /// The next samples, for as long as they are wanted.
    fn samples(&mut self, rate: u32) -> impl Iterator<Item = f32> {
        for sound in self.first.take().into_iter().chain(self.sounds.try_iter()) {
            let samples = sound.samples(rate);
            self.due.resize(self.due.len().max(samples.len()), 0.0);
            self.due.iter_mut().zip(samples).for_each(|(sum, sample)| *sum += sample);
        }
        std::iter::repeat_with(|| self.due.pop_front().map_or(0.0, f32::tanh))
    }
}

/// PulseAudio's protocol, which PipeWire speaks too, needs no C library.
#[cfg(not(any(windows, target_os = "macos")))]
fn open(mut mixer: Mixer) -> anyhow::Result<impl Sized> {
    use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
    use pulseaudio::protocol::{ChannelMap, PlaybackStreamParams, SampleFormat, SampleSpec};
    use pulseaudio::{AsPlaybackSource, Client};

    const RATE: u32 = 48_000;
    const LATENCY_MS: u32 = 50;

    let params = PlaybackStreamParams {
        sample_spec: SampleSpec { format: SampleFormat::Float32Le, channels: 1, sample_rate: RATE },
        channel_map: ChannelMap::mono(),
        buffer_attr: BufferAttr {
            target_length: 4 * RATE * LATENCY_MS / 1000,
            ..Default::default()
        },
        flags: StreamFlags { adjust_latency: true, ..Default::default() },
        ..Default::default()
    };
    let fill = move |bytes: &mut [u8]| {
        for (slot, sample) in bytes.as_chunks_mut().0.iter_mut().zip(mixer.samples(RATE)) {
            *slot = sample.to_le_bytes();
        }
        bytes.len()
    };
    let client = Client::from_env(c"Petri")?;
    let stream = client.create_playback_stream(params, fill.as_playback_source());
    let stream = tokio::runtime::Builder::new_current_thread().build()?.block_on(stream)?;
    Ok((client, stream))
}

#[cfg(any(windows, target_os = "macos"))]
fn open(mut mixer: Mixer) -> anyhow::Result<impl Sized> {
    use anyhow::Context as _;
    use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};

    let device = cpal::default_host().default_output_device().context("no audio device")?;
    let config: cpal::StreamConfig = device.default_output_config()?.into();
    let (rate, channels) = (config.sample_rate, usize::from(config.channels));
    let fill = move |frames: &mut [f32], _: &cpal::OutputCallbackInfo| {
        for (frame, sample) in frames.chunks_mut(channels).zip(mixer.samples(rate)) {
            frame.fill(sample);
        }
    };
    let stream =
        device.build_output_stream(config, fill, |error| debug!("audio: {error}"), None)?;
    stream.play()?;
    Ok(stream)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sounds_overlap_without_clipping_and_leave_silence() {
        let (sender, sounds) = mpsc::sync_channel(MAX_WAITING);
        let mut mixer = Mixer { first: Some(Sound::Eat), sounds, due: VecDeque::new() };
        (0..MAX_WAITING).for_each(|_| sender.try_send(Sound::Eat).unwrap());
        let mut heard: Vec<_> = mixer.samples(8000).take(100).collect();
        heard.extend(mixer.samples(8000).take(7900));
        let alone = Sound::Eat.samples(8000);
        assert!(heard.iter().zip(&alone).all(|(all, one)| (all - (9.0 * one).tanh()).abs() < 1e-4));
        assert!(heard[alone.len()..].iter().all(|&sample| sample == 0.0));
    }
}
