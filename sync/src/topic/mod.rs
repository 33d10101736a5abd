//! Topics: a collection of members, and each member's feed.
//!
//! A member writes an empty entry whose path is its run id, and keeps two feeds of that run: its
//! values, and a heartbeat, the pulse. The pulse is sent only while it is followed and no value
//! flows. So values are never repeated, and any NDN client can read them raw.

mod matching;
mod pattern;
mod source;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use namecast_forwarder::{Instant, Timers};
use namecast_names::{Component, FeedName, Name, PublicKey};
use tracing::debug;

pub(crate) use self::matching::Matching;
pub(crate) use self::pattern::steps;
pub use self::pattern::{Pattern, PatternError};
pub(crate) use self::source::{
    Keeper, MAX_RETAINED_NAME, RETAINED_PATH, Source, retained_collection, retained_topic,
};
use crate::collection::Definition;
use crate::feed::Update;

/// The most members that one topic follows. Further ones wait until their entries are rewritten.
const MAX_MEMBERS: usize = 2048;

const PULSE_PERIOD: Duration = Duration::from_secs(1);

/// A member that is silent this long has left. Routing gets around a failed link sooner.
const MEMBER_TIMEOUT: Duration = Duration::from_secs(4);

/// How long a member's entry lasts if the member vanishes and no witness removes it.
const RETENTION: Duration = Duration::from_secs(600);

/// What happens in a topic. A member is known by its feed, so a restart is a new member.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TopicEvent {
    /// Another member has been heard for the first time, or again after it left.
    Joined(FeedName),
    /// A member has a newer value.
    Update(Update),
    /// A member said goodbye, or has been silent for 4 s.
    Left(FeedName),
    /// Everyone who was there at the start has been reported, with their current value.
    Synced {
        /// Whether any other node answered. If none did, this one may simply be cut off.
        answered: bool,
    },
}

/// What a topic needs its node to do.
#[derive(Debug)]
pub(crate) enum TopicAction {
    Follow(FeedName),
    Unfollow(FeedName),
    /// Publish this on the own pulse feed.
    Pulse(&'static [u8]),
    Witness {
        author: PublicKey,
        path: String,
    },
    Report(TopicEvent),
}

/// What became of a member's entry.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Listing {
    Listed,
    /// Its author removed it.
    Withdrawn,
    /// It expired, or a witness removed it. A witness may lie, so only a time-out ends it.
    Unconfirmed,
}

/// The names that a topic's members use.
#[derive(Clone, Debug)]
pub(crate) struct Naming {
    root: Name,
    path: Name,
}

impl Naming {
    pub(crate) fn new(root: &Name, topic: &str) -> Self {
        Self { root: root.clone(), path: pattern::steps(topic).collect() }
    }

    /// The names of a private topic, which no pattern matches.
    pub(crate) fn sealed(self) -> Self {
        Self { path: self.path.child(Component::keyword("sealed")), ..self }
    }

    pub(crate) fn definition(topic: &str) -> Definition {
        Definition::new(topic).with_retention(RETENTION).with_witnesses()
    }

    pub(crate) fn values(&self, author: &PublicKey, run: u32) -> FeedName {
        FeedName::new(&self.root, author, &self.path, run)
    }

    pub(crate) fn pulse(&self, author: &PublicKey, run: u32) -> FeedName {
        FeedName::new(&self.root, author, &self.path.child(Component::keyword("pulse")), run)
    }

    pub(crate) fn entry_path(run: u32) -> String {
        format!("{run:08x}")
    }
}

/// An author, and one run of theirs.
type MemberId = (PublicKey, u32);

/// One application's view of a topic, and its own part in it.
#[derive(Debug)]
pub(crate) struct TopicState {
    naming: Naming,
    own: Option<OwnMember>,
    members: BTreeMap<MemberId, RemoteMember>,
    timeouts: Timers<MemberId>,
    startup: Startup,
    actions: VecDeque<TopicAction>,
}

#[derive(Debug)]
struct OwnMember {
    id: MemberId,
    has_value: bool,
    followed: bool,
    last_sent: Instant,
}

#[derive(Debug)]
struct RemoteMember {
    values: FeedName,
    /// Whether its entry is in the collection.
    listed: bool,
    last_received: Option<Instant>,
    /// Whether its current value, or the lack of one, is known.
    value_known: bool,
}

#[derive(Debug)]
enum Startup {
    /// The collection has not caught up.
    AwaitingList,
    /// The members that it then listed have yet to give a value, or say that they have none.
    AwaitingValues {
        awaited: BTreeSet<MemberId>,
        answered: bool,
    },
    Synced,
}

/// The content of a pulse, which tells a newcomer whether to wait for a value.
const WITHOUT_VALUE: &[u8] = &[0];
const WITH_VALUE: &[u8] = &[1];

impl TopicState {
    /// Starts as the member `own`, or without one as a listener.
    pub(crate) fn new(now: Instant, naming: Naming, own: Option<MemberId>) -> Self {
        let mut topic = Self {
            naming,
            own: own.map(|id| OwnMember { id, has_value: false, followed: false, last_sent: now }),
            members: BTreeMap::new(),
            timeouts: Timers::default(),
            startup: Startup::AwaitingList,
            actions: VecDeque::new(),
        };
        topic.send_pulse(now);
        topic
    }

    pub(crate) fn on_listing(&mut self, now: Instant, author: PublicKey, path: &str, to: Listing) {
        let run = u32::from_str_radix(path, 16).ok().filter(|&run| Naming::entry_path(run) == path);
        let Some(id) = run.map(|run| (author, run)) else {
            return debug!("ignored the topic entry {path:?} by {author}: not a run id");
        };
        match (to, self.members.get_mut(&id)) {
            (Listing::Listed, Some(member)) => member.listed = true,
            (Listing::Listed, None) => self.add(now, id),
            (Listing::Unconfirmed, Some(member)) => {
                member.listed = false;
                self.stop_awaiting(id);
            }
            (Listing::Unconfirmed | Listing::Withdrawn, _) => self.remove(id),
        }
    }

    /// The collection has caught up, so the members known now are the ones to wait for.
    pub(crate) fn on_listed(&mut self, answered: bool) {
        if let Startup::AwaitingList = self.startup {
            let unknown = self.members.iter().filter(|(_, member)| !member.value_known);
            let awaited = unknown.map(|(&id, _)| id).collect();
            self.startup = Startup::AwaitingValues { awaited, answered };
            self.check_synced();
        }
    }

    pub(crate) fn on_update(&mut self, now: Instant, update: Update) {
        let id = (update.author(), update.feed.run());
        let Some(member) = self.members.get_mut(&id) else { return };
        if member.last_received.replace(now).is_none() {
            debug!("{} has joined", member.values.name());
            self.actions.push_back(TopicAction::Report(TopicEvent::Joined(member.values.clone())));
        }
        let is_value = update.feed == member.values;
        let is_known = is_value || update.value == WITHOUT_VALUE;
        member.value_known |= is_known;
        if is_value {
            self.actions.push_back(TopicAction::Report(TopicEvent::Update(update)));
        }
        if is_known {
            self.stop_awaiting(id);
        }
    }

    /// The own member has published a value.
    pub(crate) fn on_published(&mut self, now: Instant) {
        let Some(own) = &mut self.own else { return };
        own.last_sent = now;
        if !std::mem::replace(&mut own.has_value, true) {
            self.send_pulse(now);
        }
    }

    /// The own pulse has gained its first follower, or lost its last.
    pub(crate) fn on_followed(&mut self, followed: bool) {
        if let Some(own) = &mut self.own {
            own.followed = followed;
        }
    }

    pub(crate) fn handle_timeout(&mut self, now: Instant) {
        if self.next_pulse().is_some_and(|due| due <= now) {
            self.send_pulse(now);
        }
        for id in self.timeouts.take_due(now) {
            let member = &self.members[&id];
            // Updates are frequent, so they do not move the timer. It catches up here.
            match member.last_received.map(|last_received| last_received + MEMBER_TIMEOUT) {
                Some(later) if later > now => self.timeouts.set(id, Some(later)),
                _ => self.time_out(id, member.listed),
            }
        }
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        self.next_pulse().into_iter().chain(self.timeouts.next_deadline()).min()
    }

    pub(crate) fn poll(&mut self) -> Option<TopicAction> {
        self.actions.pop_front()
    }

    fn next_pulse(&self) -> Option<Instant> {
        self.own.as_ref().filter(|own| own.followed).map(|own| own.last_sent + PULSE_PERIOD)
    }

    fn send_pulse(&mut self, now: Instant) {
        let Some(own) = &mut self.own else { return };
        own.last_sent = now;
        let pulse = if own.has_value { WITH_VALUE } else { WITHOUT_VALUE };
        self.actions.push_back(TopicAction::Pulse(pulse));
    }

    fn add(&mut self, now: Instant, id @ (author, run): MemberId) {
        let own = self.own.as_ref().is_some_and(|own| own.id == id);
        if own {
            return;
        }
        if self.members.len() >= MAX_MEMBERS {
            return debug!("not following {author}: the topic has {MAX_MEMBERS} members already");
        }
        let values = self.naming.values(&author, run);
        self.actions.push_back(TopicAction::Follow(values.clone()));
        self.actions.push_back(TopicAction::Follow(self.naming.pulse(&author, run)));
        self.members.insert(
            id,
            RemoteMember { values, listed: true, last_received: None, value_known: false },
        );
        self.timeouts.set(id, Some(now + MEMBER_TIMEOUT));
    }

    /// If the member lives after all, it writes above the witness's entry and is added again.
    fn time_out(&mut self, id @ (author, run): MemberId, listed: bool) {
        debug!("a topic member of {author} has been silent for {MEMBER_TIMEOUT:?}");
        self.remove(id);
        if listed {
            self.actions.push_back(TopicAction::Witness { author, path: Naming::entry_path(run) });
        }
    }

    fn remove(&mut self, id @ (author, run): MemberId) {
        let Some(member) = self.members.remove(&id) else { return };
        self.timeouts.set(id, None);
        self.actions.push_back(TopicAction::Unfollow(member.values.clone()));
        self.actions.push_back(TopicAction::Unfollow(self.naming.pulse(&author, run)));
        if member.last_received.is_some() {
            debug!("{} has left", member.values.name());
            self.actions.push_back(TopicAction::Report(TopicEvent::Left(member.values)));
        }
        self.stop_awaiting(id);
    }

    fn stop_awaiting(&mut self, id: MemberId) {
        if let Startup::AwaitingValues { awaited, .. } = &mut self.startup {
            awaited.remove(&id);
            self.check_synced();
        }
    }

    fn check_synced(&mut self) {
        if let Startup::AwaitingValues { ref awaited, answered } = self.startup
            && awaited.is_empty()
        {
            self.startup = Startup::Synced;
            self.actions.push_back(TopicAction::Report(TopicEvent::Synced { answered }));
        }
    }
}
