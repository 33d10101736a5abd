//! An application's watch on routing's directory, and when its first list is over.

use std::time::Duration;

use namecast_forwarder::Instant;
use tracing::warn;

use crate::core::{Context, Event, Internal, InternalEvent};
use crate::routing::{Coverage, DirectoryNotice};
use crate::topic::{Pattern, Source};

/// How long a node with no link waits for one, as a collection does.
const LINK_WAIT: Duration = Duration::from_secs(1);
/// A list that stops coming for this long counts as over.
const SILENCE: Duration = Duration::from_secs(4);

/// A topic, one of its sources, and whether that has come or gone.
pub(crate) type Found = (String, Source, bool);

pub(crate) struct Search {
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Listing { until: Instant },
    Over { answered: bool },
}

impl Search {
    /// An application has at most one.
    pub(crate) fn start(cx: &mut Context<'_>, pattern: Pattern) -> Self {
        cx.core.network.routing_mut().watch(cx.id.0, &pattern, true);
        cx.client_mut().pattern = Some(pattern);
        Self { state: State::Listing { until: cx.now() + SILENCE } }
    }

    /// For an application that has no other timer.
    pub(crate) fn handle(&mut self, cx: &mut Context<'_>, event: Event) -> Option<Found> {
        self.handle_timeout(cx.now());
        let found = match event {
            Event::Internal(InternalEvent(Internal::Directory(notice))) => {
                self.on_notice(cx, notice)
            }
            _ => None,
        };
        self.next_deadline().into_iter().for_each(|deadline| cx.wake_at(deadline));
        found
    }

    pub(super) fn on_notice(&mut self, cx: &Context<'_>, notice: DirectoryNotice) -> Option<Found> {
        let (found, next) = match notice {
            DirectoryNotice::Listing(prefix, hops) => {
                let (topic, source) = Source::of(cx.root(), &prefix)?;
                let is_linked = cx.core.network.routing().is_connected();
                let next = is_linked.then(|| State::Listing { until: cx.now() + SILENCE });
                (Some((topic, source, hops.is_some())), next)
            }
            DirectoryNotice::Complete(_, Coverage::Local) => {
                (None, Some(State::Listing { until: cx.now() + LINK_WAIT }))
            }
            DirectoryNotice::Complete(pattern, coverage) => {
                if coverage == Coverage::Partial && !pattern.is_exact() {
                    warn!(
                        "{pattern} may miss topics: a router on the way is of the first release, \
                         is not Namecast, or holds too many patterns"
                    );
                }
                (None, Some(State::Over { answered: coverage == Coverage::Whole }))
            }
            DirectoryNotice::Watch(..) => return None,
        };
        if let (State::Listing { .. }, Some(next)) = (self.state, next) {
            self.state = next;
        }
        found
    }

    pub(super) fn handle_timeout(&mut self, now: Instant) {
        if self.next_deadline().is_some_and(|until| until <= now) {
            self.state = State::Over { answered: false };
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        if let State::Listing { until } = self.state { Some(until) } else { None }
    }

    /// Once the first list is over: whether it is of the whole network.
    pub(crate) fn outcome(&self) -> Option<bool> {
        if let State::Over { answered } = self.state { Some(answered) } else { None }
    }
}
