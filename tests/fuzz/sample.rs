//! A quick, seeded sample of what `tests/fuzz/run` does at length.

mod game;
mod meter;
mod targets;

use targets::TARGETS;

/// Bytes at which lengths and tags change their meaning.
const EDGES: [u8; 10] = [0, 1, 2, 0x7f, 0x80, 0xfb, 0xfc, 0xfd, 0xfe, 0xff];

/// One test, because the meter counts the whole process.
#[test]
fn damaged_input_neither_panics_a_decoder_nor_makes_it_allocate_much() {
    let mut rng = fastrand::Rng::with_seed(1);
    for target in TARGETS {
        println!("{}", target.name);
        for seed in (target.seeds)() {
            (target.run)(&seed);
            for _ in 0..150 {
                let mut input = seed.to_vec();
                let at = rng.usize(..input.len());
                match rng.u8(..4) {
                    0 => input.truncate(at),
                    1 => input[at] = rng.u8(..),
                    2 => input[at] = EDGES[rng.usize(..EDGES.len())],
                    // A length of about a million, in bincode's form.
                    _ => drop(input.splice(at..=at, [0xfc, 0, 0, 0x10, 0])),
                }
                (target.run)(&input);
            }
        }
    }
}
