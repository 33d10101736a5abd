//! The options of a real game.

use std::path::PathBuf;
use std::time::Duration;

use namecast::{Address, Name};
use petri::rules::{WorldDefinition, WorldError};
use petri::session::{
    DEFAULT_WORLD, Directory, Forwarding, Invite, InviteError, Network, NetworkOptions, Session,
    definition_called,
};
use tracing::{info, warn};

use super::bots::Bots;
use super::record::Record;

#[derive(Debug, clap::Args)]
pub(super) struct Play {
    /// Your nickname [default: the one you last used]
    #[arg(long)]
    name: Option<String>,
    /// agar, teams or rounds, or the classic dish, drop, broth, pond or ocean; any other name is a dish
    /// of its own [default: that of the host dialled, or else agar]
    #[arg(long, value_name = "NAME", value_parser = world)]
    world: Option<WorldDefinition>,
    /// Join the game that an invite or a link leads to
    #[arg(long, conflicts_with_all = ["world", "private"], value_parser = invite)]
    invite: Option<(Invite, String)>,
    /// Start a new world in which only those with its invite can play
    #[arg(long)]
    private: bool,
    /// Start each life beside the others who give this name, and in their team
    #[arg(long, value_name = "NAME", conflicts_with = "headless")]
    party: Option<String>,
    #[command(flatten)]
    bots: Bots,
    #[command(flatten)]
    pub(super) record: Record,
    /// Let others join at this address, such as 0.0.0.0:6367 or ws://0.0.0.0:8080 (repeatable)
    #[arg(long, value_name = "ADDRESS")]
    listen: Vec<Address>,
    /// Serve the game in this folder to browsers: on each ws:// port, or when the lobby hosts
    #[arg(long, value_name = "DIR")]
    web: Option<PathBuf>,
    /// Let pages from this origin connect, such as `https://example.org`, or * for any (repeatable)
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// Dial a host or a relay, and again whenever the link is down (repeatable)
    #[arg(long, value_name = "ADDRESS")]
    peer: Vec<Address>,
    /// Find, and be found by, players on the local network
    #[arg(long)]
    lan: bool,
    /// Link directly to other players, and play on if the host or relay goes; they see your IP address
    #[arg(long)]
    direct: bool,
    /// Ask your router, by UPnP, to forward the port that you listen on
    #[arg(long, requires = "listen")]
    map_port: bool,
    /// The name prefix under which everything lives [default: /nc]
    #[arg(long, value_name = "PREFIX")]
    root: Option<Name>,
    /// Open no window: only the bots play, and the run ends with a report
    #[arg(long)]
    pub(super) headless: bool,
    /// End a headless run after this long [default: when interrupted]
    #[arg(long, value_name = "S", requires = "headless", value_parser = seconds)]
    pub(super) seconds: Option<Duration>,
}

impl Play {
    #[cfg(not(feature = "window"))]
    pub(super) fn in_window(&self) -> anyhow::Result<()> {
        anyhow::bail!("this petri was built without the `window` feature; use --headless")
    }

    #[cfg(feature = "window")]
    pub(super) fn in_window(&self) -> anyhow::Result<()> {
        use petri::views::{Client, PreferenceFile};

        let mut preferences = PreferenceFile::of_user();
        if let Some(name) = &self.name {
            preferences.chosen.nickname.clone_from(name);
        }
        match (&self.party, &self.invite) {
            (None, Some((_, link))) => preferences.adopt_party(link),
            (party, _) => preferences.set_party(party.clone()),
        }
        let client = if self.skips_lobby() {
            Client::in_game(preferences, self.session()?)?
        } else {
            Client::in_lobby(preferences).with_options(self.options())
        };
        self.record.open_window(client).map_err(|error| {
            anyhow::anyhow!("cannot open a window ({error}); without a display, use --headless")
        })
    }

    pub(super) fn session(&self) -> anyhow::Result<Session> {
        let mut reach = self.invite.as_ref().map(|(invite, _)| invite.reach()).unwrap_or_default();
        reach.listen.clone_from(&self.listen);
        reach.peers.extend_from_slice(&self.peer);
        reach.lan |= self.lan;
        reach.root.clone_from(&self.root);
        let hosts = reach.lan || !reach.listen.is_empty();

        let network = Network::with_options(reach, &self.options())?;
        await_router(&network);
        let invite = match (&self.invite, &self.world) {
            (Some((invite, _)), _) => invite.clone(),
            (None, world) if self.private => Invite::private_like(
                world.clone().unwrap_or_else(|| definition_called(DEFAULT_WORLD)),
            ),
            (None, Some(world)) => world.clone().into(),
            (None, None) => Directory::world_to_meet_in(&network)?.into(),
        };
        let mut session = Session::new(network, invite);
        // The next player to be added is recorded: the first bot, or else the person.
        if self.headless {
            self.record.start(&mut session)?;
        }
        self.bots.add_to(&mut session, self.headless)?;
        if !self.headless {
            self.record.start(&mut session)?;
        }
        if hosts {
            session.offer()?;
        } else if !self.peer.is_empty() && self.invite.is_none() && !self.private {
            session.mention_other_worlds()?;
        }
        if let Some(invite) = session.invite().filter(|_| hosts || self.invite.is_none()) {
            info!("others can join with --invite {invite}");
        }
        if let Some(link) = session.link() {
            let who = if session.is_link_local() { "on this machine, you" } else { "others" };
            info!("{who} can play in a browser at {link}");
        }
        Ok(session)
    }

    fn options(&self) -> NetworkOptions {
        let mut options = NetworkOptions::default();
        (options.web, options.origins) = (self.web.clone(), self.allow_origin.clone());
        (options.direct, options.map_port) = (self.direct, self.map_port);
        options
    }

    #[cfg(feature = "window")]
    fn skips_lobby(&self) -> bool {
        let chosen = [
            self.name.is_some(),
            self.world.is_some(),
            self.invite.is_some(),
            self.party.is_some(),
        ];
        let linked = self.lan || !self.listen.is_empty() || !self.peer.is_empty();
        chosen.contains(&true) || linked || self.private || self.bots.are_chosen()
    }
}

/// Waits for the router's answer, if it was asked, since the invite depends on that.
fn await_router(network: &Network) {
    loop {
        match network.forwarding() {
            None => return,
            Some(Forwarding::Asking) => std::thread::sleep(Duration::from_millis(20)),
            Some(open @ Forwarding::Open(_)) => return info!("{}", open.verdict()),
            Some(closed) => return warn!("{}", closed.verdict()),
        }
    }
}

/// The invite with its text, since a link may name a party too.
fn invite(text: &str) -> Result<(Invite, String), InviteError> {
    Ok((text.parse()?, text.to_owned()))
}

fn world(name: &str) -> Result<WorldDefinition, WorldError> {
    let world = definition_called(name);
    world.check().map(|()| world)
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    seconds.ok_or("give a number of seconds, such as 10 or 2.5")
}
