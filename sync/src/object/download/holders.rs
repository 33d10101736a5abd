//! Whom to ask for an object.

use std::collections::VecDeque;

use namecast_names::PublicKey;

/// The most nodes that one download tries.
const MAX_HOLDERS: usize = 32;

/// The nodes that may hold an object. They are asked one at a time, in turn.
#[derive(Debug, Default)]
pub(super) struct Holders {
    queue: VecDeque<PublicKey>,
    banned: Vec<PublicKey>,
    /// How many holders have failed since the last valid piece.
    failures: usize,
}

impl Holders {
    pub(super) fn add(&mut self, key: PublicKey) {
        let known = self.queue.contains(&key) || self.banned.contains(&key);
        if !known && self.queue.len() + self.banned.len() < MAX_HOLDERS {
            self.queue.push_back(key);
        }
    }

    pub(super) fn current(&self) -> Option<PublicKey> {
        self.queue.front().copied()
    }

    pub(super) fn has_choice(&self) -> bool {
        self.queue.len() > 1
    }

    pub(super) fn on_progress(&mut self) {
        self.failures = 0;
    }

    /// Moves on to the next holder, and says whether all have now been tried in vain.
    pub(super) fn rotate(&mut self) -> bool {
        self.queue.rotate_left(self.queue.len().min(1));
        self.failures += 1;
        self.failures.is_multiple_of(self.queue.len())
    }

    /// Never asks the current holder again.
    pub(super) fn ban(&mut self) {
        self.banned.extend(self.queue.pop_front());
    }

    pub(super) fn first_banned(&self) -> Option<PublicKey> {
        self.banned.first().copied()
    }
}
