//! The public type: a player's inputs, and what can be asked of it.

mod engine;
mod input;
mod lifecycle;
mod modes;
mod notices;
mod recorded;
mod spawning;

use std::sync::Arc;

use namecast::payload::NeedsNewer;
use namecast::{App, Context, Event, Instant, Keypair, PublicKey};
use tracing::{Span, debug, debug_span};

use self::engine::Engine;
pub use self::input::{Input, Spawn};
use self::lifecycle::Lifecycle;
pub use self::notices::{News, Notice};
use crate::netcode::avatar::{Counters, Journal, Life, Record};
use crate::netcode::local::{Local, PlayerConfig};
use crate::netcode::modes::Party;
use crate::netcode::tap::Tapped;
use crate::netcode::view::{FeedStatus, Phase, RegionStatus, Scene, SeenCell, Standing, View};
use crate::netcode::wire::{
    Colour, MAX_CHAT, MAX_CURSOR, Namespace, PlayerId, Profile, plain_text,
};
use crate::rules::{Body, Mass, Rect, Region, World, WorldDefinition, WorldError};

/// Two hues that are fewer steps apart than this look the same.
const MIN_HUE_DISTANCE: u8 = 4;

/// One player of Petri: give it [`Input`], and ask it for the [`Scene`].
///
/// It uses its application's timer, and wakes at every tick whatever it is doing.
#[derive(Debug)]
pub struct Player {
    world: Arc<Namespace>,
    pub(super) config: PlayerConfig,
    /// `None` before its node starts it, and after it leaves.
    pub(super) local: Option<Local>,
    pub(super) engine: Engine,
}

impl Player {
    /// A player that will join `world` when its node starts it.
    pub fn new(world: World, profile: Profile) -> Result<Self, WorldError> {
        Self::in_world(world.into(), profile)
    }

    /// The same, for a world that may have extensions.
    pub fn in_world(world: WorldDefinition, profile: Profile) -> Result<Self, WorldError> {
        let world = Arc::new(Namespace::new(world)?);
        let config = PlayerConfig { profile, capacity: 1, ..PlayerConfig::default() };
        Ok(Self { engine: Engine::new(&world), world, config, local: None })
    }

    /// Gives it the key of a private world's gate, without which the others ignore it, and it
    /// cannot read a sealed world.
    #[must_use]
    pub fn with_gate(mut self, gate: Keypair) -> Self {
        self.world = Arc::new(self.world.with_gate(&gate));
        self.config.gate = Some(gate);
        self
    }

    /// Declares how fit its node is to keep regions. The highest is preferred; the default is 1.
    #[must_use]
    pub fn with_capacity(mut self, capacity: u8) -> Self {
        self.config.capacity = capacity;
        self
    }

    /// Lets it take another colour when a life starts, if a player that it knows of has its own.
    #[must_use]
    pub fn with_changing_colour(mut self) -> Self {
        self.config.changes_colour = true;
        self
    }

    /// Makes it keep a journal, which grows until [`Self::take_journal`] is called.
    #[must_use]
    pub fn with_journal(mut self) -> Self {
        self.engine.avatar.journal = Journal::switched_on();
        self
    }

    /// Does something, from the next tick on.
    pub fn input(&mut self, input: Input) {
        let _span = self.span().entered();
        match input {
            Input::Steer(cursor) if cursor.length().is_finite() => {
                self.engine.avatar.cursor = cursor.at_most(MAX_CURSOR);
            }
            Input::Steer(cursor) => debug!(?cursor, "ignored a cursor that is not finite"),
            Input::Split => self.engine.will_split = true,
            Input::Eject => self.engine.will_eject = true,
            Input::Spawn(spawn) => self.engine.lifecycle.request_spawn(spawn),
            Input::Spectate => {
                let leaders = self.leaderboard();
                self.engine.lifecycle.spectate(&leaders);
            }
            Input::Say(text) => {
                let (from, text) = (self.profile().clone(), plain_text(&text, MAX_CHAT));
                if !text.is_empty() {
                    self.engine.avatar.say(text.clone());
                    self.engine.notices.push(Notice::Chat { from, text });
                }
            }
        }
    }

    /// Between lives, looks through the eyes of `player`, such as its [killer](Self::killer).
    pub fn watch(&mut self, player: PlayerId) {
        let _span = self.span().entered();
        self.engine.lifecycle.watch(player);
    }

    /// Gives up any life and its regions, and is [idle](Phase::Idle) until it is told to spawn. It
    /// still follows the leaderboard.
    pub fn sit_out(&mut self, now: Instant) {
        let _span = self.span().entered();
        self.engine.avatar.end_life(now);
        self.engine.lifecycle.enter(Lifecycle::Idle);
    }

    /// Says that its process may be slowed or frozen, as a hidden page is, or no longer. Meanwhile
    /// it hands over its regions and takes on none, so that nobody waits for it.
    pub fn set_background(&mut self, in_background: bool) {
        let _span = self.span().entered();
        debug!(in_background, "moved to or from the background");
        self.engine.regions.in_background = in_background;
    }

    /// Says goodbye and hands over its regions, so that nobody has to wait to find it gone.
    pub fn leave(&mut self, cx: &mut Context<'_>) {
        let _span = self.span().entered();
        if let Some(local) = self.local.take() {
            self.engine.leave(cx, &local);
        }
    }

    /// The world that it plays in.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Its id, while it runs.
    pub fn id(&self) -> Option<PlayerId> {
        self.local.as_ref().map(|local| local.id)
    }

    /// Its name and colour, as the others see them.
    pub fn profile(&self) -> &Profile {
        self.local.as_ref().map_or(&self.config.profile, |local| &local.card.profile)
    }

    /// The player through whose eyes it looks, while it spectates.
    pub fn watched(&self) -> Option<PlayerId> {
        self.engine.lifecycle.spectated()
    }

    /// Who ended its last life.
    pub fn killer(&self) -> Option<PlayerId> {
        self.engine.avatar.stats.killer
    }

    /// What it is doing.
    pub fn phase(&self) -> Phase {
        self.engine.lifecycle.phase()
    }

    /// Its cells as they truly are, at [`Self::tick`].
    pub fn body(&self) -> &Body {
        &self.engine.avatar.body
    }

    /// The last tick that it played, counted from its start.
    pub fn tick(&self) -> u64 {
        self.engine.avatar.tick
    }

    /// The mass of its cells.
    pub fn mass(&self) -> Mass {
        self.body().mass()
    }

    /// What it sees at `now`, which may be between two ticks.
    pub fn scene(&self, now: Instant) -> Scene {
        self.view().scene(now, self.phase())
    }

    /// The cells of its scene alone, in no order.
    pub fn cells_in_view(&self, now: Instant) -> (Rect, Vec<SeenCell>) {
        self.view().cells(now)
    }

    /// The ten heaviest, first to last.
    pub fn leaderboard(&self) -> Vec<Standing> {
        self.engine.leaderboard.top(&self.view())
    }

    /// Every player whose place is known: those nearby, and the leaders where they last wrote.
    pub fn minimap(&self) -> Vec<Standing> {
        self.engine.leaderboard.standings(&self.view())
    }

    /// About how many are playing. In a large world, that is a guess from the regions nearby.
    pub fn population(&self) -> usize {
        self.engine.leaderboard.population(&self.view())
    }

    /// The first 1,024 players that were ever near, each with the start of its node's key.
    pub fn players_seen(&self) -> impl Iterator<Item = (PublicKey, PlayerId)> {
        self.engine.regions.ever_listed()
    }

    /// The regions that it keeps.
    pub fn kept_regions(&self) -> impl Iterator<Item = Region> {
        self.engine.regions.kept()
    }

    /// The regions that it follows.
    pub fn regions(&self, cx: &Context<'_>) -> Vec<RegionStatus> {
        RegionStatus::list(&self.view(), cx)
    }

    /// The feeds that it follows.
    pub fn feeds(&self, now: Instant) -> Vec<FeedStatus> {
        FeedStatus::list(&self.view(), now)
    }

    /// The figures of its current or last life.
    pub fn life(&self) -> &Life {
        &self.engine.avatar.stats.life
    }

    /// Its totals.
    pub fn counters(&self) -> Counters {
        self.engine.avatar.stats.counters
    }

    /// The error to show, once it has ignored a message from a later version.
    pub fn needs_newer(&self) -> Option<NeedsNewer> {
        self.engine.notices.needs_newer
    }

    /// Takes the notices that have come since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.engine.notices.take()
    }

    /// Takes the news that has come since the last call.
    pub fn take_news(&mut self) -> Vec<News> {
        self.engine.notices.take_news()
    }

    /// Takes the records made since the last call, with their times on its node's clock.
    pub fn take_journal(&mut self) -> Vec<(Instant, Record)> {
        self.engine.avatar.journal.take()
    }

    fn start(&mut self, cx: &mut Context<'_>) {
        let local = self.local.insert(Local::start(cx, self.world.clone(), &self.config));
        debug!(id = ?local.id, name = ?local.card.profile.name(), "a player started");
        local.tap.send(cx.now(), || Tapped::Start(cx.key().clone()));
        local.tap.card(cx.now(), local.key, &local.card);
        self.engine.party = self.config.party.as_ref().map(|name| Party::join(cx, local, name));
        cx.wake_at(local.time_of(1));
    }

    /// Changes its colour if that is taken. It does so just before it writes its presences anew.
    fn keep_colour_distinct(&mut self, cx: &mut Context<'_>) {
        let may_change = self.config.changes_colour && self.team().is_none();
        if !may_change || !matches!(self.engine.lifecycle, Lifecycle::Requested(_)) {
            return;
        }
        let leaders = self.engine.leaderboard.ranking().into_iter().map(|(_, score)| &score.card);
        let nearby = self.engine.regions.entries().map(|entry| &entry.presence.card);
        let taken: Vec<_> = leaders.chain(nearby).map(|card| card.profile.colour()).collect();
        if let Some(Local { card, key, tap, .. }) = &mut self.local
            && card.profile.colour().distance(&taken) < MIN_HUE_DISTANCE
        {
            card.profile = card.profile.with_colour(Colour::unlike(&taken, cx.rng()));
            tap.card(cx.now(), *key, card);
        }
    }

    fn view(&self) -> View<'_> {
        self.engine.view(&self.world, self.local.as_ref())
    }

    /// Says in the log which of a process's players a line is from.
    fn span(&self) -> Span {
        debug_span!("player", id = self.id().map(tracing::field::debug))
    }
}

impl App for Player {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Start => self.start(cx),
            Event::Timer => self.keep_colour_distinct(cx),
            _ => {}
        }
        let _span = self.span().entered();
        let Some(local) = &self.local else { return };
        match event {
            Event::Timer => {
                self.engine.on_timer(cx, local);
                self.tap_tick(cx.now());
            }
            Event::Update(update) => self.engine.on_update(cx, local, &update),
            Event::Changed { slice, change } => self.engine.on_change(cx, local, slice, &change),
            Event::Synced { slice, .. } => self.engine.on_synced(local, slice),
            _ => {}
        }
    }
}
