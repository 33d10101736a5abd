//! Starting a game that friends can join.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{anyhow, ensure};
use eframe::egui::Ui;
use namecast::Address;

use super::home::bot_count;
use super::worlds::WorldChoice;
use crate::bots::Kind;
use crate::session::{Invite, Network, Page, Reach, Session, Web};
use crate::views::preferences::Preferences;
use crate::views::widgets::{caption, choice, field, note, primary};

const DEFAULT_PORT: u16 = 6367;

#[derive(Default)]
pub(super) struct Host {
    way: Way,
    private: bool,
    bots: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Way {
    #[default]
    Lan,
    Relay,
    Public,
}

impl Host {
    pub(super) fn ui(
        &mut self,
        ui: &mut Ui,
        world: &mut WorldChoice,
        chosen: &mut Preferences,
        web: &Web,
    ) -> anyhow::Result<Option<Session>> {
        ui.heading("Host a game");
        self.way(ui, chosen);
        note(ui, self.browser_advice(web));
        world.ui(ui);
        bot_count(ui, &mut self.bots);
        ui.checkbox(&mut self.private, "Private: only those with the invite can play");
        if !primary(ui, "Start hosting").clicked() {
            return Ok(None);
        }
        let admit = if self.private { Invite::private } else { Invite::open };
        let mut session = Session::new(self.start(chosen, web)?, admit(world.world()));
        session.add_bots(self.bots, Kind::Hunter)?;
        session.offer()?;
        Ok(Some(session))
    }

    fn way(&mut self, ui: &mut Ui, chosen: &mut Preferences) {
        caption(ui, "How friends get here");
        let ways = [(Way::Lan, "This LAN"), (Way::Relay, "A relay"), (Way::Public, "My address")];
        choice(ui, &mut self.way, &ways);
        let advice = match self.way {
            Way::Lan => "Players on this network will find the game under Join.".to_owned(),
            Way::Relay => {
                field(ui, "Relay", "relay.example:6367", &mut chosen.relay);
                "Any machine that all of you can reach, running “namecast daemon --listen \
                 0.0.0.0:6367”. The game goes on when you leave."
                    .to_owned()
            }
            Way::Public => {
                field(ui, "Public address", "203.0.113.7:6367", &mut chosen.public_address);
                let port = quic(&chosen.public_address).map_or(DEFAULT_PORT, |it| port(&it));
                format!("Forward UDP port {port} on your router to this machine.")
            }
        };
        note(ui, advice);
    }

    fn browser_advice(&self, web: &Web) -> &'static str {
        match (self.way, &web.folder) {
            (Way::Relay, _) => "Give a relay's web address, https://…, to get a link for browsers.",
            (_, None) => "To get a link for browsers and phones, start Petri with --web.",
            (Way::Lan, Some(_)) => "You get a link for browsers and phones too.",
            (Way::Public, Some(_)) => "Forward that TCP port too, for browsers and phones.",
        }
    }

    fn start(&self, chosen: &Preferences, web: &Web) -> anyhow::Result<Network> {
        let mut reach = self.reach(chosen)?;
        if self.way == Way::Relay || web.folder.is_none() {
            return Ok(Network::start(reach)?);
        }
        let socket =
            reach.public.as_ref().map_or((Ipv4Addr::UNSPECIFIED, DEFAULT_PORT).into(), everywhere);
        reach.listen.push(format!("ws://{socket}").parse()?);
        Ok(Network::serving(reach, web)?)
    }

    fn reach(&self, chosen: &Preferences) -> anyhow::Result<Reach> {
        Ok(match self.way {
            Way::Lan => Reach { lan: true, ..Reach::default() },
            Way::Relay => Reach { peers: vec![relay(&chosen.relay)?], ..Reach::default() },
            Way::Public => {
                let public = quic(&chosen.public_address)?;
                let listen = vec![Address::quic(everywhere(&public))];
                Reach { listen, public: Some(public), ..Reach::default() }
            }
        })
    }
}

/// The port of `public`, on every interface.
fn everywhere(public: &Address) -> SocketAddr {
    match public.host().and_then(|host| host.parse().ok()) {
        Some(IpAddr::V6(_)) => (Ipv6Addr::UNSPECIFIED, port(public)).into(),
        _ => (Ipv4Addr::UNSPECIFIED, port(public)).into(),
    }
}

fn address(text: &str) -> anyhow::Result<Address> {
    ensure!(!text.trim().is_empty(), "Fill in the address first.");
    Page::address(text.trim()).map_err(|why| anyhow!("Not an address: {why}"))
}

fn relay(text: &str) -> anyhow::Result<Address> {
    address(text).and_then(|relay| if relay.is_websocket() { Ok(relay) } else { quic(text) })
}

fn quic(text: &str) -> anyhow::Result<Address> {
    let address = address(text)?;
    ensure!(address.is_quic(), "An invite needs a QUIC address: write it as HOST:PORT.");
    Ok(address)
}

fn port(address: &Address) -> u16 {
    address.port().unwrap_or(DEFAULT_PORT)
}
