//! What a consumer has seen of a collection.
//!
//! One run of an author shows its lines at a path in order and with no gap, so one number stands
//! for all of them. A single position for the whole collection would miss whatever arrives late.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use data_encoding::BASE64URL_NOPAD;
use namecast_names::PublicKey;
use serde::{Deserialize, Serialize};

use super::action::{Cause, Change};
use super::entry::{RunId, Stamp};
use super::hash::SliceHash;
use super::paths::Paths;
use super::replica::Replica;
use super::row::{Form, Row};
use crate::payload;

const PREFIX: &str = "namecast-cursor:";
const VERSION: u8 = 1;
const CHECKSUM: usize = 8;

/// How far a [watch](crate::Changes) has got, on any replica of its collection. Store it as text.
///
/// It grows with the values that were seen, and with the runs of each log's authors, but not with
/// their lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor {
    slice: SliceHash,
    paths: BTreeMap<String, Seen>,
}

/// Text is not a whole [`Cursor`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this is not a cursor that a watch gave, or it is cut short or changed")]
#[non_exhaustive]
pub struct NotACursor;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Seen {
    values: BTreeMap<PublicKey, Stamp>,
    lines: BTreeMap<(PublicKey, RunId), u64>,
    /// The last news of the values was a removal.
    is_hidden: bool,
}

/// A cursor is written as a run of these, since one payload has a limit.
#[derive(Serialize, Deserialize)]
enum Part {
    Path(String, bool),
    Value(PublicKey, Stamp),
    Line(PublicKey, Stamp),
}

impl Cursor {
    pub(crate) fn new(slice: SliceHash) -> Self {
        Self { slice, paths: BTreeMap::new() }
    }

    pub(crate) fn slice(&self) -> SliceHash {
        self.slice
    }

    /// Saves reading an entry back. It knows no row of a private collection, whose path is hidden.
    pub(crate) fn has_seen(&self, row: &Row) -> bool {
        let is_line = row.form() == Form::Line;
        self.paths.get(row.path()).is_some_and(|seen| seen.has(row.author(), row.stamp(), is_line))
    }

    /// Moves past `change`, and says whether it is news.
    pub(crate) fn advance(&mut self, change: &Change) -> bool {
        let seen = self.paths.entry(change.path.clone()).or_default();
        match change.entry.as_ref().map(|entry| (entry.header().stamp, entry.is_line())) {
            Some((stamp, is_line)) if seen.has(change.author, stamp, is_line) => return false,
            Some((stamp, true)) => {
                _ = seen.lines.insert((change.author, stamp.run), stamp.sequence)
            }
            Some((stamp, false)) => {
                seen.values.insert(change.author, stamp);
                seen.is_hidden = false;
            }
            None if change.cause == Cause::Trimmed => {}
            None => {
                seen.values.remove(&change.author);
                seen.is_hidden |= change.cause == Cause::Removed;
            }
        }
        if seen.values.is_empty() && seen.lines.is_empty() {
            self.paths.remove(&change.path);
        }
        true
    }

    /// The removals that it has missed. Only a replica that was `answered` can be trusted to lack
    /// a value because that has gone.
    pub(crate) fn removals(&self, replica: &Replica, paths: &Paths, answered: bool) -> Vec<Change> {
        let mut removals = Vec::new();
        let watched =
            self.paths.iter().filter(|(path, it)| paths.contains(path) && !it.values.is_empty());
        for (path, seen) in watched {
            let is_gone =
                |author: &PublicKey| replica.is_live(*author, path).map_or(answered, |live| !live);
            let mut authors: Vec<_> = seen.values.keys().copied().filter(is_gone).collect();
            authors.extend(
                replica.remover(path).filter(|it| !seen.is_hidden && !authors.contains(it)),
            );
            let removal =
                |author| Change { author, path: path.clone(), entry: None, cause: Cause::Removed };
            removals.extend(authors.into_iter().map(removal));
        }
        removals
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (body, _) = bytes.split_last_chunk().filter(|(body, sum)| checksum(body) == **sum)?;
        let ((VERSION, slice), mut rest) = payload::decode_first(body).ok()? else { return None };
        let mut paths: Vec<(String, Seen)> = Vec::new();
        while !rest.is_empty() {
            let part;
            (part, rest) = payload::decode_first(rest).ok()?;
            match part {
                Part::Path(path, is_hidden) => {
                    paths.push((path, Seen { is_hidden, ..Seen::default() }))
                }
                Part::Value(author, stamp) => _ = paths.last_mut()?.1.values.insert(author, stamp),
                Part::Line(author, Stamp { sequence, run }) => {
                    paths.last_mut()?.1.lines.insert((author, run), sequence);
                }
            }
        }
        Some(Self { slice, paths: paths.into_iter().collect() })
    }
}

impl Seen {
    fn has(&self, author: PublicKey, stamp: Stamp, is_line: bool) -> bool {
        if is_line {
            return self
                .lines
                .get(&(author, stamp.run))
                .is_some_and(|&last| stamp.sequence <= last);
        }
        self.values
            .get(&author)
            .is_some_and(|&last| stamp == last || stamp.sequence < last.sequence)
    }
}

impl Display for Cursor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut bytes = payload::encode(&(VERSION, self.slice)).to_vec();
        for (path, Seen { values, lines, is_hidden }) in &self.paths {
            let values = values.iter().map(|(&author, &stamp)| Part::Value(author, stamp));
            let lines = lines
                .iter()
                .map(|(&(author, run), &sequence)| Part::Line(author, Stamp { sequence, run }));
            for part in
                [Part::Path(path.clone(), *is_hidden)].into_iter().chain(values).chain(lines)
            {
                bytes.extend(payload::encode(&part));
            }
        }
        bytes.extend(checksum(&bytes));
        write!(f, "{PREFIX}{}", BASE64URL_NOPAD.encode(&bytes))
    }
}

impl FromStr for Cursor {
    type Err = NotACursor;

    fn from_str(text: &str) -> Result<Self, NotACursor> {
        let digits = text.trim_start_matches('\u{feff}').trim().strip_prefix(PREFIX);
        let bytes = digits.and_then(|digits| BASE64URL_NOPAD.decode(digits.as_bytes()).ok());
        bytes.and_then(|bytes| Self::decode(&bytes)).ok_or(NotACursor)
    }
}

fn checksum(body: &[u8]) -> [u8; CHECKSUM] {
    blake3::hash(body).as_bytes().as_chunks().0[0]
}
