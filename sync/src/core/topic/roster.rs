//! Who the members are: by a topic's own collection, or by routing's directory for a pattern.

use std::collections::BTreeSet;

use namecast_forwarder::Instant;
use namecast_names::FeedName;

use super::{Member, Writers};
use crate::collection::{Cause, Change, Definition, SliceHash};
use crate::core::Context;
use crate::feed::Update;
use crate::topic::{Listing, Matching, Naming, TopicAction, TopicState};

pub(super) enum Roster {
    Named {
        definition: Definition,
        slice: SliceHash,
        state: TopicState,
    },
    Matching {
        /// Every member that matches, whether or not it may write.
        found: BTreeSet<FeedName>,
        is_listed: bool,
        state: Matching,
    },
}

impl Roster {
    pub(super) fn named(
        cx: &Context<'_>,
        name: &str,
        naming: Naming,
        own: Option<&Member>,
    ) -> Self {
        let own = own.map(|member| (member.values.author(), member.values.run()));
        let (definition, state) =
            (Naming::definition(name), TopicState::new(cx.now(), naming, own));
        Self::Named { slice: definition.slice(), definition, state }
    }

    pub(super) fn matching(cx: &Context<'_>) -> Self {
        let state = Matching::new(cx.root().clone());
        Self::Matching { found: BTreeSet::new(), is_listed: false, state }
    }

    /// Joins the topic's collection, if there is one.
    pub(super) fn start(&self, cx: &mut Context<'_>) -> Option<SliceHash> {
        let Self::Named { definition, .. } = self else { return None };
        Some(cx.join(definition.clone()))
    }

    pub(super) fn slice(&self) -> Option<SliceHash> {
        if let Self::Named { slice, .. } = self { Some(*slice) } else { None }
    }

    /// Anyone can write to a topic's own collection, so it does not say who may publish.
    pub(super) fn on_change(&mut self, cx: &Context<'_>, writers: &Writers, change: &Change) {
        let Self::Named { state, .. } = self else { return };
        let listing = match change.cause {
            _ if !writers.admit(cx, change.author) => Listing::Withdrawn,
            Cause::Written => Listing::Listed,
            Cause::Removed | Cause::Revoked | Cause::Trimmed => Listing::Withdrawn,
            Cause::Witnessed | Cause::Expired | Cause::Sealed => Listing::Unconfirmed,
        };
        state.on_listing(cx.now(), change.author, &change.path, listing);
    }

    pub(super) fn on_synced(&mut self, answered: bool) {
        if let Self::Named { state, .. } = self {
            state.on_listed(answered);
        }
    }

    pub(super) fn on_found(
        &mut self,
        cx: &Context<'_>,
        writers: &Writers,
        member: FeedName,
        is_live: bool,
    ) {
        let Self::Matching { found, state, .. } = self else { return };
        _ = if is_live { found.insert(member.clone()) } else { found.remove(&member) };
        let is_heard = is_live && writers.admit(cx, member.author());
        state.on_listing(cx.now(), member, is_heard);
    }

    pub(super) fn on_search_ended(&mut self, now: Instant, answered: bool) {
        if let Self::Matching { is_listed: is_listed @ false, state, .. } = self {
            *is_listed = true;
            state.on_listed(now, answered);
        }
    }

    pub(super) fn on_writers_changed(&mut self, cx: &Context<'_>, writers: &Writers) {
        match self {
            Self::Named { slice, .. } => {
                for entry in cx.collection(*slice).into_iter().flat_map(|it| it.entries()) {
                    self.on_change(cx, writers, &Change::new(entry, Cause::Written));
                }
            }
            Self::Matching { found, state, .. } => {
                for member in found.iter() {
                    state.on_listing(cx.now(), member.clone(), writers.admit(cx, member.author()));
                }
            }
        }
    }

    pub(super) fn on_published(&mut self, now: Instant) {
        if let Self::Named { state, .. } = self {
            state.on_published(now);
        }
    }

    pub(super) fn on_followed(&mut self, followed: bool) {
        if let Self::Named { state, .. } = self {
            state.on_followed(followed);
        }
    }

    pub(super) fn on_update(&mut self, now: Instant, update: Update) {
        match self {
            Self::Named { state, .. } => state.on_update(now, update),
            Self::Matching { state, .. } => state.on_update(now, update),
        }
    }

    pub(super) fn handle_timeout(&mut self, now: Instant) {
        match self {
            Self::Named { state, .. } => state.handle_timeout(now),
            Self::Matching { state, .. } => state.handle_timeout(now),
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        match self {
            Self::Named { state, .. } => state.next_deadline(),
            Self::Matching { state, .. } => state.next_deadline(),
        }
    }

    pub(super) fn poll(&mut self) -> Option<TopicAction> {
        match self {
            Self::Named { state, .. } => state.poll(),
            Self::Matching { state, .. } => state.poll(),
        }
    }
}
