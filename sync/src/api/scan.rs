//! Listing a collection that may not fit in memory.

use std::collections::VecDeque;
use std::vec;

use super::collection::Collection;
use crate::collection::{CollectionError, Entry, Row};
use crate::error::Error;

/// How many entries are read at a time. The node does nothing else meanwhile.
const PAGE: usize = 256;

/// A collection's entries as they were at one moment, read from the store as they are asked for.
///
/// An entry that the store fails to give back, as after the collection is forgotten, is an error.
pub struct Scan {
    collection: Collection,
    rows: vec::IntoIter<(Row, bool)>,
    page: VecDeque<Result<Listed, CollectionError>>,
}

/// One entry of a [`Scan`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listed {
    /// The entry.
    pub entry: Entry,
    /// Whether it is in the merged view, as every line of a log is.
    pub wins: bool,
}

impl Scan {
    pub(super) fn new(collection: Collection, rows: Vec<(Row, bool)>) -> Self {
        Self { collection, rows: rows.into_iter(), page: VecDeque::new() }
    }
}

impl Iterator for Scan {
    type Item = Result<Listed, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.page.is_empty() && self.rows.len() > 0 {
            let rows = self.rows.by_ref().take(PAGE);
            self.page = self.collection.read(|replica| {
                rows.map(|(row, wins)| Ok(Listed { entry: replica.read(&row)?, wins })).collect()
            });
        }
        self.page.pop_front().map(|listed| listed.map_err(Error::from))
    }
}

impl std::fmt::Debug for Scan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Scan").field(&self.collection).finish()
    }
}
