//! The events that a topic's reader has yet to see.

use std::collections::{BTreeMap, VecDeque};

use namecast_names::FeedName;

use crate::topic::TopicEvent;

/// A reader that is less than this far behind sees every event.
const LOSSLESS: usize = 1024;

/// A queue that, when it grows long, forgets only what later events have made untrue. Its size
/// is therefore bounded by the number of members, however slow its reader.
#[derive(Debug, Default)]
pub(super) struct Backlog {
    events: VecDeque<TopicEvent>,
    /// How many events survived the last squeeze.
    squeezed: usize,
}

impl Backlog {
    pub(super) fn push(&mut self, event: TopicEvent) {
        self.events.push_back(event);
        if self.events.len() > LOSSLESS.max(2 * self.squeezed) {
            self.squeeze();
        }
    }

    pub(super) fn pop(&mut self) -> Option<TopicEvent> {
        self.squeezed = self.squeezed.saturating_sub(1);
        self.events.pop_front()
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
        for event in self.events.drain(..) {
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
            kept[place] = Some(event);
        }
        self.events.extend(kept.into_iter().flatten());
        self.squeezed = self.events.len();
    }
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
                (true, _) => TopicEvent::Update(Update {
                    feed,
                    version,
                    value: Bytes::new(),
                    packet: Bytes::new(),
                }),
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
}
