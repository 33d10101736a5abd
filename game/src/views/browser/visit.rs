//! The time in the lobby: the relay is dialled already, so that play starts at once.

use serde::Serialize;
use wasm_bindgen::JsError;

use crate::netcode::Team;
use crate::rules::WorldDefinition;
use crate::session::{Directory, Invite, Link, Network, Page, Reach, Session};
use crate::views::choices::{Named, PresetName, mode_title};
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
    /// The invite's world alone, or else the presets and then the others on offer.
    worlds: Vec<Choice>,
}

#[derive(Serialize)]
struct Choice {
    id: String,
    name: String,
    blurb: String,
    /// What `--world` calls it, if it is a preset.
    preset: Option<&'static str>,
    is_live: bool,
    is_classic: bool,
    has_teams: bool,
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

    /// Also says whether the world is known to be empty.
    pub(super) fn enter(self, id: &str) -> Result<(Session, bool), JsError> {
        let chosen = self.choices().into_iter().find(|choice| choice.id == id);
        let invite = chosen.ok_or_else(|| JsError::new("that game has ended"))?.invite;
        let listers = self.offers().filter(|world| world == invite.definition()).count();
        let mut session = Session::new(self.network, invite);
        if listers < LISTERS {
            session.offer()?;
        }
        Ok((session, listers == 0 && self.invite.is_none()))
    }

    fn offers(&self) -> impl Iterator<Item = WorldDefinition> {
        self.directory.offers().into_iter().flatten()
    }

    fn choices(&self) -> Vec<Choice> {
        if let Some(invite) = &self.invite {
            return vec![Choice::new(invite.clone(), false)];
        }
        let offered: Vec<_> = self.offers().collect();
        let mut choices: Vec<Choice> = Vec::new();
        for world in PresetName::all().map(PresetName::definition).chain(offered.iter().cloned()) {
            if choices.iter().all(|earlier| *earlier.invite.definition() != world) {
                let is_live = offered.contains(&world);
                choices.push(Choice::new(world.into(), is_live));
            }
        }
        choices
    }
}

impl Choice {
    fn new(invite: Invite, is_live: bool) -> Self {
        let (definition, world) = (invite.definition(), invite.world());
        let (preset, mode) = (PresetName::of(definition), mode_title(definition.mode()));
        Self {
            id: blake3::hash(&definition.to_bytes()).to_string(),
            name: preset
                .map_or_else(|| world.name.escape_debug().to_string(), |it| it.title().into()),
            blurb: match preset {
                Some(preset) => preset.blurb().to_owned(),
                None if world.gate.is_some() => {
                    format!(
                        "{}. A private game, for those with its link.",
                        mode.unwrap_or("Classic")
                    )
                }
                None => describe(definition),
            },
            preset: preset.map(Named::name),
            is_live,
            is_classic: mode.is_none(),
            has_teams: Team::in_mode(definition.mode()).next().is_some(),
            invite,
        }
    }
}
