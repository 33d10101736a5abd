//! Following the members of every topic that matches a pattern.
//!
//! Routing says who is there, so a member's pulse is followed only to learn that it has no value.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use namecast_forwarder::{Instant, Timers};
use namecast_names::{FeedName, Name};
use tracing::warn;

use super::{MEMBER_TIMEOUT, Naming, TopicAction, TopicEvent, WITHOUT_VALUE};
use crate::feed::Update;

/// The most members that one pattern follows: what a relay lets one face subscribe to, less room
/// for pulses.
const MAX_MEMBERS: usize = 7680;
/// The most members that are asked at once for their first value.
const WINDOW: usize = 256;
/// How long a first value may take before the member's pulse is asked whether there is one.
const PULSE_DELAY: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub(crate) struct Matching {
    root: Name,
    /// Those that wait for their turn to be followed.
    queued: BTreeSet<FeedName>,
    followed: BTreeSet<FeedName>,
    /// Those of them whose first value is awaited, each with its pulse once that is followed.
    asked: BTreeMap<FeedName, Option<FeedName>>,
    timers: Timers<FeedName>,
    /// Once the list has come: who on it has yet to be heard, and whether a router answered.
    awaited: Option<(BTreeSet<FeedName>, bool)>,
    warned: bool,
    actions: VecDeque<TopicAction>,
}

impl Matching {
    pub(crate) fn new(root: Name) -> Self {
        let (queued, followed, asked, timers, awaited, warned, actions) = Default::default();
        Self { root, queued, followed, asked, timers, awaited, warned, actions }
    }

    pub(crate) fn on_listing(&mut self, now: Instant, member: FeedName, is_live: bool) {
        if is_live {
            self.queued.extend((!self.followed.contains(&member)).then_some(member));
        } else {
            self.queued.remove(&member);
            if self.followed.remove(&member) {
                self.actions.push_back(TopicAction::Unfollow(member.clone()));
                self.actions.push_back(TopicAction::Report(TopicEvent::Left(member.clone())));
            }
            self.stop_asking(&member);
        }
        self.advance(now);
    }

    /// The list is complete, so the members known now are the ones to wait for.
    pub(crate) fn on_listed(&mut self, now: Instant, answered: bool) {
        let unheard = self.queued.iter().chain(self.asked.keys()).cloned().collect();
        self.awaited = Some((unheard, answered));
        self.advance(now);
    }

    pub(crate) fn on_update(&mut self, now: Instant, update: Update) {
        let member = if self.followed.contains(&update.feed) {
            let member = update.feed.clone();
            self.actions.push_back(TopicAction::Report(TopicEvent::Update(update)));
            Some(member)
        } else {
            let beats = |(_, pulse): &(_, &Option<_>)| pulse.as_ref() == Some(&update.feed);
            let member = self.asked.iter().find(beats).map(|(member, _)| member.clone());
            member.filter(|_| update.value == WITHOUT_VALUE)
        };
        if let Some(member) = member.filter(|it| self.asked.contains_key(it)) {
            self.stop_asking(&member);
            self.advance(now);
        }
    }

    pub(crate) fn handle_timeout(&mut self, now: Instant) {
        for member in self.timers.take_due(now) {
            let Some(pulse @ None) = self.asked.get_mut(&member) else {
                self.stop_asking(&member);
                continue;
            };
            let feed =
                Naming::new(&self.root, &member.topic()).pulse(&member.author(), member.run());
            self.actions.push_back(TopicAction::Follow(pulse.insert(feed).clone()));
            self.timers.set(member, Some(now + MEMBER_TIMEOUT));
        }
        self.advance(now);
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        self.timers.next_deadline()
    }

    pub(crate) fn poll(&mut self) -> Option<TopicAction> {
        self.actions.pop_front()
    }

    fn stop_asking(&mut self, member: &FeedName) {
        self.actions.extend(self.asked.remove(member).flatten().map(TopicAction::Unfollow));
        self.timers.set(member.clone(), None);
        if let Some((awaited, _)) = &mut self.awaited {
            awaited.remove(member);
        }
    }

    fn advance(&mut self, now: Instant) {
        while self.asked.len() < WINDOW
            && self.followed.len() < MAX_MEMBERS
            && let Some(member) = self.queued.pop_first()
        {
            self.actions.push_back(TopicAction::Report(TopicEvent::Joined(member.clone())));
            self.actions.push_back(TopicAction::Follow(member.clone()));
            self.timers.set(member.clone(), Some(now + PULSE_DELAY));
            self.asked.insert(member.clone(), None);
            self.followed.insert(member);
        }
        let is_stuck = self.asked.is_empty() && !self.queued.is_empty();
        if is_stuck && !std::mem::replace(&mut self.warned, true) {
            warn!("a pattern follows at most {MAX_MEMBERS} members, and the others wait for room");
        }
        if let Some((_, answered)) = self.awaited.take_if(|(it, _)| it.is_empty() || is_stuck) {
            self.actions.push_back(TopicAction::Report(TopicEvent::Synced { answered }));
        }
    }
}
