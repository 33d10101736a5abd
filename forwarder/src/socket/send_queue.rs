//! What waits for a link that takes no more for now.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;
use namecast_names::{Brief, LinkPacket};
use tracing::debug;

use super::queue::{QueuedBytes, Share};
use crate::link::Control;

/// A bounded queue of frames, in which a feed's version replaces the one before it.
///
/// Use it only while the socket is blocked, so that a link that keeps up gets every version.
/// Probes and routing messages go first. When it is full, the oldest other frames are dropped.
#[derive(Debug)]
pub(super) struct SendQueue {
    urgent: VecDeque<Slot>,
    ordinary: VecDeque<Slot>,
    newest: BTreeMap<Series, Bytes>,
    share: Share,
}

#[derive(Debug)]
enum Slot {
    Frame(Bytes),
    /// Stands for the newest frame of a series. That keeps the oldest one's turn, so that a busy
    /// feed is not sent to the back for ever.
    Newest(Series),
}

/// Frames of which only the newest matters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Series {
    Pings,
    Pongs,
    /// The versions for one subscription: its feed's tag, and its PitToken.
    Versions([u8; 8], Option<Vec<u8>>),
}

impl SendQueue {
    pub(super) fn new(node: QueuedBytes) -> Self {
        let (urgent, ordinary, newest) = Default::default();
        Self { urgent, ordinary, newest, share: Share::new(node) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.urgent.is_empty() && self.ordinary.is_empty()
    }

    /// Adds a frame, and returns how many older ones were dropped for it.
    pub(super) fn push(&mut self, frame: Bytes) -> u64 {
        self.share.add(&frame);
        let (is_urgent, series) = classify(&frame);
        let lane = if is_urgent { &mut self.urgent } else { &mut self.ordinary };
        let mut dropped = 0;
        match series {
            None => lane.push_back(Slot::Frame(frame)),
            Some(series) => match self.newest.insert(series.clone(), frame) {
                None => lane.push_back(Slot::Newest(series)),
                Some(superseded) => {
                    self.share.remove(&superseded);
                    dropped += 1;
                }
            },
        }
        dropped + self.trim(usize::MAX)
    }

    /// Drops the oldest frames, until it has at most `bytes` and is within its share.
    pub(super) fn trim(&mut self, bytes: usize) -> u64 {
        let mut dropped = 0;
        while (self.bytes() > bytes || self.share.is_exceeded())
            && let Some(slot) = self.ordinary.pop_front().or_else(|| self.urgent.pop_front())
        {
            self.take(slot);
            dropped += 1;
        }
        if dropped > 0 {
            debug!("dropped {dropped} old frames for a link that is too slow");
        }
        dropped
    }

    pub(super) fn bytes(&self) -> usize {
        self.share.bytes()
    }

    /// The next frame to send.
    pub(super) fn pop(&mut self) -> Option<Bytes> {
        let slot = self.urgent.pop_front().or_else(|| self.ordinary.pop_front())?;
        if self.is_empty() {
            self.urgent.shrink_to(16);
            self.ordinary.shrink_to(256);
        }
        Some(self.take(slot))
    }

    fn take(&mut self, slot: Slot) -> Bytes {
        let frame = match slot {
            Slot::Frame(frame) => frame,
            Slot::Newest(series) => self.newest.remove(&series).expect("it came with its slot"),
        };
        self.share.remove(&frame);
        frame
    }
}

/// Whether `frame` goes before others, and the series in which it supersedes older frames.
fn classify(frame: &Bytes) -> (bool, Option<Series>) {
    let Ok(packet) = LinkPacket::decode(frame.clone()) else { return (false, None) };
    match packet.control.as_deref().and_then(Control::decode) {
        Some(Control::Ping(_)) => (true, Some(Series::Pings)),
        Some(Control::Pong(_)) => (true, Some(Series::Pongs)),
        Some(Control::Message | Control::Proof(_)) => (true, None),
        // These must stay in order with the requests and versions that they speak of.
        Some(Control::Receipt(_) | Control::Withdrawal(_)) => (false, None),
        None => {
            let token = packet.pit_token.map(Vec::from);
            let brief = Brief::decode(&packet.fragment).ok();
            (false, brief.map(|brief| Series::Versions(brief.tag.0, token)))
        }
    }
}

#[cfg(test)]
mod tests {
    use namecast_names::{Data, FeedName, Keypair, Name};

    use super::*;

    fn version(run: u32, number: u64) -> Bytes {
        let key = Keypair::from_secret([7; 32]);
        let feed = FeedName::new(&Name::from_iter(["nc"]), &key.public(), &Name::EMPTY, run);
        let data = Data::builder(&feed.version(number)).freshness(Brief::FRESHNESS).sign(&key);
        Brief::of(&data.unwrap()).unwrap().encode()
    }

    fn control(word: Control) -> Bytes {
        LinkPacket { control: Some(word.encode()), ..LinkPacket::default() }.encode()
    }

    fn data(number: u64) -> Bytes {
        let name = Name::EMPTY.version(number);
        Data::builder(&name).content(&[0; 8000]).seal().unwrap().wire().clone()
    }

    /// What comes out of a queue that is given `frames`, which must count all the rest as dropped.
    fn through(frames: Vec<Bytes>) -> Vec<Bytes> {
        let (mut queue, given) = (SendQueue::new(QueuedBytes::default()), frames.len());
        let dropped: u64 = frames.into_iter().map(|frame| queue.push(frame)).sum();
        let kept: Vec<_> = std::iter::from_fn(|| queue.pop()).collect();
        assert_eq!(kept.len() + dropped as usize, given);
        kept
    }

    #[test]
    fn a_version_takes_the_place_of_its_own_subscriptions_last() {
        let other_flow =
            LinkPacket { pit_token: Some("flow".into()), ..LinkPacket::bare(version(1, 1)) };
        let others = [version(2, 1), other_flow.encode(), data(1)];
        let given = [&[version(1, 1)], &others[..], &[version(1, 2), version(1, 3)]].concat();
        assert!(through(given) == [&[version(1, 3)], &others[..]].concat());
    }

    #[test]
    fn probes_and_messages_go_first_and_outlast_an_overflow() {
        let [old, message, new] =
            [Control::Ping(1), Control::Message, Control::Ping(2)].map(control);
        let flood = (0..1500).map(data);
        let kept =
            through([old, message.clone()].into_iter().chain(flood).chain([new.clone()]).collect());
        assert!(kept[..2] == [new, message] && kept.ends_with(&[data(1499)]));
        assert!(kept.iter().map(Bytes::len).sum::<usize>() <= 9 << 20);
    }
}
