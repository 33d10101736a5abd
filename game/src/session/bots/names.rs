//! Bots' names. The first word tells the strength.

use crate::bots::{NAMES, Strength};

/// A count that shares no factor with that of the nouns, so that all pairs come before one repeats.
const ADJECTIVES: usize = 17;
const PAIRS: usize = ADJECTIVES * NAMES.len();

const EASY: &str = "Baby Dozy Lazy Sleepy Dizzy Timid Wee Soft Shy Meek Silly Tiny Woozy Dopey Mild \
                    Giddy Drowsy";
const NORMAL: &str = "Brisk Busy Keen Nimble Lively Spry Eager Perky Quick Alert Zippy Peppy Bold \
                      Agile Plucky Swift Hungry";
const HARD: &str = "Dread Grim Dire Savage Deadly Cruel Feral Fierce Brutal Vicious Lethal Wicked \
                    Killer Evil Rabid Fatal Toxic";
const WALKER: &str = "Stray Lost Roving Adrift Errant Aimless Loose Nomad Vagrant Random Wayward \
                      Roaming Idle Rambling Strolling Drifting Ambling";

/// The name of a process's bot numbered `number`, which is a walker if it has no `strength`. Each
/// process starts at another pair of words, by its `seed`.
pub(super) fn name(seed: u64, number: usize, strength: Option<Strength>) -> String {
    let adjectives = match strength {
        Some(Strength::Easy) => EASY,
        Some(Strength::Normal) => NORMAL,
        Some(Strength::Hard) => HARD,
        None => WALKER,
    };
    let pair = (seed % PAIRS as u64) as usize + number;
    let adjective = adjectives.split(' ').nth(pair % ADJECTIVES).unwrap_or_default();
    let noun = NAMES[pair % NAMES.len()];
    match number / PAIRS {
        0 => format!("{adjective} {noun}"),
        lap => format!("{adjective} {noun} {}", lap + 1),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::netcode::Profile;

    #[test]
    fn no_two_bots_of_a_process_share_a_name_and_none_is_cut() {
        for strength in [None, Some(Strength::Easy), Some(Strength::Normal), Some(Strength::Hard)] {
            let names: BTreeSet<_> = (0..2000).map(|number| name(77, number, strength)).collect();
            assert_eq!(names.len(), 2000);
            assert!(names.iter().all(|name| name.len() <= Profile::MAX_NAME));
        }
    }

    #[test]
    fn no_first_word_stands_for_two_strengths() {
        let words = [EASY, NORMAL, HARD, WALKER].into_iter().flat_map(|it| it.split(' '));
        assert_eq!(words.collect::<BTreeSet<_>>().len(), 4 * ADJECTIVES);
    }

    #[test]
    fn two_processes_of_fourteen_bots_seldom_have_a_namesake() {
        let names = |seed| -> BTreeSet<_> {
            (0..14).map(|number| name(seed, number, Some(Strength::mixed(number)))).collect()
        };
        let clashes = (0..PAIRS as u64).filter(|&seed| !names(0).is_disjoint(&names(seed)));
        assert!(clashes.count() < PAIRS * 7 / 100);
    }
}
