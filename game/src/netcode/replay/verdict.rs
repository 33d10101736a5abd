//! What checking a recording has found.

use serde::Serialize;
use tracing::debug;

/// The most faults whose times are kept, for the seek bar.
const MAX_MARKS: usize = 1024;

/// What a recording holds, and how much of it passed the checks.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The packets that their writers signed, and that keep to the rules.
    pub verified: u64,
    /// The sum of the next three.
    pub rejected: u64,
    /// The stretches of the file that are not as the recorder wrote them.
    pub damaged: u64,
    /// The packets that the recorder put in, but that their writers did not sign for this world.
    pub forged: u64,
    /// The packets that prove their writers to have broken the rules.
    pub illegal: u64,
    /// The earliest of all that was rejected.
    pub first_fault: Option<Fault>,
    /// Whether the file stops before the recording's end.
    pub cut_off: bool,
    /// The signed packets that only a later version can read.
    pub unreadable: u64,
    /// The entries that the recorder says it lost to a slow disk.
    pub dropped: u64,
    /// How long it plays.
    pub seconds: f64,
    /// The players with a verified snapshot in it.
    pub players: usize,
    /// The world's name.
    pub world: String,
    /// The recorder's name.
    pub recorder: String,
    /// The key with which the recorder played, and signed the file.
    pub recorder_key: String,
    /// The seconds at which something was rejected.
    #[serde(skip)]
    pub(crate) marks: Vec<f64>,
}

/// Something that was rejected.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// Where in the file its block, or the damage, starts.
    pub offset: u64,
    /// When in the recording.
    pub seconds: f64,
    /// What is wrong.
    pub reason: String,
}

/// The kinds of [`Fault`], each of which has its count.
#[derive(Clone, Copy)]
pub(super) enum Cause {
    Damaged,
    Forged,
    Illegal,
}

impl Verdict {
    pub(super) fn reject(&mut self, cause: Cause, fault: Fault) {
        debug!(fault.offset, fault.seconds, fault.reason, "rejected a part of the recording");
        self.rejected += 1;
        *match cause {
            Cause::Damaged => &mut self.damaged,
            Cause::Forged => &mut self.forged,
            Cause::Illegal => &mut self.illegal,
        } += 1;
        if self.marks.len() < MAX_MARKS {
            self.marks.push(fault.seconds);
        }
        if self.first_fault.as_ref().is_none_or(|first| fault.offset < first.offset) {
            self.first_fault = Some(fault);
        }
    }
}
