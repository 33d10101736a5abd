//! Each sound as a few soft sine tones.

use std::f32::consts::TAU;

use super::Sound;

/// The semitones that a run of pellets goes through: a pentatonic scale, so that any two agree.
const MELODY: [f32; 8] = [0.0, 2.0, 4.0, 7.0, 9.0, 7.0, 4.0, 2.0];
/// The seconds in which a tone swells. Any faster would click.
const ATTACK: f32 = 0.006;

struct Tone {
    start: f32,
    seconds: f32,
    /// The semitones above middle C at its start and its end.
    pitch: [f32; 2],
    volume: f32,
}

impl Sound {
    /// Its samples, in mono at `rate` a second.
    pub(super) fn samples(self, rate: u32) -> Vec<f32> {
        let mut samples = Vec::new();
        self.tones().iter().for_each(|tone| tone.add_to(&mut samples, rate as f32));
        samples
    }

    fn tones(self) -> Vec<Tone> {
        let glide = |pitch, seconds, volume| vec![Tone { start: 0.0, seconds, pitch, volume }];
        // Notes that start `gap` seconds apart, each bent by `bend` semitones.
        let run = |notes: &[f32], gap: f32, bend: f32, seconds, volume| {
            let tone = |(index, &note): (u8, &f32)| Tone {
                start: gap * f32::from(index),
                seconds,
                pitch: [note, note + bend],
                volume,
            };
            (0..).zip(notes).map(tone).collect()
        };
        match self {
            Self::Pellet(streak) => {
                let note = 12.0 + MELODY[usize::from(streak) % MELODY.len()];
                glide([note - 1.0, note + 1.0], 0.07, 0.06)
            }
            Self::Eat => run(&[-8.0, 0.0], 0.07, 12.0, 0.17, 0.2),
            Self::Split => glide([0.0, 19.0], 0.16, 0.18),
            Self::Eject => glide([7.0, -5.0], 0.08, 0.11),
            Self::Burst => run(&[-10.0, 14.0, 5.0, 19.0, 9.0, 16.0, 2.0], 0.035, -7.0, 0.14, 0.15),
            Self::Death => run(&[3.0, -1.0, -5.0], 0.15, -2.0, 0.5, 0.18),
            Self::RoundEnd => run(&[16.0, 12.0], 0.22, 0.0, 0.7, 0.16),
            Self::Win => run(&[7.0, 12.0, 16.0, 19.0, 24.0], 0.11, 0.0, 0.6, 0.14),
        }
    }
}

impl Tone {
    fn add_to(&self, samples: &mut Vec<f32>, rate: f32) {
        let (first, count) = ((self.start * rate) as usize, (self.seconds * rate) as usize);
        samples.resize(samples.len().max(first + count), 0.0);
        let [from, to] = self.pitch.map(|semitones| 261.63 * (semitones / 12.0).exp2());
        let mut turns = 0.0_f32;
        for (index, sample) in samples[first..first + count].iter_mut().enumerate() {
            let share = index as f32 / count as f32;
            let envelope = (share * self.seconds / ATTACK).min(1.0) * (1.0 - share).powi(3);
            // A little of the octave carries a low tone through a small speaker.
            let (sin, cos) = (TAU * turns).sin_cos();
            *sample += self.volume * envelope * sin * (1.0 + 0.5 * cos);
            turns = (turns + (from + (to - from) * share) / rate).fract();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Sound::*;

    #[test]
    fn every_sound_is_audible_short_and_far_from_clipping_and_has_no_click() {
        for sound in [Pellet(0), Pellet(255), Eat, Split, Eject, Burst, Death, RoundEnd, Win] {
            let samples = sound.samples(48_000);
            let peak = samples.iter().fold(0.0, |peak, it| it.abs().max(peak));
            assert!((0.03..0.4).contains(&peak), "{sound:?} peaks at {peak}");
            assert!(samples.len() < 60_000, "{sound:?}");
            let padded = [&[0.0], &samples[..], &[0.0]].concat();
            let jump = padded.windows(2).fold(0.0, |jump, it| (it[1] - it[0]).abs().max(jump));
            assert!(jump < 0.25 * peak, "{sound:?} jumps by {jump}");
        }
    }

    #[test]
    fn a_run_of_pellets_climbs_and_is_in_tune_at_any_rate() {
        let cycles = |streak, rate| {
            Pellet(streak).samples(rate).windows(2).filter(|it| it[0] < 0.0 && it[1] >= 0.0).count()
        };
        // The C above middle C makes 36.6 cycles in 0.07 s.
        assert_eq!([cycles(0, 44_100), cycles(0, 96_000)], [36, 36]);
        assert!((0..4).all(|streak| cycles(streak, 44_100) < cycles(streak + 1, 44_100)));
    }
}
