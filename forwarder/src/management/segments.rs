//! Serving NFD's datasets as versioned segments.

use std::collections::VecDeque;

use bytes::Bytes;
use namecast_names::{Component, Data, Name};

use super::dataset::Dataset;

const SEGMENT: usize = 8000;
/// How many versions are kept for readers that have yet to ask for their later segments.
const VERSIONS: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct Datasets {
    /// The name and the content of each.
    recent: VecDeque<(Name, Bytes)>,
    version: u64,
}

impl Datasets {
    /// The segment that `asked` names, or the first of a new version that `encode` makes.
    pub(crate) fn answer(
        &mut self,
        dataset: Dataset,
        asked: &Name,
        encode: impl FnOnce(Dataset) -> Bytes,
    ) -> Option<Data> {
        if let Some((version, last)) = asked.split_last()
            && let Some(number) = last.as_number(Component::SEGMENT)
        {
            let (name, content) = self.recent.iter().find(|(name, _)| *name == version)?;
            return segment(name, content, number);
        }
        self.version += 1;
        let (name, content) = (asked.version(self.version), encode(dataset));
        let first = segment(&name, &content, 0);
        if content.len() > SEGMENT {
            self.recent.truncate(VERSIONS - 1);
            self.recent.push_front((name, content));
        }
        first
    }
}

fn segment(name: &Name, content: &[u8], number: u64) -> Option<Data> {
    let last = (content.len().saturating_sub(1) / SEGMENT) as u64;
    let part = (number <= last).then(|| content.chunks(SEGMENT).nth(number as usize))?;
    Data::builder(&name.segment(number))
        .content(part.unwrap_or_default())
        .final_segment(last)
        .seal()
        .ok()
}
