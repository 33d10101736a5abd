//! Starting a game that friends can join.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use anyhow::{anyhow, ensure};
use eframe::egui::Ui;
use namecast::Address;

use super::{dial, direct_switch, rows};
use crate::session::{Forwarding, Invite, Network, NetworkOptions, Page, Reach, Session};
use crate::views::preference_file::PreferenceFile;
use crate::views::preferences::{MAX_BOTS, Preferences};
use crate::views::widgets::{caption, choice, field, note, primary, problem, secondary};

const DEFAULT_PORT: u16 = 6367;

#[derive(Default)]
pub(super) struct Host {
    way: Way,
    private: bool,
    /// The node, from when it is started until the router has answered and the host goes on.
    network: Option<Network>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Way {
    #[default]
    Lan,
    Router,
    Relay,
    Public,
}

impl Host {
    pub(super) fn ui(
        &mut self,
        ui: &mut Ui,
        preferences: &mut PreferenceFile,
        options: &mut NetworkOptions,
    ) -> anyhow::Result<Option<Session>> {
        ui.heading("Host a game");
        let forwarding = self.network.as_ref().and_then(Network::forwarding);
        let goes_on = match forwarding {
            Some(forwarding) => self.await_router(ui, &forwarding),
            None => {
                let starts = rows::halves(ui, |left, right| {
                    self.way(left, &mut preferences.chosen, options);
                    left.checkbox(&mut self.private, "Private: only for those with the invite");
                    rows::world_and_team(right, preferences);
                    rows::bots(right, preferences);
                    rows::party(right, &mut preferences.party);
                    primary(right, "Start hosting").clicked()
                });
                if starts {
                    self.network = Some(self.start(&preferences.chosen, options)?);
                }
                self.way != Way::Router
            }
        };
        let Some(network) = self.network.take_if(|_| goes_on) else { return Ok(None) };
        let admit = if self.private { Invite::private_like } else { Invite::from };
        let mut session = Session::new(network, admit(preferences.choices.world.definition()));
        preferences.chosen.fill(&mut session, &preferences.choices, MAX_BOTS)?;
        session.offer()?;
        Ok(Some(session))
    }

    fn way(&mut self, ui: &mut Ui, chosen: &mut Preferences, options: &mut NetworkOptions) {
        caption(ui, "How friends get here");
        let ways = [
            (Way::Lan, "LAN"),
            (Way::Router, "Router"),
            (Way::Relay, "Relay"),
            (Way::Public, "Address"),
        ];
        choice(ui, &mut self.way, &ways);
        let advice = match self.way {
            Way::Lan => "Players on this network will find the game under Join. The invite will \
                         not work from outside."
                .to_owned(),
            Way::Router => "Petri asks your router to open a port, by UPnP, and tells you whether \
                            the invite will work from outside. The invite holds your IP address."
                .to_owned(),
            Way::Relay => {
                field(ui, "Relays", "relay.example:6367, and any spares", &mut chosen.relay);
                "Any machine that all of you can reach, running “namecast daemon --listen \
                 0.0.0.0:6367”. The game goes on when you leave."
                    .to_owned()
            }
            Way::Public => {
                field(ui, "Public address", "203.0.113.7:6367", &mut chosen.public_address);
                let port = quic(&chosen.public_address).map_or(DEFAULT_PORT, |it| port(&it));
                format!(
                    "Forward UDP port {port} on your router to this machine, or the invite will \
                     not work from outside."
                )
            }
        };
        note(ui, format!("{advice} {}", self.browser_advice(options)));
        if self.way == Way::Relay {
            direct_switch(ui, &mut options.direct);
        }
    }

    fn browser_advice(&self, options: &NetworkOptions) -> &'static str {
        match (self.way, &options.web) {
            (Way::Relay, _) => "Give a relay's web address, https://…, to get a link for browsers.",
            (_, None) => "To get a link for browsers and phones, start Petri with --web.",
            (Way::Lan, Some(_)) => "You get a link for browsers and phones too.",
            (Way::Router, Some(_)) => "The link for browsers works only on this network.",
            (Way::Public, Some(_)) => "Forward that TCP port too, for browsers and phones.",
        }
    }

    /// Shows what the router has said. Returns whether the game should start.
    fn await_router(&mut self, ui: &mut Ui, forwarding: &Forwarding) -> bool {
        match forwarding {
            Forwarding::Open(_) => true,
            Forwarding::Asking => {
                ui.horizontal(|ui| (ui.spinner(), ui.weak(forwarding.verdict())));
                false
            }
            Forwarding::Closed(_) => {
                problem(ui, &forwarding.verdict());
                note(ui, "A relay works behind any router.");
                self.network.take_if(|_| primary(ui, "Choose another way").clicked());
                secondary(ui, "Host for this network only").clicked()
            }
        }
    }

    fn start(&self, chosen: &Preferences, options: &NetworkOptions) -> anyhow::Result<Network> {
        let usual = SocketAddr::from((Ipv4Addr::UNSPECIFIED, DEFAULT_PORT));
        let at = |socket| Reach { listen: vec![Address::quic(socket)], ..Reach::default() };
        let (mut reach, socket) = match self.way {
            Way::Relay => {
                let reach = Reach { peers: relays(&chosen.relay)?, ..Reach::default() };
                return dial(reach, options.direct);
            }
            Way::Lan => (Reach { lan: true, ..Reach::default() }, usual),
            Way::Router if UdpSocket::bind(usual).is_ok() => (at(usual), usual),
            // A daemon may have the usual port, and the invite can name any.
            Way::Router => (at((Ipv4Addr::UNSPECIFIED, 0).into()), usual),
            Way::Public => {
                let public = quic(&chosen.public_address)?;
                let socket = everywhere(&public);
                (Reach { public: Some(public), ..at(socket) }, socket)
            }
        };
        if options.web.is_some() {
            reach.listen.push(format!("ws://{socket}").parse()?);
        }
        let map_port = self.way == Way::Router;
        let origins = if options.web.is_some() { options.origins.clone() } else { Vec::new() };
        let options = NetworkOptions { web: options.web.clone(), origins, direct: false, map_port };
        Ok(Network::with_options(reach, &options)?)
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

/// The addresses in `text`, which commas or spaces separate.
fn relays(text: &str) -> anyhow::Result<Vec<Address>> {
    let words: Vec<_> = text.split(',').flat_map(str::split_whitespace).collect();
    ensure!(!words.is_empty(), "Fill in the address first.");
    let most = Invite::MAX_ADDRESSES;
    ensure!(words.len() <= most, "An invite holds at most {most} relays.");
    words.into_iter().map(relay).collect()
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
