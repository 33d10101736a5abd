use std::net::UdpSocket;

use eframe::egui::Key;
use egui_kittest::kittest::Queryable;
use petri::bots::Kind;
use petri::netcode::Colour;
use petri::rules::{World, WorldDefinition};
use petri::session::{Invite, world_called};
use petri::views::{Client, PreferenceFile};

use super::window::{Window, host};

#[test]
fn the_nickname_colour_and_theme_are_remembered() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("petri/preferences.toml");
    let mut window = Window::new(Client::in_lobby(PreferenceFile::at(&path)));
    window.fill("Nickname", "Ada");
    window.click("Pink");
    window.click("Light");
    window.click("Play with bots");
    window.wait_for("Mass ");
    assert!(!window.0.ctx.global_style().visuals.dark_mode);

    let chosen = &PreferenceFile::at(&path).chosen;
    assert_eq!((&*chosen.nickname, chosen.colour, chosen.dark), ("Ada", Colour(234), false));
}

#[test]
fn an_address_leads_to_the_worlds_on_offer_there() {
    let mut host = host(Invite::open(world_called("ocean")));
    host.add_bots(1, Kind::Walker).unwrap();
    let mut window = Window::lobby();
    window.click("Join a game");
    window.fill("Invite or address", &host.network().node().listeners()[0].to_string());
    window.click("Join");
    window.click("ocean, endless");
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
            window.click("ocean, endless");
            window.wait_until("the host's bot sees the guest", |_| host.remote_players() == 1);
        } else {
            window.wait_for("this needs a newer Namecast");
        }
    }
}

#[test]
fn hosting_through_relays_gives_an_invite_that_works_if_one_of_them_does() {
    let relay = host(Invite::open(World::named("elsewhere")));
    let mut ada = Window::lobby();
    ada.fill("Nickname", "Ada");
    ada.click("Host a game");
    ada.click("A relay");
    let dead = UdpSocket::bind("127.0.0.1:0").unwrap();
    let (dead, live) = (dead.local_addr().unwrap(), &relay.network().node().listeners()[0]);
    ada.fill("Relays", &format!("{dead}, {live}"));
    ada.click("Private: only those with the invite can play");
    ada.click("Start hosting");
    ada.click("Copy invite");
    let invite = ada.copied().unwrap();
    let parsed: Invite = invite.parse().unwrap();
    assert!(parsed.world().gate.is_some() && parsed.reach().peers.len() == 2);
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
        window.wait_for("Play with bots");
    }
}

#[test]
fn a_public_host_is_told_which_port_to_forward() {
    let mut window = Window::lobby();
    window.click("Host a game");
    window.click("My address");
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
        window.wait_for("Play with bots");
    }
}

#[test]
fn the_smallest_window_shows_the_whole_first_page() {
    let mut window = Window::lobby();
    for height in [480.0, 639.0, 640.0, 720.0] {
        window.0.set_size([720.0, height].into());
        window.0.run_steps(5);
        for label in ["Join a game", "Host a game", "Light"] {
            // The card's margin and its distance from the edge hide the last 36 points.
            let bottom = window.0.get_by_label(label).rect().bottom();
            assert!(bottom <= height - 36.0, "{label} ends at {bottom} of {height}");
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
