//! Which sounds are due, judged by what the player sees happen to its own cells.

use super::Sound;
use crate::netcode::{Input, Phase, PlayerId, Round, Scene};
use crate::rules::{Mass, Rules};

/// The least seconds between two pellets' sounds, so that a big cell does not rattle.
const PELLET_GAP: f64 = 0.09;
/// The seconds without a pellet after which their melody starts again.
const STREAK_GAP: f64 = 0.8;
/// The seconds within which a split or an eject is taken for the answer to a key.
const ANSWER_TIME: f64 = 0.4;

#[derive(Default)]
pub(in crate::views::play) struct Cues {
    /// The player's mass and number of cells in the last frame, if it was alive.
    body: Option<(Mass, usize)>,
    /// When the last pellet sounded, and how many came before it in a row.
    pellet: Option<(f64, u8)>,
    split_asked: Option<f64>,
    eject_asked: Option<f64>,
    /// The last sound that the round has called for.
    round: Option<Sound>,
}

impl Cues {
    pub(in crate::views::play) fn note_input(&mut self, time: f64, input: &Input) {
        match input {
            Input::Split => self.split_asked = Some(time),
            Input::Eject => self.eject_asked = Some(time),
            _ => {}
        }
    }

    /// The scene shows a meal before it is granted, so its sound comes with no delay.
    pub(in crate::views::play) fn of_scene(
        &mut self,
        time: f64,
        scene: &Scene,
        rules: &Rules,
    ) -> Option<Sound> {
        let own = || scene.cells.iter().filter(|cell| cell.own);
        let (mass, cells) = (own().map(|cell| cell.mass).sum::<Mass>(), own().count());
        let body = (scene.phase == Phase::Alive).then_some((mass, cells));
        let (mass_before, cells_before) = std::mem::replace(&mut self.body, body)?;
        let is_asked = |at: Option<f64>| at.is_some_and(|at| time < at + ANSWER_TIME);
        // To a giant, a dozen pellets in one frame are no meal.
        let meal = rules.start_mass.scaled(0.9).max(mass.scaled(0.02));
        match scene.phase {
            Phase::Dead => Some(Sound::Death),
            _ if body.is_none() => None,
            _ if cells > cells_before && is_asked(self.split_asked) => Some(Sound::Split),
            _ if cells > cells_before => Some(Sound::Burst),
            _ if mass - mass_before >= meal => Some(Sound::Eat),
            _ if mass - mass_before > rules.pellet_mass.scaled(0.5) => self.pellet(time),
            _ if mass_before - mass > rules.eject_cost.scaled(0.5) => {
                is_asked(self.eject_asked).then_some(Sound::Eject)
            }
            _ => None,
        }
    }

    pub(in crate::views::play) fn of_round(
        &mut self,
        round: Option<&Round>,
        own: Option<PlayerId>,
    ) -> Option<Sound> {
        let due = round.filter(|round| round.is_over).map(|round| match &round.winner {
            Some(winner) if Some(winner.player) == own => Sound::Win,
            _ => Sound::RoundEnd,
        });
        let last = std::mem::replace(&mut self.round, due);
        due.filter(|_| last != due)
    }

    fn pellet(&mut self, time: f64) -> Option<Sound> {
        let streak = match self.pellet {
            Some((last, _)) if time < last + PELLET_GAP => return None,
            Some((last, streak)) if time < last + STREAK_GAP => streak.wrapping_add(1),
            _ => 0,
        };
        self.pellet = Some((time, streak));
        Some(Sound::Pellet(streak))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::Sound::*;
    use super::*;
    use crate::netcode::Winner;
    use crate::views::play::fixtures::{cell, player, profile, scene};

    #[test]
    fn a_life_sounds_as_it_goes() {
        let frames: [(f64, Option<Input>, &[f64], _); 13] = [
            (0.0, None, &[100.0], None),
            (1.0, None, &[101.0], Some(Pellet(0))),
            (1.02, None, &[102.0], None),
            (1.2, None, &[103.0], Some(Pellet(1))),
            (3.0, None, &[104.0], Some(Pellet(0))),
            (4.0, None, &[103.8], None),
            (5.0, None, &[150.0], Some(Eat)),
            (6.0, Some(Input::Eject), &[132.0], Some(Eject)),
            (7.0, Some(Input::Split), &[66.0, 66.0], Some(Split)),
            (8.0, Some(Input::Split), &[66.0, 66.0], None),
            (9.0, None, &[66.0], None),
            (10.0, None, &[80.0, 40.0, 40.0], Some(Burst)),
            (11.0, None, &[], Some(Death)),
        ];
        let mut cues = Cues::default();
        for (time, input, masses, sound) in frames.into_iter().chain([(12.0, None, &[][..], None)])
        {
            input.iter().for_each(|input| cues.note_input(time, input));
            let mut scene = scene(masses.iter().map(|&mass| cell(1, mass, 0.0)).collect());
            scene.phase = if masses.is_empty() { Phase::Dead } else { Phase::Alive };
            assert_eq!(cues.of_scene(time, &scene, &Rules::default()), sound, "at {time} s");
        }
    }

    #[test]
    fn a_round_rings_once_and_only_its_winner_hears_more() {
        let round = |(is_over, winner): (bool, Option<u8>)| Round {
            number: 1,
            is_over,
            left: Duration::ZERO,
            last_walls: scene(Vec::new()).walls,
            winner: winner.map(|it| Winner {
                player: player(it),
                profile: profile(it),
                mass: Mass::ZERO,
            }),
        };
        let rounds =
            [2, 1].map(|won| [(false, None), (true, None), (true, Some(won)), (true, Some(won))]);
        let mut cues = Cues::default();
        let heard = rounds
            .as_flattened()
            .iter()
            .filter_map(|&it| cues.of_round(Some(&round(it)), Some(player(1))));
        assert_eq!(heard.collect::<Vec<_>>(), [RoundEnd, RoundEnd, Win]);
    }
}
