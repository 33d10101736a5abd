use std::net::UdpSocket;

use eframe::egui::Key;
use egui_kittest::kittest::Queryable;
use petri::bots::Kind;
use petri::netcode::{Colour, Input, Spawn};
use petri::recording::RecordFile;
use petri::rules::{Mode, World, WorldDefinition};
use petri::session::{Entrant, Invite, definition_called, world_called};
use petri::views::{Client, PreferenceFile};

use super::window::{Window, client_with_bots, host};

#[test]
fn the_choices_are_remembered() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("petri/preferences.toml");
    let mut preferences = PreferenceFile::at(&path);
    preferences.chosen.bots = 1;
    let mut window = Window::new(Client::in_lobby(preferences));
    window.fill("Nickname", "Ada");
    let pages = [
        ["Your cell", "Pink", "Back"],
        ["Settings", "Light", "Back"],
        ["Settings", "Colour-blind", "Back"],
        ["Bots", "Hard", "Back"],
    ];
    for label in pages.into_iter().flatten().chain(["Teams", "Yellow", "Play"]) {
        window.click(label);
    }
    window.wait_for("Mass ");
    assert!(!window.0.ctx.global_style().visuals.dark_mode);

    let again = PreferenceFile::at(&path);
    let chosen = &again.chosen;
    assert_eq!((&*chosen.nickname, chosen.colour, chosen.dark), ("Ada", Colour(234), false));
    let mut window = Window::new(Client::in_lobby(again));
    window.click("Settings");
    window.wait_for("Muted");
    assert!(window.is_chosen("Colour-blind"));
    window.click("Back");
    window.click("Host a game");
    window.wait_for("Start hosting");
    for label in ["Teams", "Yellow", "Hard"] {
        assert!(window.is_chosen(label), "{label}");
    }
}

#[test]
fn enter_alone_starts_a_game_with_bots() {
    let mut window = Window::new(client_with_bots(2));
    window.0.run_steps(5);
    assert!(window.is_chosen("Free for all"));
    window.press(Key::Enter);
    window.wait_for("3. ");
}

#[test]
fn the_count_of_players_includes_the_bots_that_are_far_away() {
    let mut window = Window::new(client_with_bots(5));
    for label in ["Classic worlds", "pond", "Play"] {
        window.click(label);
    }
    window.wait_for(" playing");
    assert!(window.shows("6 or more playing"));
}

#[test]
fn a_game_from_the_lobby_is_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let file = RecordFile::at(&folder.path().join("game.petri")).unwrap();
    let mut window = Window::new(client_with_bots(0).with_recording(file.clone()));
    window.fill("Nickname", "Ada");
    window.wait_for("Recording to");
    window.click("Play");
    window.wait_for("1. Ada");
    file.finish().unwrap();
    assert!(file.path().metadata().unwrap().len() > 0);
}

#[test]
fn the_classic_worlds_are_one_click_away() {
    let mut window = Window::lobby();
    window.0.run_steps(5);
    assert!(!window.shows("ocean"));
    window.click("Classic worlds");
    window.click("ocean");
    window.wait_for("No walls");
    assert!(window.shows("0.1.0"));
    window.click("Modes");
    window.wait_for("Free for all");
}

#[test]
fn a_guest_joins_the_party_that_it_names() {
    let host = host(definition_called("teams").into());
    let mut entrant = Entrant::default();
    entrant.party = Some("owls".into());
    let friend = host.add_entrant(&entrant).unwrap();
    friend.with(|player, _| player.input(Input::Spawn(Spawn::Anywhere)));
    let mut window = Window::lobby();
    window.click("Join a game");
    window.fill("Party", " Owls");
    window.fill("Invite or address", &host.network().node().listeners()[0].to_string());
    window.click("Join");
    window.wait_for("On offer there");
    window.wait_until("the offer", |it| it.0.query_all_by_label("Teams").count() == 2);
    window.0.run_steps(3);
    window.0.get_all_by_label("Teams").next().unwrap().click();
    window.wait_until("a party of two", |_| friend.with(|it, _| it.party().len() == 1));
}

#[test]
fn a_pasted_link_fills_in_its_party() {
    let mut window = Window::lobby();
    window.click("Join a game");
    window.fill("Invite or address", "http://127.0.0.1:1/?party=night+owls#petri:AAAA");
    window.0.step();
    assert_eq!(window.typed("Party"), "night owls");
}

#[test]
fn an_address_leads_to_the_worlds_on_offer_there() {
    let mut host = host(Invite::open(world_called("ocean")));
    host.add_bots(1, Kind::Walker).unwrap();
    let mut window = Window::lobby();
    window.click("Join a game");
    window.fill("Invite or address", &host.network().node().listeners()[0].to_string());
    window.click("Join");
    window.click("Classic: ocean, endless");
    window.wait_until("the host's bot sees the guest", |_| host.remote_players() == 1);
}

#[test]
fn a_later_versions_world_is_joined_with_its_parts_or_said_to_need_that_version() {
    let plain = WorldDefinition::from(world_called("ocean")).to_bytes();
    for (part, is_playable) in [(b"\x81\x00", false), (b"\x80\x00", true)] {
        let world = WorldDefinition::from_bytes(&[&plain[..], part].concat()).unwrap();
        let mut host = host(world.into());
        let mut window = Window::lobby();
        window.click("Join a game");
        window.fill("Invite or address", &host.network().node().listeners()[0].to_string());
        window.click("Join");
        if is_playable {
            host.add_bots(1, Kind::Walker).unwrap();
            window.click("Classic: ocean, endless");
            window.wait_until("the host's bot sees the guest", |_| host.remote_players() == 1);
        } else {
            window.wait_for("this needs a newer Namecast");
        }
    }
}

#[test]
fn hosting_through_relays_gives_an_invite_that_works_if_one_of_them_does() {
    let relay = host(Invite::open(World::named("elsewhere")));
    let mut ada = Window::new(client_with_bots(1));
    ada.fill("Nickname", "Ada");
    ada.click("Host a game");
    ada.click("Teams");
    ada.click("Relay");
    let dead = UdpSocket::bind("127.0.0.1:0").unwrap();
    let (dead, live) = (dead.local_addr().unwrap(), &relay.network().node().listeners()[0]);
    ada.fill("Relays", &format!("{dead}, {live}"));
    ada.click("Private: only for those with the invite");
    ada.click("Start hosting");
    ada.click("Copy invite");
    let invite = ada.copied().unwrap();
    let parsed: Invite = invite.parse().unwrap();
    assert!(parsed.world().gate.is_some() && parsed.reach().peers.len() == 2);
    assert_eq!(parsed.definition().mode(), Mode::Teams(3));
    ada.click("Play");
    ada.wait_for("Mass ");

    let mut friend = Window::lobby();
    friend.click("Join a game");
    friend.fill("Invite or address", &invite);
    friend.click("Join");
    friend.wait_for(". Ada");
}

#[test]
fn those_who_chose_direct_links_play_on_without_the_host_and_the_other_is_told() {
    let host = host(Invite::open(world_called("drop")));
    let join = |direct| {
        let mut window = Window::lobby();
        window.click("Join a game");
        window.fill("Invite or address", &host.invite().unwrap().to_string());
        if direct {
            window.click("Connect directly: others will see your IP address");
        }
        window.click("Join");
        window.wait_for("Mass ");
        window
    };
    let [mut ada, mut bob, mut shy] = [true, true, false].map(join);
    for window in [&mut ada, &mut bob] {
        window.press(Key::F3);
        window.wait_for("Direct links: 1");
    }
    drop(host);
    shy.wait_for("The connection is lost");
    ada.wait_for("Playing on over direct links");
    // A direct link makes nobody a host, so there is no warning.
    for window in [&mut ada, &mut bob] {
        window.press(Key::Escape);
        window.click("Leave the game");
        window.wait_for("Host a game");
    }
}

#[test]
fn a_public_host_is_told_which_port_to_forward() {
    let mut window = Window::lobby();
    window.click("Host a game");
    window.click("Address");
    window.fill("Public address", "203.0.113.7:7001");
    window.wait_for("Forward UDP port 7001");
}

#[test]
fn a_failed_connection_says_why() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let cases = [
        ("petri:AAAA".to_owned(), "the invite is damaged"),
        ("carrier://pigeon".to_owned(), "Not an invite or an address"),
        (silent.local_addr().unwrap().to_string(), "no answer"),
    ];
    for (typed, reason) in cases {
        let mut window = Window::lobby();
        window.click("Join a game");
        window.fill("Invite or address", &typed);
        window.click("Join");
        window.wait_for(reason);
        window.press(Key::Escape);
        window.wait_until("the reason goes", |window| !window.shows(reason));
    }
}

#[test]
fn going_back_from_a_failed_join_keeps_its_page_and_what_was_typed() {
    let gone = host(Invite::open(world_called("drop"))).invite().unwrap().to_string();
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    for (typed, back) in [(gone, "Cancel"), (silent.local_addr().unwrap().to_string(), "Back")] {
        let mut window = Window::lobby();
        window.click("Join a game");
        window.fill("Invite or address", &typed);
        window.click("Join");
        window.click(back);
        window.wait_for("Invite or address");
        assert_eq!(window.typed("Invite or address"), typed);
        window.click("Back");
        window.wait_for("Host a game");
    }
}

#[test]
fn the_smallest_window_shows_each_page_whole() {
    let pages = ["Join a game", "Host a game", "Your cell", "Bots", "Settings"];
    for height in [480.0, 639.0, 640.0, 720.0] {
        let mut window = Window::lobby();
        window.0.set_size([720.0, height].into());
        let assert_shown = |window: &mut Window, label: &str| {
            window.0.run_steps(5);
            // The card's margin and its distance from the edge hide the last 36 points.
            let bottom = window.0.get_by_label(label).rect().bottom();
            assert!(bottom <= height - 36.0, "{label} ends at {bottom} of {height}");
        };
        window.click("Teams");
        assert_shown(&mut window, "Settings");
        for page in pages {
            assert_shown(&mut window, page);
            window.click(page);
            assert_shown(&mut window, "Back");
            if page == "Host a game" {
                window.click("Relay");
                assert_shown(&mut window, "Back");
            }
            window.click("Back");
        }
    }
}

#[test]
fn the_box_for_a_nickname_holds_no_more_than_others_will_see() {
    let mut window = Window::lobby();
    window.fill("Nickname", &"é".repeat(20));
    window.wait_for("32 of 32 bytes");
    window.0.step();
    assert_eq!(window.typed("Nickname"), "é".repeat(16));
}
