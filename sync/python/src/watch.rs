//! A watch on a collection.

use std::time::Duration;

use namecast::collection::{Cause, Change};
use namecast::{Changes, Collection, Error, WatchEvent, WatchOptions};
use pyo3::prelude::*;

use crate::collection::Entry;
use crate::error::Result;
use crate::operation::Operation;
use crate::reader::Reader;

/// How often a quiet watch of a private collection looks whether its node is still a member.
const RECHECK: Duration = Duration::from_millis(500);

#[pyclass(frozen, module = "namecast._native")]
pub(crate) struct Watch {
    changes: Reader<Changes>,
    collection: Collection,
}

/// The name of an event's class, and then its fields.
#[derive(IntoPyObject)]
enum Event {
    Change(&'static str, String, String, &'static str, Option<Entry>),
    Missed(&'static str, String, String),
    CaughtUp(&'static str, bool),
}

impl Watch {
    pub(crate) async fn start(collection: Collection, options: WatchOptions) -> Result<Self> {
        Ok(Self { changes: Reader::new(collection.changes(options).await?), collection })
    }
}

#[pymethods]
impl Watch {
    fn next(&self) -> Operation {
        let (changes, collection) = (self.changes.clone(), self.collection.clone());
        Operation::new(async move {
            tokio::select! {
                biased;
                event = changes.next(|event| event.map(describe).transpose()) => Ok(event.transpose()?),
                error = unreadable(&collection) => Err(error.into()),
            }
        })
    }

    fn cursor(&self) -> String {
        self.changes.with(|changes| changes.cursor().to_string())
    }
}

/// A removed member would take the silence for a lack of news.
async fn unreadable(collection: &Collection) -> Error {
    while collection.definition().is_private() {
        tokio::time::sleep(RECHECK).await;
        if let Err(error) = collection.readable().await {
            return error;
        }
    }
    std::future::pending().await
}

fn describe(event: WatchEvent) -> Option<Event> {
    Some(match event {
        WatchEvent::Changed(Change { author, path, entry, cause }) => {
            Event::Change("Change", path, author.to_string(), cause_word(cause), entry.map(Entry))
        }
        WatchEvent::Missed { author, path, .. } => {
            Event::Missed("Missed", path, author.to_string())
        }
        WatchEvent::CaughtUp { answered, .. } => Event::CaughtUp("CaughtUp", answered),
        _ => return None,
    })
}

fn cause_word(cause: Cause) -> &'static str {
    match cause {
        Cause::Written => "written",
        Cause::Witnessed => "witnessed",
        Cause::Expired => "expired",
        Cause::Revoked => "revoked",
        Cause::Trimmed => "trimmed",
        _ => "removed",
    }
}
