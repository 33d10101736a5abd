//! A client with no window system, and a host for it to join.

use std::time::{Duration, Instant};

use eframe::egui::{Event, Key, OutputCommand, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use petri::rules::World;
use petri::session::{Invite, Network, Reach, Session};
use petri::views::{Client, PreferenceFile};

/// Only a failing test waits this long.
const TIMEOUT: Duration = Duration::from_secs(90);
const FRAME: Duration = Duration::from_millis(40);

pub(super) struct Window(pub(super) Harness<'static, Client>);

impl Window {
    pub(super) fn new(client: Client) -> Self {
        let builder = Harness::builder().with_size([1280.0, 720.0]).allow_missing_glyphs();
        let builder = builder.with_step_dt(FRAME.as_secs_f32());
        Self(builder.build_ui_state(|ui, client| client.ui(ui), client))
    }

    pub(super) fn lobby() -> Self {
        Self::new(client_with_bots(0))
    }

    /// A window in which `name` is alive in `session`.
    pub(super) fn playing(name: &str, session: Session) -> Self {
        let mut preferences = PreferenceFile::default();
        preferences.chosen.nickname = name.to_owned();
        let mut window = Self::new(Client::in_game(preferences, session).unwrap());
        window.wait_for("Mass ");
        window
    }

    pub(super) fn shows(&self, text: &str) -> bool {
        self.0.query_all_by_label_contains(text).next().is_some()
    }

    pub(super) fn is_chosen(&self, label: &str) -> bool {
        self.0.get_by_label(label).accesskit_node().toggled() == Some(true.into())
    }

    #[track_caller]
    pub(super) fn wait_for(&mut self, text: &str) {
        self.wait_until(text, |window| window.shows(text));
    }

    #[track_caller]
    pub(super) fn wait_until(&mut self, what: &str, done: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + TIMEOUT;
        while !done(self) {
            assert!(Instant::now() < deadline, "no `{what}` in {:#?}", self.0.root());
            std::thread::sleep(FRAME);
            self.0.step();
        }
    }

    #[track_caller]
    pub(super) fn click(&mut self, label: &str) {
        self.wait_until(label, |window| window.0.query_by_label(label).is_some());
        // A card finds its place in its first frames.
        self.0.run_steps(3);
        self.0.get_by_label(label).click();
        self.0.step();
    }

    #[track_caller]
    pub(super) fn fill(&mut self, label: &str, text: &str) {
        self.wait_for(label);
        self.0.run_steps(3);
        self.0.get_by_role_and_label(Role::TextInput, label).focus();
        self.0.step();
        self.0.event(Event::Paste(text.to_owned()));
        self.0.step();
    }

    pub(super) fn typed(&self, label: &str) -> String {
        self.0.get_by_role_and_label(Role::TextInput, label).value().unwrap_or_default()
    }

    pub(super) fn press(&mut self, key: Key) {
        self.0.key_press(key);
        self.0.step();
    }

    /// What the last frame put on the clipboard.
    pub(super) fn copied(&self) -> Option<String> {
        self.0.output().platform_output.commands.iter().find_map(|command| match command {
            OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        })
    }
}

pub(super) fn client_with_bots(bots: usize) -> Client {
    let mut preferences = PreferenceFile::default();
    preferences.chosen.bots = bots;
    Client::in_lobby(preferences)
}

/// A session that listens on loopback, and has no players yet.
pub(super) fn host(invite: Invite) -> Session {
    let reach = Reach { listen: vec!["127.0.0.1:0".parse().unwrap()], ..Reach::default() };
    let mut session = Session::new(Network::start(reach).unwrap(), invite);
    session.offer().unwrap();
    session
}

pub(super) fn guest(host: &Session) -> Session {
    let invite = host.invite().unwrap().clone();
    Session::new(Network::start(invite.reach()).unwrap(), invite)
}

pub(super) fn alone(world: World) -> Session {
    Session::new(Network::start(Reach::default()).unwrap(), Invite::open(world))
}
