//! The events that a topic's reader has yet to see.

use std::collections::{BTreeMap, VecDeque};

use namecast_names::FeedName;
use tracing::debug;

use crate::feed::MAX_VALUE;
use crate::topic::TopicEvent;

/// A reader that is less than this far behind sees every event.
const LOSSLESS: usize = 1024;
const LOSSLESS_BYTES: usize = 64 << 20;
/// The most bytes of latest values. Past it the oldest large ones are lost.
const MAX_BYTES: usize = 256 << 20;

/// A queue that, when it grows long, forgets only what later events have made untrue. Its size
/// is therefore bounded by the number of members, however slow its reader.
#[derive(Debug, Default)]
pub(super) struct Backlog {
    events: VecDeque<TopicEvent>,
    /// How many events survived the last squeeze.
    squeezed: usize,
    bytes: usize,
}

impl Backlog {
    pub(super) fn push(&mut self, event: TopicEvent) {
        let is_large = weight(&event) > MAX_VALUE;
        self.bytes += weight(&event);
        self.events.push_back(event);
        if self.events.len() > LOSSLESS.max(2 * self.squeezed)
            || (is_large && self.bytes > LOSSLESS_BYTES)
        {
            self.squeeze();
            self.shed();
        }
    }

    pub(super) fn pop(&mut self) -> Option<TopicEvent> {
        self.squeezed = self.squeezed.saturating_sub(1);
        self.events.pop_front().inspect(|event| self.bytes -= weight(event))
    }

    fn shed(&mut self) {
        self.bytes = self.events.iter().map(weight).sum();
        self.events.retain(|event| {
            let is_kept = self.bytes <= MAX_BYTES || weight(event) <= MAX_VALUE;
            if !is_kept {
                debug!("dropped a large value: a topic's reader is over {MAX_BYTES} bytes behind");
                self.bytes -= weight(event);
            }
            is_kept
        });
    }

    /// Drops members that came and went unseen, and values that were replaced.
    ///
    /// A new value takes the place of the oldest one unread, so that `Synced` still comes after
    /// a value of everyone who was there at the start.
    fn squeeze(&mut self) {
        #[derive(Default)]
        struct Places {
            joined: Option<usize>,
            value: Option<usize>,
        }
        let mut members = BTreeMap::<FeedName, Places>::new();
        let mut kept = Vec::with_capacity(self.events.len());
        for mut event in self.events.drain(..) {
            let here = kept.len();
            kept.push(None);
            let place = match &event {
                TopicEvent::Joined(member) => {
                    members.insert(member.clone(), Places { joined: Some(here), value: None });
                    here
                }
                TopicEvent::Update(update) => {
                    *members.entry(update.feed.clone()).or_default().value.get_or_insert(here)
                }
                TopicEvent::Left(member) => match members.remove(member) {
                    Some(Places { joined: Some(joined), value }) => {
                        kept[joined] = None;
                        kept[value.unwrap_or(joined)] = None;
                        continue;
                    }
                    _ => here,
                },
                TopicEvent::Synced { .. } => here,
            };
            if let (Some(TopicEvent::Update(old)), TopicEvent::Update(new)) =
                (&kept[place], &mut event)
            {
                new.skipped = new.skipped.saturating_add(old.skipped).saturating_add(1);
            }
            kept[place] = Some(event);
        }
        self.events.extend(kept.into_iter().flatten());
        self.squeezed = self.events.len();
    }
}

fn weight(event: &TopicEvent) -> usize {
    if let TopicEvent::Update(update) = event { update.value.len() } else { 0 }
}

#[cfg(test)]
mod tests {
    use bytes::Bytes;
    use namecast_names::{Name, PublicKey};

    use super::*;
    use crate::feed::Update;

    /// Who is there, and with what version. It refuses a story that does not hold together.
    #[derive(Debug, Default, PartialEq)]
    struct Room(BTreeMap<FeedName, u64>);

    impl Room {
        fn apply(&mut self, event: TopicEvent) {
            match event {
                TopicEvent::Joined(member) => assert_eq!(self.0.insert(member, 0), None),
                TopicEvent::Left(member) => assert!(self.0.remove(&member).is_some()),
                TopicEvent::Update(Update { feed, version, .. }) => {
                    assert!(self.0.insert(feed, version).unwrap() < version);
                }
                TopicEvent::Synced { .. } => {}
            }
        }
    }

    #[test]
    fn a_slow_reader_ends_with_the_true_room_from_a_bounded_queue() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut truth, mut seen, mut backlog) =
            (Room::default(), Room::default(), Backlog::default());
        let author = PublicKey::from_bytes([1; 32]);
        for version in 1..30_000 {
            let feed = FeedName::new(&Name::default(), &author, &Name::default(), rng.u32(..40));
            let event = match (truth.0.contains_key(&feed), rng.u8(..8)) {
                (false, _) => TopicEvent::Joined(feed),
                (true, 0) => TopicEvent::Left(feed),
                (true, _) => TopicEvent::Update(Update::unsigned(feed, version, Bytes::new())),
            };
            truth.apply(event.clone());
            backlog.push(event);
            assert!(backlog.events.len() <= LOSSLESS);
            if rng.u8(..20) == 0 {
                seen.apply(backlog.pop().unwrap());
            }
        }
        std::iter::from_fn(|| backlog.pop()).for_each(|event| seen.apply(event));
        assert_eq!(seen, truth);
    }

    #[test]
    fn large_values_are_bounded_by_their_bytes_and_the_replaced_ones_are_counted() {
        let (mut backlog, author) = (Backlog::default(), PublicKey::from_bytes([1; 32]));
        let value = Bytes::from(vec![0; 30 << 20]);
        let mut push = |run, version| {
            let feed = FeedName::new(&Name::default(), &author, &Name::default(), run);
            backlog.push(TopicEvent::Update(Update::unsigned(feed, version, value.clone())));
            assert!(backlog.bytes <= MAX_BYTES);
        };
        (1..=20).for_each(|run| push(run, 1));
        (2..=6).for_each(|version| push(20, version));
        let Some(TopicEvent::Update(last)) = backlog.events.back() else { panic!() };
        assert_eq!((backlog.events.len(), last.version, last.skipped), (8, 6, 5));
    }
}
