//! The viewer, with no window system.

use std::time::Duration;

use eframe::egui::{Key, Modifiers, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::*;
use crate::netcode::Input;
use crate::netcode::replay::tests::{TestGame, frames, open, tiny_world};

/// A little over 20 s of Ada and Bo, who speaks after 11.
fn recording() -> Vec<u8> {
    let mut game = TestGame::new(tiny_world(), None, 1);
    let bo = game.add("Bo", None);
    game.run(11.0);
    game.input(bo, Input::Say("hello there".into()));
    game.run(9.5);
    game.finish()
}

/// A paused viewer of the smallest size, once the check is done.
fn viewer(bytes: &[u8]) -> Harness<'static, Viewer> {
    let replay = open(bytes).unwrap();
    let checker = Checker::start(&replay).unwrap();
    while checker.so_far().progress.is_some() {
        std::thread::sleep(Duration::from_millis(5));
    }
    let builder = Harness::builder().with_size([720.0, 480.0]).allow_missing_glyphs();
    let viewer = Viewer::new(replay, checker, PreferenceFile::default());
    let mut harness = builder.with_step_dt(0.25).build_ui_state(|ui, it| it.ui(ui), viewer);
    press(&mut harness, &[Key::Space, Key::Home]);
    harness
}

fn press(harness: &mut Harness<'_, Viewer>, keys: &[Key]) {
    for &key in keys {
        harness.key_press(key);
        harness.run_steps(2);
    }
}

fn following(harness: &Harness<'_, Viewer>) -> String {
    harness.get_by_label("Follow").value().unwrap()
}

#[test]
fn the_keys_and_the_bar_seek_and_the_speed_changes() {
    let mut harness = viewer(&recording());
    harness.get_by_label("Verified");
    harness.get_by_label("0:00 / 0:20");
    press(&mut harness, &[Key::ArrowRight; 3]);
    harness.get_by_label("0:15 / 0:20");
    harness.get_by_label("hello there");
    press(&mut harness, &[Key::ArrowLeft]);
    assert!(harness.query_by_label("hello there").is_none());
    harness.key_press_modifiers(Modifiers::SHIFT, Key::ArrowRight);
    harness.run_steps(2);
    harness.get_by_label("0:20 / 0:20");

    let bar = harness.get_by_label("Seek").rect();
    harness.drag_at(bar.center());
    harness.run_steps(2);
    harness.get_by_label("0:10 / 0:20");
    let quarter = bar.lerp_inside(vec2(0.27, 0.5));
    harness.hover_at(quarter);
    harness.drop_at(quarter);
    harness.run_steps(2);
    harness.get_by_label("0:05 / 0:20");

    harness.get_by_label("8×").click();
    harness.get_by_label("Play").click();
    harness.run_steps(10);
    harness.get_by_label("0:20 / 0:20");
    press(&mut harness, &[Key::ArrowDown, Key::ArrowDown, Key::ArrowDown, Key::Space]);
    harness.get_by_label("Pause");
    assert!(harness.query_by_label("0:20 / 0:20").is_none());
}

#[test]
fn another_player_can_be_followed() {
    let mut harness = viewer(&recording());
    press(&mut harness, &[Key::ArrowRight]);
    assert_eq!(following(&harness), "Ada (recorder)");
    press(&mut harness, &[Key::N]);
    assert_eq!(following(&harness), "Bo");
    press(&mut harness, &[Key::Home]);
    harness.get_by_label_contains("This is the recorder's view");
    press(&mut harness, &[Key::R]);
    assert_eq!(following(&harness), "Ada (recorder)");
}

#[test]
fn damage_and_a_cut_are_shown() {
    let mut bytes = recording();
    let frames = frames(&bytes);
    bytes.truncate(frames[frames.len() / 2].start + 30);
    let harness = viewer(&bytes);
    harness.get_by_label("Verified");
    harness.get_by_label_contains("Cut off at 0:");
    bytes[frames[3].start + 30] ^= 1;
    let harness = viewer(&bytes);
    harness.get_by_label("Does not verify");
    harness.get_by_label_contains("· 1 rejected");
    harness.get_by_label_contains("the file was changed");
}
