//! Finding someone else's game.

use anyhow::{anyhow, ensure};
use eframe::egui::Ui;
use namecast::LanBrowser;
use namecast::payload::NeedsNewer;

use super::{dial, direct_switch, rows};
use crate::rules::WorldDefinition;
use crate::session::{Directory, Invite, InviteError, Link, Network, Page, Reach, Session};
use crate::views::party;
use crate::views::preference_file::PreferenceFile;
use crate::views::widgets::{caption, describe, field, link_state, note, primary, secondary};

#[derive(Default)]
pub(super) struct Join {
    typed: String,
    /// The party that the typed link names.
    party: Option<String>,
    /// Started only on request, since it speaks on the local network.
    browser: Option<LanBrowser>,
    /// The node that dials a typed address, and what is on offer there.
    visit: Option<(Directory, Network)>,
}

impl Join {
    pub(super) fn ui(
        &mut self,
        ui: &mut Ui,
        preferences: &mut PreferenceFile,
        direct: &mut bool,
    ) -> anyhow::Result<Option<Session>> {
        ui.heading("Join a game");
        if let Some((directory, network)) = &self.visit {
            let world = pick_world(ui, directory, network, preferences);
            let enter = |world| Some(Session::new(self.visit.take()?.1, Invite::from(world)));
            return Ok(world.and_then(enter));
        }
        let entered =
            field(ui, "Invite or address", "A link, petri:… or host:6367", &mut self.typed);
        self.adopt_party(&mut preferences.party);
        let entered = rows::party(ui, &mut preferences.party) || entered;
        rows::team(ui, preferences);
        direct_switch(ui, direct);
        let join = primary(ui, "Join").clicked() || entered;
        ui.separator();
        let found = self.browse(ui)?;
        if join { self.follow_typed(*direct) } else { Ok(found) }
    }

    pub(super) fn is_dialling(&self) -> bool {
        self.visit.is_some()
    }

    /// The page with only what was typed.
    pub(super) fn restart(self) -> Self {
        Self { typed: self.typed, party: self.party, ..Self::default() }
    }

    /// Takes a link's party as it is pasted, and leaves the player free to change it.
    fn adopt_party(&mut self, chosen: &mut String) {
        let party = party::of_link(&self.typed);
        if let Some(name) = party.as_ref().filter(|_| party != self.party) {
            chosen.clone_from(name);
        }
        self.party = party;
    }

    fn follow_typed(&mut self, direct: bool) -> anyhow::Result<Option<Session>> {
        let typed = self.typed.trim();
        ensure!(!typed.is_empty(), "Paste an invite, or type the host's address.");
        // A machine may be called `petri`, and then a port follows the colon.
        let body = typed.strip_prefix(Invite::PREFIX).filter(|rest| rest.parse::<u16>().is_err());
        if body.is_some() || typed.contains('#') {
            let invite: Invite = typed.parse()?;
            return Ok(Some(Session::new(dial(invite.reach(), direct)?, invite)));
        }
        let peer =
            Page::address(typed).map_err(|why| anyhow!("Not an invite or an address: {why}"))?;
        let network = dial(Reach { peers: vec![peer], ..Reach::default() }, direct)?;
        self.visit = Some((Directory::ask(&network)?, network));
        Ok(None)
    }

    fn browse(&mut self, ui: &mut Ui) -> anyhow::Result<Option<Session>> {
        caption(ui, "On this network");
        let Some(browser) = &self.browser else {
            if secondary(ui, "Look for LAN games").clicked() {
                self.browser = Some(LanBrowser::start()?);
            }
            return Ok(None);
        };
        let offers = browser.offers();
        let worlds = offers.iter().filter_map(|offer| match offer.text.parse::<Invite>() {
            Ok(invite) => Some(Ok(invite.definition().clone())),
            Err(InviteError::World(error)) => error.needs_newer().map(Err),
            Err(_) => None,
        });
        let worlds: Vec<_> = worlds.collect();
        let Some(world) = offered(ui, &worlds, "Looking. Nobody is hosting here yet.") else {
            return Ok(None);
        };
        let network = Network::start(Reach { lan: true, ..Reach::default() })?;
        let mut session = Session::new(network, Invite::from(world));
        // The game stays listed when its first host leaves.
        session.offer()?;
        Ok(Some(session))
    }
}

fn pick_world(
    ui: &mut Ui,
    directory: &Directory,
    network: &Network,
    preferences: &mut PreferenceFile,
) -> Option<WorldDefinition> {
    let link = network.link();
    if link != Link::Up {
        link_state(ui, &link);
        return None;
    }
    caption(ui, "On offer there");
    let offered = offered(
        ui,
        &directory.offers(),
        "Connected. No open game yet; a private one takes its invite.",
    );
    ui.separator();
    rows::world_and_team(ui, preferences);
    let own = secondary(ui, "Enter this world instead").clicked();
    offered.or_else(|| own.then(|| preferences.choices.world.definition()))
}

/// A button for each distinct world. Returns the one that was clicked.
fn offered(
    ui: &mut Ui,
    worlds: &[Result<WorldDefinition, NeedsNewer>],
    if_none: &str,
) -> Option<WorldDefinition> {
    if worlds.is_empty() {
        note(ui, if_none);
    }
    let mut clicked = None;
    for (index, world) in worlds.iter().enumerate() {
        match world {
            _ if worlds[..index].contains(world) => {}
            Ok(world) if primary(ui, &describe(world)).clicked() => {
                clicked = Some(world.clone());
            }
            Ok(_) => {}
            Err(error) => note(ui, format!("A game cannot be joined: {error}.")),
        }
    }
    clicked
}
