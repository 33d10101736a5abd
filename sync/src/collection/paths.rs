//! Choosing some of a collection's paths.

use std::ops::{Range, RangeFrom, RangeTo};

pub(crate) static ALL: Paths = Paths { prefix: String::new(), start: String::new(), end: None };

/// The paths that a read or a watch is about, in the order of their bytes. By default, all.
///
/// Text converts to those that start with it, and a range of texts to those within it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Paths {
    prefix: String,
    start: String,
    end: Option<String>,
}

impl Paths {
    /// Those of them that are not before `start`.
    pub fn starting_at(self, start: &str) -> Self {
        Self { start: start.to_owned(), ..self }
    }

    /// Those of them that are before `end`.
    pub fn before(self, end: &str) -> Self {
        Self { end: Some(end.to_owned()), ..self }
    }

    /// Whether `path` is one of them.
    pub fn contains(&self, path: &str) -> bool {
        path.starts_with(&self.prefix)
            && *path >= *self.start
            && self.end.as_deref().is_none_or(|end| path < end)
    }

    /// They are a run of paths, which begins no earlier than this.
    pub(super) fn first(&self) -> &str {
        (&self.prefix).max(&self.start)
    }
}

impl From<&str> for Paths {
    fn from(prefix: &str) -> Self {
        Self { prefix: prefix.to_owned(), ..Self::default() }
    }
}

impl From<&String> for Paths {
    fn from(prefix: &String) -> Self {
        prefix.as_str().into()
    }
}

impl From<RangeFrom<&str>> for Paths {
    fn from(range: RangeFrom<&str>) -> Self {
        Self::default().starting_at(range.start)
    }
}

impl From<RangeTo<&str>> for Paths {
    fn from(range: RangeTo<&str>) -> Self {
        Self::default().before(range.end)
    }
}

impl From<Range<&str>> for Paths {
    fn from(range: Range<&str>) -> Self {
        Self::default().starting_at(range.start).before(range.end)
    }
}
