//! When deletions have left enough of the file unused to compact it.

use super::change::Change;

/// Less is not worth holding up writes for.
const MIN_BYTES: u64 = 1 << 20;

/// A record takes about twice its length, since its page is partly empty.
const PAGE_FACTOR: u64 = 2;

/// The bytes of records that were deleted, and whose room no later ones have taken.
#[derive(Default)]
pub(super) struct Slack(u64);

impl Slack {
    /// Counts a `change`, given what would `undo` it.
    pub(super) fn note(&mut self, change: &Change, undo: &Change) {
        self.0 = (self.0 + undo.bytes()).saturating_sub(change.bytes());
    }

    /// Whether it takes over a quarter of a file of `file_len` bytes.
    pub(super) fn is_excessive(&self, file_len: impl FnOnce() -> u64) -> bool {
        self.0 > MIN_BYTES && self.0 * PAGE_FACTOR > file_len() / 4
    }
}
