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
use super::entry::{Entry, EntryKind, RunId, Stamp};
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

/// One of an author's entries at a path.
#[derive(Clone, Copy)]
enum Item {
    Value(Stamp),
    Line(Stamp),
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

    /// The rows at `paths` that it has not passed, for a [`Scan`](crate::Scan) whose reader
    /// does not ask which win.
    pub(crate) fn unseen(&self, replica: &Replica, paths: &Paths) -> Vec<(Row, bool)> {
        let is_new = |(path, row): &(&str, &Row)| {
            self.paths.get(*path).is_none_or(|seen| !seen.has(row.author(), Item::of(row)))
        };
        replica.rows(paths).filter(is_new).map(|(_, row)| (row.clone(), true)).collect()
    }

    /// Moves past all that `replica` holds at `paths`.
    pub(crate) fn skip(&mut self, replica: &Replica, paths: &Paths) {
        for (path, row) in replica.rows(paths) {
            self.paths.entry(path.to_owned()).or_default().add(row.author(), Item::of(row));
        }
        self.removals(replica, paths, false).iter().for_each(|change| _ = self.advance(change));
    }

    /// Whether `change` brings a line whose predecessor it has not passed.
    pub(crate) fn has_missed_lines_before(&self, change: &Change) -> bool {
        let Some(header) = change.entry.as_ref().map(Entry::header) else { return false };
        let EntryKind::Line(Some(previous)) = header.kind else { return false };
        let has = |stamp| {
            self.paths.get(&change.path).is_some_and(|it| it.has(change.author, Item::Line(stamp)))
        };
        !has(previous) && !has(header.stamp)
    }

    /// Moves past `change`, and says whether it is news.
    pub(crate) fn advance(&mut self, change: &Change) -> bool {
        let seen = self.paths.entry(change.path.clone()).or_default();
        match change.entry.as_ref().map(|entry| Item::new(entry.header().stamp, entry.is_line())) {
            Some(item) if seen.has(change.author, item) => return false,
            Some(item) => seen.add(change.author, item),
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
    /// Sequences are compared only within a run: once entries have expired, they can start again.
    fn has(&self, author: PublicKey, item: Item) -> bool {
        let (stamp, last) = match item {
            Item::Line(stamp) => (stamp, self.lines.get(&(author, stamp.run))),
            Item::Value(stamp) => {
                let last = self.values.get(&author).filter(|last| last.run == stamp.run);
                (stamp, last.map(|last| &last.sequence))
            }
        };
        last.is_some_and(|&last| stamp.sequence <= last)
    }

    fn add(&mut self, author: PublicKey, item: Item) {
        match item {
            Item::Line(Stamp { sequence, run }) => _ = self.lines.insert((author, run), sequence),
            Item::Value(stamp) => {
                self.values.insert(author, stamp);
                self.is_hidden = false;
            }
        }
    }
}

impl Item {
    fn new(stamp: Stamp, is_line: bool) -> Self {
        if is_line { Self::Line(stamp) } else { Self::Value(stamp) }
    }

    fn of(row: &Row) -> Self {
        Self::new(row.stamp(), row.form() == Form::Line)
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
