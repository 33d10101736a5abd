//! Whom to ask for an object.

use std::collections::VecDeque;

use namecast_names::PublicKey;

/// The most nodes that one download tries.
const MAX_HOLDERS: usize = 32;

/// The nodes that may hold an object. They are asked one at a time, in turn.
#[derive(Debug, Default)]
pub(super) struct Holders {
    turns: VecDeque<PublicKey>,
    liars: Vec<PublicKey>,
    /// Turns that have brought nothing since the last true piece.
    fruitless: usize,
}

impl Holders {
    pub(super) fn add(&mut self, key: PublicKey) {
        let known = self.turns.contains(&key) || self.liars.contains(&key);
        if !known && self.turns.len() + self.liars.len() < MAX_HOLDERS {
            self.turns.push_back(key);
        }
    }

    pub(super) fn current(&self) -> Option<PublicKey> {
        self.turns.front().copied()
    }

    pub(super) fn has_choice(&self) -> bool {
        self.turns.len() > 1
    }

    pub(super) fn on_progress(&mut self) {
        self.fruitless = 0;
    }

    /// Moves on to the next holder, and says whether all have now been tried in vain.
    pub(super) fn pass(&mut self) -> bool {
        self.turns.rotate_left(self.turns.len().min(1));
        self.fruitless += 1;
        self.fruitless.is_multiple_of(self.turns.len())
    }

    /// Never asks the current holder again.
    pub(super) fn ban(&mut self) {
        self.liars.extend(self.turns.pop_front());
    }

    pub(super) fn first_liar(&self) -> Option<PublicKey> {
        self.liars.first().copied()
    }
}
