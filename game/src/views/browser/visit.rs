//! The time in the lobby: the relay is dialled already, so that play starts at once.

use serde::Serialize;
use wasm_bindgen::JsError;

use crate::rules::WorldDefinition;
use crate::session::{
    Directory, Invite, Link, Network, PRESETS, Page, Reach, Session, world_called,
};
use crate::views::widgets::describe;

/// A player lists its world unless this many do. Listers hear from each other, so a crowd of them
/// would be costly.
const LISTERS: usize = 3;

pub(super) struct Visit {
    invite: Option<Invite>,
    directory: Directory,
    network: Network,
}

#[derive(Serialize)]
pub(super) struct Summary {
    link: &'static str,
    relay: String,
    is_invited: bool,
    /// The invite's world alone, or else those on offer and then the other presets.
    worlds: Vec<Choice>,
}

#[derive(Serialize)]
struct Choice {
    id: String,
    name: String,
    blurb: String,
    is_live: bool,
    #[serde(skip)]
    invite: Invite,
}

impl Visit {
    pub(super) async fn start(url: &str) -> Result<Self, JsError> {
        let page = Page::of(url)?;
        let invite =
            url.trim_end_matches('#').contains('#').then(|| url.parse::<Invite>()).transpose()?;
        let mut peers = invite.as_ref().map_or(vec![page.relay().clone()], |it| it.reach().peers);
        peers.retain(|address| address.websocket_url().is_some());
        let network = Network::start(Reach { peers, ..Reach::default() }, Some(page)).await?;
        Ok(Self { invite, directory: Directory::ask(&network)?, network })
    }

    pub(super) fn summary(&self) -> Summary {
        let relays: Vec<_> = self.network.reach().peers.iter().map(ToString::to_string).collect();
        Summary {
            link: match self.network.link() {
                Link::Up => "up",
                Link::Dialling => "dialling",
                Link::Down(_) => "down",
            },
            relay: relays.join(" or "),
            is_invited: self.invite.is_some(),
            worlds: self.choices(),
        }
    }

    pub(super) fn enter(self, id: &str) -> Result<Session, JsError> {
        let chosen = self.choices().into_iter().find(|choice| choice.id == id);
        let invite = chosen.ok_or_else(|| JsError::new("that game has ended"))?.invite;
        let listers = self.offers().filter(|world| world == invite.definition()).count();
        let mut session = Session::new(self.network, invite);
        if listers < LISTERS {
            session.offer()?;
        }
        Ok(session)
    }

    fn offers(&self) -> impl Iterator<Item = WorldDefinition> {
        self.directory.offers().into_iter().flatten()
    }

    fn choices(&self) -> Vec<Choice> {
        if let Some(invite) = &self.invite {
            return vec![Choice::new(invite.clone(), false)];
        }
        let offered = self.offers().map(|world| Choice::new(world.into(), true));
        let presets =
            PRESETS.iter().map(|it| Choice::new(Invite::open(world_called(it.name)), false));
        let mut choices: Vec<Choice> = Vec::new();
        for choice in offered.chain(presets) {
            if choices.iter().all(|earlier| earlier.id != choice.id) {
                choices.push(choice);
            }
        }
        choices
    }
}

impl Choice {
    fn new(invite: Invite, is_live: bool) -> Self {
        let world = invite.world();
        let preset = PRESETS.iter().find(|preset| world_called(preset.name) == *world);
        Self {
            id: blake3::hash(&invite.definition().to_bytes()).to_string(),
            name: world.name.escape_debug().to_string(),
            blurb: match preset {
                Some(preset) => preset.blurb.to_owned(),
                None if world.gate.is_some() => "A private game, for those with its link.".into(),
                None => describe(world),
            },
            is_live,
            invite,
        }
    }
}
