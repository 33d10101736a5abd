//! What a player has to tell the person who steers it.

use std::collections::VecDeque;

use namecast::PublicKey;
use namecast::payload::NeedsNewer;
use tracing::{debug, trace};

use crate::netcode::wire::{PlayerId, Profile};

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

/// Something else to tell the player once.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum News {
    /// A player lost its last cell. That is known of those nearby, and in a world with a mode of the
    /// leaders too.
    #[non_exhaustive]
    Kill {
        /// Who ate it.
        eater: Profile,
        /// Who was eaten.
        prey: Profile,
        /// The eater's id, unless it was far away.
        eater_id: Option<PlayerId>,
        /// The prey's id.
        prey_id: PlayerId,
    },
    /// A team-mate anywhere, or the player itself, spoke to the team.
    #[non_exhaustive]
    TeamChat {
        /// Who.
        from: Profile,
        /// One line, free of control characters.
        text: String,
    },
}

#[derive(Debug, Default)]
pub(super) struct Notices {
    waiting: VecDeque<Notice>,
    news: VecDeque<News>,
    /// Set once a message from a later version has been ignored.
    pub needs_newer: Option<NeedsNewer>,
}

impl Notices {
    pub(super) fn push(&mut self, notice: Notice) {
        enqueue(&mut self.waiting, notice);
    }

    pub(super) fn report(&mut self, news: News) {
        enqueue(&mut self.news, news);
    }

    pub(super) fn take_news(&mut self) -> Vec<News> {
        self.news.drain(..).collect()
    }

    pub(super) fn take(&mut self) -> Vec<Notice> {
        self.waiting.drain(..).collect()
    }

    pub(super) fn ignored_newer(&mut self, author: PublicKey, error: NeedsNewer) {
        debug!(%author, "ignored a message with an unknown critical part");
        self.needs_newer = Some(error);
    }
}

fn enqueue<T>(queue: &mut VecDeque<T>, notice: T) {
    if queue.len() == MAX_NOTICES {
        trace!("dropped a notice that nobody took");
        queue.pop_front();
    }
    queue.push_back(notice);
}
