//! Files that were changed, cut or made up.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::atomic::Ordering;
use std::sync::mpsc;

use namecast::Bytes;

use super::*;
use crate::netcode::replay::Playback;
use crate::netcode::tap::{Overview, Tap, Tapped};
use crate::netcode::wire::{Item, Position};
use crate::rules::{Mass, Region};

/// About 3 kB, with a name, snapshots and states.
fn small(seed: u64) -> Vec<u8> {
    let mut game = TestGame::new(tiny_world(), None, seed);
    game.run(1.5);
    game.finish()
}

#[test]
fn a_change_to_any_byte_is_caught_and_loses_at_most_its_block() {
    let bytes = small(1);
    let (frames, blocks) = (frames(&bytes), open(&bytes).unwrap().index().blocks.len());
    assert!(blocks >= 4 && frames.last().unwrap().end == bytes.len());
    for offset in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[offset] ^= 1 << (offset % 8);
        let Ok(replay) = open(&changed) else {
            assert!(offset < frames[0].end, "{offset}");
            continue;
        };
        let verdict = replay.first_verdict();
        assert_eq!((verdict.rejected, verdict.cut_off), (1, false), "{offset}");
        assert_eq!(replay.index().blocks.len(), blocks - 1, "{offset}");
        let frame = frames[1..].iter().find(|it| it.contains(&offset)).unwrap();
        assert_eq!(verdict.first_fault.unwrap().offset, frame.start as u64);
    }
}

#[test]
fn a_cut_at_any_offset_plays_every_whole_block_and_rejects_nothing() {
    let bytes = small(1);
    let (frames, mut verified) = (frames(&bytes), 0);
    for length in 0..bytes.len() {
        let replay = match open(&bytes[..length]) {
            Ok(replay) => replay,
            Err(ReplayError::Empty | ReplayError::HeaderCutOff) if length < frames[0].end => {
                continue;
            }
            Err(error) => panic!("{length}: {error}"),
        };
        let whole = frames[1..].iter().filter(|it| it.end <= length).count();
        assert_eq!(replay.index().blocks.len(), whole, "{length}");
        let is_border = frames.iter().any(|it| it.end == length);
        let verdict = if is_border { replay.verify() } else { replay.first_verdict() };
        assert_eq!((verdict.rejected, verdict.cut_off), (0, true), "{length}");
        if is_border {
            assert!(verdict.verified >= verified);
            verified = verdict.verified;
            assert!(Playback::of(replay.clone()).go_to(replay.duration()));
        }
    }
    let whole = open(&bytes).unwrap().verify();
    assert_eq!((whole.verified, whole.cut_off), (verified, false));
    assert!(verified >= 4);
}

#[test]
fn a_length_that_reaches_past_the_end_is_no_cut() {
    let mut bytes = small(1);
    let length = frames(&bytes)[2].start + 4;
    bytes[length..length + 4].copy_from_slice(&[0xff, 0xff, 0, 0]);
    let verdict = open(&bytes).unwrap().verify();
    assert_eq!((verdict.rejected, verdict.cut_off), (1, false));
}

#[test]
fn blocks_that_are_removed_repeated_moved_or_borrowed_are_caught() {
    let (bytes, other) = (small(1), small(2));
    let (frames, borrowed) = (frames(&bytes), &other[frames(&other).remove(2)]);
    let (before, after) = (&bytes[..frames[2].start], &bytes[frames[3].end..]);
    let (one, two) = (&bytes[frames[2].clone()], &bytes[frames[3].clone()]);
    for (what, parts) in [
        ("removed", &[before, two, after][..]),
        ("repeated", &[before, one, one, two, after]),
        ("swapped", &[before, two, one, after]),
        ("borrowed", &[before, borrowed, two, after]),
        ("a byte inserted", &[before, one, b"\n", two, after]),
        ("a byte removed", &[before, &one[..20], &one[21..], two, after]),
        ("a byte appended", &[&bytes, b"\xff"]),
        ("two in one", &[&bytes, &other]),
    ] {
        let verdict = open(&parts.concat()).unwrap().verify();
        assert!(verdict.damaged >= 1 && verdict.verified >= 1 && !verdict.cut_off, "{what}");
    }
}

#[test]
fn a_file_that_cannot_be_played_says_why() {
    let bytes = small(1);
    let error = |bytes: &[u8]| open(bytes).unwrap_err().to_string();
    let with = |offset: usize, byte| [&bytes[..offset], &[byte], &bytes[offset + 1..]].concat();
    assert_eq!(error(&with(8, 2)), "it is in format 2: this needs a newer Namecast");
    assert_eq!(error(&with(30, !bytes[30])), "its header was changed");
    assert_eq!(error(&bytes[..30]), "it is cut off within its header");
    assert_eq!([error(b""), error(PREAMBLE)], ["it is empty"; 2]);
    assert!(error(b"hello").starts_with("it is not a Petri recording"));

    let (mut header, _) = contents(&bytes);
    let key = gate();
    header.recorder = key.public();
    header.world = [&header.world[..], b"\x81\x00"].concat().into();
    assert_eq!(error(&compose(&key, &header, Vec::new())), "this needs a newer Namecast");
}

/// A header, and then one pattern for ever.
struct Endless {
    header: Vec<u8>,
    pattern: &'static [u8],
    offset: usize,
}

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let rest = match self.offset.checked_sub(self.header.len()) {
            None => &self.header[self.offset..],
            Some(past) => &self.pattern[past % self.pattern.len()..],
        };
        Cursor::new(rest).read(buffer).inspect(|count| self.offset += count)
    }
}

impl Seek for Endless {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(offset) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        self.offset = offset as usize;
        Ok(offset)
    }
}

#[test]
fn the_search_for_a_sound_block_ends_in_an_endless_file() {
    let bytes = small(1);
    for pattern in [&[0; 4096][..], b"\xffBLK\x00\x00\xff\xff"] {
        let header = bytes[..frames(&bytes)[0].end].to_vec();
        let verdict = Replay::open(Endless { header, pattern, offset: 0 }).unwrap().verify();
        assert_eq!((verdict.verified, verdict.rejected, verdict.cut_off), (0, 1, false));
    }
}

#[test]
fn nothing_that_a_recorder_signs_makes_playing_panic() {
    let mut game =
        TestGame::new(crate::session::definition_called("rounds"), Some(Kind::Walker), 1);
    game.run(6.0);
    let (key, id) = (game.key.clone(), game.id(game.ada));
    let (mut header, honest) = contents(&game.finish());
    let (far, heavy) = (Position(i64::MAX, i64::MIN), Mass::new(f64::MAX));
    let winner = Some((id, Profile::default(), heavy));
    let made_up = [
        Entry::Packet(Bytes::new()),
        Entry::Unfollowed(id),
        Entry::Spectating(Some(id)),
        Entry::Claimed(Item::Cell(id, u32::MAX)),
        Entry::Overview(Overview { leaders: vec![(id, heavy, far); 100], winner }),
        Entry::Unkept(Region { x: i32::MAX, y: i32::MIN }, vec![0; 11].into()),
        Entry::Dropped(u64::MAX),
    ];
    let pool: Vec<_> = honest.into_iter().map(|it| it.1).chain(made_up).collect();
    let (mut rng, mut cells) = (fastrand::Rng::with_seed(1), 0);
    for (start, step) in [(0, 0), (0, 300_000), (1 << 40, 1 << 57), (u64::MAX - 5_000_000, 99_999)]
    {
        header.start = start;
        let times = (0..150).map(|index: u64| start.saturating_add(index.saturating_mul(step)));
        let times: Vec<_> = times.map(Instant::from_micros).collect();
        let entries = times.iter().map(|&time| (time, rng.choice(&pool).unwrap().clone()));
        let replay = open(&compose(&key, &header, entries.collect())).unwrap();
        assert_eq!(replay.verify().damaged, 0);
        let mut playback = Playback::of(replay);
        for &time in &times {
            while !playback.go_to(time - times[0]) {}
            cells += playback.scene(id).cells.len();
            assert!(playback.leaderboard(id).len() <= 10);
            playback.round();
        }
    }
    assert!(cells > 0);
}

#[test]
fn a_full_queue_drops_and_counts_instead_of_waiting() {
    let ((sender, _queue), dropped) = (mpsc::sync_channel(1), std::sync::Arc::default());
    let tap = Tap::to(sender, std::sync::Arc::clone(&dropped));
    (0..3).for_each(|_| tap.send(Instant::ZERO, || Tapped::Packet(Bytes::new())));
    assert_eq!(dropped.load(Ordering::Relaxed), 2);

    let mut game = TestGame::new(tiny_world(), None, 1);
    game.run(1.0);
    game.with(game.ada, |player, now| {
        let again = || Tapped::Profile(player.id().unwrap(), player.profile().clone());
        (0..20_000).for_each(|_| player.config.tap.send(now, again));
    });
    let verdict = open(&game.finish()).unwrap().verify();
    assert_eq!((verdict.dropped, verdict.rejected), (20_000 - 16_384, 0));
}
