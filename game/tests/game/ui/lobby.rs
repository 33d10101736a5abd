use std::net::UdpSocket;

use eframe::egui::Key;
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
fn hosting_through_a_relay_gives_an_invite_that_works() {
    let relay = host(Invite::open(World::named("elsewhere")));
    let mut ada = Window::lobby();
    ada.fill("Nickname", "Ada");
    ada.click("Host a game");
    ada.click("A relay");
    ada.fill("Relay", &relay.network().node().listeners()[0].to_string());
    ada.click("Private: only those with the invite can play");
    ada.click("Start hosting");
    ada.click("Copy invite");
    let invite = ada.copied().unwrap();
    assert!(invite.parse::<Invite>().unwrap().world().gate.is_some());
    ada.click("Play");
    ada.wait_for("Mass ");

    let mut friend = Window::lobby();
    friend.click("Join a game");
    friend.fill("Invite or address", &invite);
    friend.click("Join");
    friend.wait_for(". Ada");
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
    let mut window = Window::lobby();
    for (typed, reason) in cases {
        window.click("Join a game");
        window.fill("Invite or address", &typed);
        window.click("Join");
        window.wait_for(reason);
        window.press(Key::Escape);
        window.wait_until("the reason goes", |window| !window.shows(reason));
    }
}
