//! `collection diff`: where two replicas differ.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use namecast::PublicKey;
use serde::Serialize;

use super::environment::Environment;
use crate::control::{ControlRequest, Daemon, Operation, Query};
use crate::input::{self, Limit, LineLimits, Lines, MAX_LINES};
use crate::report::{Entry, Event};

/// A saved listing has no large values, so its lines are short.
const LIMITS: LineLimits =
    LineLimits { line: Limit(1 << 20), lines: MAX_LINES, file: Limit(1 << 30) };

/// One author's entry at one path, or line of its log there, as each replica has it.
#[derive(Serialize)]
struct Difference {
    author: PublicKey,
    path: String,
    here: Option<Entry>,
    there: Option<Entry>,
}

pub(super) async fn run(env: &Environment, name: String, other: &Path) -> Result<()> {
    let request = ControlRequest::Collection { name, operation: Operation::Query(Query::Entries) };
    let here = env.daemon()?.all(&request).await?;
    let there = if other.is_dir() {
        Daemon::of(other)?.all(&request).await?
    } else {
        read_listing(Lines::new(input::open(other).await?, LIMITS)).await.with_context(|| {
            format!("{} is not the output of `namecast collection ls NAME --json`", other.display())
        })?
    };
    let differences = compare(here, there);
    differences.iter().try_for_each(|difference| env.output.line(difference))?;
    ensure!(differences.is_empty(), "the replicas differ in {} entries", differences.len());
    Ok(())
}

async fn read_listing(mut lines: Lines) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    while let Some(entry) = lines.parse_next(|line| Ok(serde_json::from_str(line)?)).await? {
        entries.push(entry);
    }
    Ok(entries)
}

fn compare(here: Vec<Entry>, there: Vec<Entry>) -> Vec<Difference> {
    let mut slots: BTreeMap<_, [Option<Entry>; 2]> = BTreeMap::new();
    for (side, entries) in [here, there].into_iter().enumerate() {
        for entry in entries {
            let line = (entry.event == Event::Append).then_some(entry.sequence);
            let slot = (entry.path.clone(), entry.author, line);
            // Whether it wins depends on other entries, and an older listing has neither that nor
            // its time.
            slots.entry(slot).or_default()[side] = Some(Entry { wins: None, time: None, ..entry });
        }
    }
    let differing = slots.into_iter().filter(|(_, [here, there])| here != there);
    differing
        .map(|((path, author, _), [here, there])| Difference { author, path, here, there })
        .collect()
}

impl Display for Difference {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [here, there] = [&self.here, &self.there].map(|side| match side {
            Some(entry) => {
                format!("{} (sequence {})", entry.content(), entry.sequence.unwrap_or_default())
            }
            None => "(absent)".to_owned(),
        });
        write!(f, "{} by {:.8}  here: {here}  there: {there}", self.path, self.author)
    }
}
