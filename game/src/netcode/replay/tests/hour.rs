//! The figures of a long recording, for `docs/petri-replay.md`.

#![expect(clippy::disallowed_methods, reason = "it measures")]

use std::io::Write;

use super::*;
use crate::netcode::replay::Playback;
use crate::session::{DEFAULT_WORLD, definition_called};

fn timed<R>(work: impl FnOnce() -> R) -> (R, Duration) {
    let began = std::time::Instant::now();
    (work(), began.elapsed())
}

#[test]
#[ignore = "a measurement"]
fn an_hour_of_a_busy_game() {
    const SPAN: Duration = Duration::from_secs(120);
    let mut game = TestGame::new(definition_called(DEFAULT_WORLD), Some(Kind::Hunter), 1);
    (1..40).for_each(|number| _ = game.add(&format!("Bot {number}"), Some(Kind::Hunter)));
    (0..SPAN.as_secs()).for_each(|_| game.run(1.0));
    let key = game.key.clone();
    let (header, entries) = contents(&game.finish());
    let again = |lap| entries.iter().map(move |(time, entry)| (*time + SPAN * lap, entry.clone()));
    let bytes = compose(&key, &header, (0..30).flat_map(again).collect());
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&bytes).unwrap();

    let (replay, opening) = timed(|| Replay::open(file).unwrap());
    let (verdict, checking) = timed(|| replay.verify());
    assert_eq!(verdict.rejected, 0);
    let mut playback = Playback::of(replay);
    let mut seek = |second| timed(|| while !playback.go_to(Duration::from_secs(second)) {}).1;
    let mut seeks: Vec<_> = (1..=21).map(|step| seek(step * 163)).collect();
    seeks.sort();
    println!("{} MB, {} packets", bytes.len() / 1_000_000, verdict.verified);
    println!(
        "open {opening:.2?}, verify {checking:.2?}, seek {:.0?} to {:.0?}",
        seeks[10], seeks[20]
    );
}
