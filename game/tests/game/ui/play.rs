use std::fs;

use eframe::egui::{Event, Key, Rect, pos2, vec2};
use egui_kittest::kittest::Queryable;
use petri::bots::Kind;
use petri::netcode::{Input, Profile, SeenCell};
use petri::rules::{Extent, Mass, Mode, World, WorldDefinition};
use petri::session::Invite;
use petri::views::{Client, PreferenceFile};

use super::window::{Window, alone, guest, host};

/// A world in which everyone sees everyone.
fn tiny_world() -> World {
    World { region_size: 500, extent: Extent::Bounded(1), ..World::named("saucer") }
}

fn open_settings(window: &mut Window) {
    window.press(Key::Escape);
    window.click("Settings");
    window.wait_for("Key for Split");
}

#[test]
fn from_the_lobby_to_play_death_respawn_and_spectating() {
    // The hunter grows at once, and the player, who never moves, does not.
    let mut world = World { region_size: 900, ..tiny_world() };
    (world.rules.pellet_area, world.rules.shield_seconds) = (4000.0, 0.5);
    let mut host = host(Invite::open(world));
    host.add_bots(1, Kind::Hunter).unwrap();

    let mut window = Window::lobby();
    window.click("Join a game");
    window.fill("Invite or address", &host.invite().unwrap().to_string());
    window.press(Key::Enter);
    window.0.remove_cursor();
    window.wait_for("Mass ");
    window.wait_for("Time alive");
    assert!(window.shows(" ate you") && window.shows("Mass over time"));
    assert!(window.shows("New best!"));

    window.press(Key::Enter);
    window.wait_until("a new life", |it| it.shows("Mass ") && !it.shows("Time alive"));
    window.wait_for("Watch them (V)");
    window.press(Key::V);
    window.wait_for("Watching ");
    window.wait_until("two kills", |_| host.report().cells_eaten >= 2);
    window.press(Key::Enter);
    window.wait_until("a third life", |it| it.shows("Mass ") && !it.shows("Watching "));
}

#[test]
fn the_mouse_steers_and_the_keys_that_the_hints_name_split_and_eject() {
    let mut world = World { region_size: 5000, ..tiny_world() };
    let rules = &mut world.rules;
    (rules.start_mass, rules.split_mass) = (Mass::new(10.0), Mass::new(20.0));
    (rules.eject_cost, rules.blob_mass) = (Mass::new(10.0), Mass::new(5.0));
    (rules.pellet_area, rules.virus_area) = (4000.0, 1e15);
    let host = host(Invite::open(world));
    let watcher = host.add_player(Profile::default()).unwrap();
    let seen = || watcher.with(|player, cx| player.scene(cx.now()));
    let mut window = Window::playing("Ada", guest(&host));
    window.wait_until("a leader", |_| watcher.with(|player, _| !player.leaderboard().is_empty()));
    watcher.with(|player, _| player.input(Input::Spectate));
    window.wait_until("Ada's cell", |_| !seen().cells.is_empty());

    let way = (seen().walls.centre() - seen().cells[0].position).direction();
    window.0.hover_at(pos2(640.0 + 200.0 * way.x as f32, 360.0 + 200.0 * way.y as f32));
    window.wait_until("a meal on the way", |_| {
        let fed = |cell: &&SeenCell| cell.mass > Mass::new(42.0);
        seen().cells.iter().find(fed).is_some_and(|cell| cell.velocity.direction().dot(way) > 0.99)
    });
    window.wait_for("Press Space to split");
    window.press(Key::Space);
    window.wait_for("2 of 16 cells");
    assert!(!window.shows("to split"));

    open_settings(&mut window);
    window.click("Key for Eject: W");
    window.press(Key::E);
    window.press(Key::Escape);
    window.wait_for("Press E to eject");
    window.press(Key::E);
    window.wait_until("a blob", |_| !seen().blobs.is_empty());
}

#[test]
fn chat_reaches_a_neighbour_as_plain_text_and_so_does_any_nickname() {
    let host = host(Invite::open(tiny_world()));
    let mut bob = Window::playing("Bob", guest(&host));
    let mut ada = Window::playing(&format!("A\u{7}\n\u{202e}{}", "🦠".repeat(2500)), guest(&host));
    bob.wait_for(&format!(". A{}", "🦠".repeat(7)));

    ada.press(Key::Enter);
    ada.0.run_steps(2);
    ada.0.event(Event::Text("<b>well</b> met".to_owned()));
    ada.press(Key::Enter);
    bob.wait_for("<b>well</b> met");
}

#[test]
fn a_player_whose_window_is_hidden_plays_on_and_keeps_its_region() {
    let host = host(Invite::open(tiny_world()));
    let _hidden = Window::playing("Ada", guest(&host));
    // Ada's window draws no frame from here on.
    let mut newcomer = Window::playing("Bob", guest(&host));
    newcomer.press(Key::F3);
    newcomer.wait_for("Ada, epoch");
    newcomer.wait_for("region 0,0");
}

#[test]
fn the_network_view_shows_regions_keepers_feeds_and_plots() {
    let mut session = alone(tiny_world());
    session.add_bots(1, Kind::Walker).unwrap();
    let mut window = Window::playing("Ada", session);
    assert!(!window.shows("Root hash"));
    window.press(Key::F3);
    for text in ["Root hash", "0,0 (here)", ", epoch ", "cells", "Floor", "kB/s", "Round trip"] {
        window.wait_for(text);
    }
}

#[test]
fn a_host_is_warned_before_leaving_its_guests_who_are_then_told() {
    let host = host(Invite::open(tiny_world()));
    let mut guest = Window::playing("Bob", guest(&host));
    let mut host = Window::playing("Ada", host);
    host.press(Key::Escape);
    host.click("Leave the game");
    host.click("Stay");
    host.press(Key::Escape);
    host.click("Leave the game");
    host.wait_for("1 machine reaches this game through yours");
    host.click("Leave anyway");
    host.wait_for("Host a game");

    guest.wait_for("The connection is lost");
    guest.wait_for("it has quit");
    guest.press(Key::Escape);
    guest.click("Leave the game");
    guest.wait_for("Host a game");
}

#[test]
fn a_newcomer_is_safe_until_the_pointer_really_moves() {
    let host = host(WorldDefinition::new(tiny_world(), Mode::FreeForAll).into());
    let mut window = Window::playing("Ada", host);
    window.0.hover_at(pos2(640.0, 500.0));
    let rested = window.0.ctx.time() + 0.5;
    window.wait_until("a dozen frames", |it| it.0.ctx.time() > rested);
    assert!(window.shows("You are safe until you move"));
    window.0.hover_at(pos2(700.0, 500.0));
    window.wait_until("the first move", |it| !it.shows("You are safe"));
}

#[test]
fn enter_on_a_button_presses_that_button_and_does_nothing_else() {
    let mut window = Window::playing("Ada", alone(tiny_world()));
    window.press(Key::Escape);
    window.0.run_steps(3);
    window.0.get_by_label("Resume").focus();
    window.press(Key::Enter);
    window.0.run_steps(3);
    assert!(!window.shows("Resume") && window.shows("Enter chat"));
}

#[test]
fn a_line_to_the_team_is_marked_as_one() {
    let mut window =
        Window::playing("Ada", host(WorldDefinition::new(tiny_world(), Mode::Teams(2)).into()));
    window.wait_for("Enter chat · T team");
    window.press(Key::T);
    window.fill("Team chat", "to me");
    window.press(Key::Enter);
    window.wait_until("the line", |it| {
        it.shows("Esc menu") && it.0.query_by_label("to me").is_some()
    });
    window.0.get_by_label(" Team ");
}

#[test]
fn settings_and_the_bests_of_a_life_that_was_left_are_remembered() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("preferences.toml");
    let open = || {
        let client = Client::in_game(PreferenceFile::at(&path), alone(tiny_world())).unwrap();
        let mut window = Window::new(client);
        window.wait_for("Mass ");
        window
    };
    fs::write(&path, "[settings.keys]\nsplit = 'Spcae'").unwrap();
    let mut window = open();
    window.press(Key::M);
    window.wait_for("M unmute");
    open_settings(&mut window);
    assert!(window.shows("\"Spcae\" is no key that can be bound, so Split is on Space."));
    window.click("Colour-blind");
    window.click("Reduced");
    window.click("Key for Split: Space");
    window.press(Key::Escape);
    window.click("Key for Split: Space");
    window.press(Key::M);
    window.wait_for("Mute is now on Space.");
    drop(window);

    let stored: toml::Table = fs::read_to_string(&path).unwrap().parse().unwrap();
    assert!(stored["settings"]["bests"]["mass"].as_integer() >= Some(10), "{stored}");
    let mut window = open();
    window.wait_for("Space unmute");
    open_settings(&mut window);
    assert!(window.is_chosen("Colour-blind") && window.is_chosen("Reduced"));
    window.click("Reset the keys");
    window.wait_for("Key for Mute: M");
}

#[test]
fn the_settings_fit_the_smallest_window_and_a_phone() {
    let mut window = Window::playing("Ada", alone(tiny_world()));
    open_settings(&mut window);
    window.click("Key for Split: Space");
    window.press(Key::W);
    for size in [vec2(720.0, 480.0), vec2(375.0, 740.0)] {
        window.0.set_size(size);
        window.0.run_steps(4);
        let room = Rect::from_min_size(pos2(0.0, 0.0), size).shrink(24.0);
        for label in ["Settings", "Colour-blind", "Key for Network view: F3", "Back"] {
            let place = window.0.get_by_label(label).rect();
            assert!(room.contains_rect(place), "{label} is at {place} in {size}");
        }
    }
}
