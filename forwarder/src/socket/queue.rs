//! What waits to be written to one byte stream.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;

/// Frames are copied together up to this size, and written with one call.
const BATCH: usize = 32 << 10;
/// The most that waits behind one stream's batch: a thousand of the largest packets.
const PER_STREAM: usize = 9 << 20;
/// The most that waits behind all of a node's streams, beyond what each is [`MIN_SHARE`].
const PER_NODE: usize = 32 << 20;
/// What a stream may queue however much the others hold.
const MIN_SHARE: usize = 16 << 10;
/// About what a queued frame costs beside its bytes.
const OVERHEAD: usize = 96;

/// The bytes waiting in all the queues of one node.
#[derive(Clone, Debug, Default)]
pub(super) struct QueuedBytes(Arc<AtomicUsize>);

/// The bytes waiting in one queue, which count towards its node's until this is dropped.
#[derive(Debug)]
pub(super) struct Share {
    own: usize,
    node: QueuedBytes,
}

impl Share {
    pub(super) fn new(node: QueuedBytes) -> Self {
        Self { own: 0, node }
    }

    pub(super) fn add(&mut self, frame: &Bytes) {
        self.own += cost(frame);
        self.node.0.fetch_add(cost(frame), Relaxed);
    }

    pub(super) fn remove(&mut self, frame: &Bytes) {
        self.own -= cost(frame);
        self.node.0.fetch_sub(cost(frame), Relaxed);
    }

    pub(super) fn bytes(&self) -> usize {
        self.own
    }

    pub(super) fn is_exceeded(&self) -> bool {
        self.own > PER_STREAM || (self.own > MIN_SHARE && self.node.0.load(Relaxed) > PER_NODE)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.node.0.fetch_sub(self.own, Relaxed);
    }
}

/// A bounded queue of frames that drops its oldest whole ones.
#[derive(Debug)]
pub(super) struct Queue {
    /// Never dropped from, because its first frame may be half written.
    batch: Vec<u8>,
    waiting: VecDeque<Bytes>,
    share: Share,
}

impl Queue {
    pub(super) fn new(backlog: QueuedBytes) -> Self {
        Self { batch: Vec::new(), waiting: VecDeque::new(), share: Share::new(backlog) }
    }

    /// Adds a frame, and returns how many old ones had to go.
    pub(super) fn push(&mut self, frame: Bytes) -> u64 {
        if self.waiting.is_empty() && self.batch.len() + frame.len() <= BATCH {
            self.batch.extend_from_slice(&frame);
            return 0;
        }
        self.share.add(&frame);
        self.waiting.push_back(frame);
        let mut dropped = 0;
        while self.share.is_exceeded() {
            self.pop();
            dropped += 1;
        }
        if dropped > 0 {
            tracing::debug!("dropped {dropped} frames for a stream whose reader is too slow");
        }
        dropped
    }

    /// The next bytes to write; none when all is written.
    pub(super) fn unwritten(&mut self) -> &[u8] {
        if self.batch.is_empty() && !self.waiting.is_empty() {
            while let Some(frame) = self.pop() {
                self.batch.extend_from_slice(&frame);
                if self.waiting.front().is_some_and(|next| self.batch.len() + next.len() > BATCH) {
                    return &self.batch;
                }
            }
            self.waiting.shrink_to(256);
        }
        &self.batch
    }

    /// Notes that `count` of the [`unwritten`](Self::unwritten) bytes were written.
    pub(super) fn advance(&mut self, count: usize) {
        self.batch.drain(..count);
    }

    fn pop(&mut self) -> Option<Bytes> {
        self.waiting.pop_front().inspect(|frame| self.share.remove(frame))
    }
}

fn cost(frame: &Bytes) -> usize {
    frame.len() + OVERHEAD
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: usize = 8000;

    fn fill(queue: &mut Queue, frames: u16) -> u64 {
        (0..frames).map(|n| queue.push(n.to_be_bytes().repeat(FRAME / 2).into())).sum()
    }

    #[test]
    fn a_full_queue_drops_its_oldest_frames_but_never_half_of_one() {
        let mut queue = Queue::new(QueuedBytes::default());
        let dropped = fill(&mut queue, 2000);
        let mut written = Vec::new();
        while let bytes @ [_, ..] = queue.unwritten() {
            let count = bytes.len().min(3001);
            written.extend_from_slice(&bytes[..count]);
            queue.advance(count);
        }
        let kept = (0..4).chain(4 + dropped as u16..2000);
        let expected: Vec<u8> = kept.flat_map(|n| n.to_be_bytes().repeat(FRAME / 2)).collect();
        assert!(written == expected);
        assert!((1000 * FRAME..PER_STREAM + BATCH).contains(&written.len()));
    }

    #[test]
    fn many_stalled_streams_share_one_bound_and_give_it_back() {
        let backlog = QueuedBytes::default();
        let mut queues: Vec<_> = (0..8).map(|_| Queue::new(backlog.clone())).collect();
        for queue in &mut queues {
            fill(queue, 1200);
        }
        assert!(backlog.0.load(Relaxed) <= PER_NODE + 8 * MIN_SHARE);
        assert_eq!(fill(&mut Queue::new(backlog.clone()), 6), 0);
        drop(queues);
        assert_eq!(backlog.0.load(Relaxed), 0);
    }
}
