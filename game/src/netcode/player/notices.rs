//! What a player has to tell the person who steers it.

use std::collections::VecDeque;

use namecast::PublicKey;
use namecast::payload::NeedsNewer;
use tracing::debug;

use crate::netcode::wire::Profile;

/// The most notices that wait to be taken. Past it, the oldest goes.
const MAX_NOTICES: usize = 64;

/// Something to tell the player once.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// Someone nearby, or the player itself, spoke.
    Chat {
        /// Who.
        from: Profile,
        /// One line, free of control characters.
        text: String,
    },
    /// A cheat was removed from the game.
    Removed {
        /// Its key.
        key: PublicKey,
        /// Its name, if it was ever near.
        name: Option<String>,
        /// What it did, worded to follow "was removed for".
        reason: String,
    },
}

#[derive(Debug, Default)]
pub(super) struct Notices {
    waiting: VecDeque<Notice>,
    /// Set once a message from a later version has been ignored.
    pub needs_newer: Option<NeedsNewer>,
}

impl Notices {
    pub(super) fn push(&mut self, notice: Notice) {
        if self.waiting.len() == MAX_NOTICES {
            debug!("dropped a notice that nobody took");
            self.waiting.pop_front();
        }
        self.waiting.push_back(notice);
    }

    pub(super) fn take(&mut self) -> Vec<Notice> {
        self.waiting.drain(..).collect()
    }

    pub(super) fn ignored_newer(&mut self, author: PublicKey, error: NeedsNewer) {
        debug!(%author, "ignored a message with an unknown critical part");
        self.needs_newer = Some(error);
    }
}
