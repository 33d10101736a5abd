//! Plays sounds on this machine, from a thread of its own so that no frame waits for the device.

#[cfg_attr(any(windows, target_os = "macos"), path = "system.rs")]
#[cfg_attr(not(any(windows, target_os = "macos")), path = "pulse.rs")]
mod device;

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use eframe::egui::{Context, Id};
use tracing::{info, trace};

use super::Sound;

/// The most sounds that wait for the device.
const MAX_WAITING: usize = 8;

/// Lets all that is shown in `ctx` make sound. The device is opened for the first one.
pub(in crate::views) fn enable_sound(ctx: &Context) {
    let (sender, sounds) = mpsc::sync_channel(MAX_WAITING);
    ctx.data_mut(|data| data.insert_temp::<SyncSender<Sound>>(Id::NULL, sender));
    thread::spawn(move || {
        let Ok(first) = sounds.recv() else { return };
        let Err(error) = device::run(Mixer { first: Some(first), sounds, due: VecDeque::new() });
        info!("playing without sound: {error:#}");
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
