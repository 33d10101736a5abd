//! Committing many changes at once, while the next ones are read.

use std::mem;

use futures_util::{StreamExt, stream};
use tokio::task::JoinHandle;

use crate::collection::{Value, Write};
use crate::folder::error::Failure;
use crate::folder::index::{Index, Record};
use crate::folder::layout::{self, Meta};
use crate::folder::tree::{CHANGING, Stat, Tree};
use crate::folder::worker::Worker;
use crate::folder::{Event, FolderError, objects};
use crate::{Error, HeldObject};

/// A commit waits for the disk, and an interrupted one is made again. So one is full at this many
/// changes, or this many bytes.
const MAX_CHANGES: usize = 1024;
const MAX_BYTES: u64 = 32 << 20;

/// How many objects are stored at once. Each waits for the disk.
const UPLOADS: usize = 16;

#[derive(Default)]
pub(super) struct Batcher {
    changes: Vec<Change>,
    bytes: u64,
    committing: Option<Commit>,
}

/// What is to be written for one path.
pub(super) struct Change {
    path: String,
    meta: Option<Write>,
    body: Body,
    /// What the index says of the path afterwards.
    record: Option<Record>,
}

pub(super) enum Body {
    Unchanged,
    Removed,
    /// With the file's size.
    Value(Value, u64),
    /// A file that has to become an object.
    File(Stat),
}

struct Commit {
    task: JoinHandle<Result<(), Error>>,
    changes: Vec<(String, Option<Event>, Option<Record>)>,
}

impl Change {
    /// The side entry is written only if the new one is not the old.
    pub(super) fn new(
        worker: &Worker,
        path: &str,
        (old, new): (Option<&Meta>, Meta),
        body: Body,
        record: Option<Record>,
    ) -> Result<Self, Failure> {
        let meta = match (old, Some(&new).filter(|new| **new != Meta::default())) {
            (old, new) if old == new => None,
            (_, None) => Some(Write::remove(layout::meta_path(path))),
            (_, Some(new)) => {
                let json = serde_json::to_vec(new).map_err(Error::from)?;
                let path = layout::meta_path(path);
                if json.len() > worker.collection.definition().max_inline(&path) {
                    return Err("its path and its authors are too much for a side entry".into());
                }
                Some(Write::put(path, json))
            }
        };
        Ok(Self { path: path.to_owned(), meta, body, record })
    }

    fn size(&self) -> u64 {
        match self.body {
            Body::Value(_, size) => size,
            Body::File(stat) => stat.stamp.size,
            Body::Unchanged | Body::Removed => 0,
        }
    }

    /// The side entry goes first, so that it is the less likely to arrive last.
    fn write(self, writes: &mut Vec<Write>) -> (String, Option<Event>, Option<Record>) {
        let Self { path, meta, body, record } = self;
        let entry_path = layout::entry_path(&path).into_owned();
        writes.extend(meta);
        let event = match body {
            Body::Value(value, bytes) => {
                writes.push(Write::Put { path: entry_path, value });
                Some(Event::Changed { path: path.clone(), bytes })
            }
            Body::Removed => {
                writes.push(Write::remove(entry_path));
                Some(Event::Removed { path: path.clone() })
            }
            Body::Unchanged | Body::File(_) => None,
        };
        (path, event, record)
    }
}

impl Batcher {
    pub(super) fn add(
        &mut self,
        change: Change,
        worker: &mut Worker,
        index: &mut Index,
        tree: &mut Tree,
    ) -> Result<(), FolderError> {
        if let Body::Value(_, size) = change.body {
            worker.meter.add(size);
        }
        self.bytes += change.size();
        self.changes.push(change);
        let is_full = self.changes.len() >= MAX_CHANGES || self.bytes >= MAX_BYTES;
        if is_full { self.commit(worker, index, tree) } else { Ok(()) }
    }

    /// Starts to commit what has been added, once the commit before is over.
    pub(super) fn commit(
        &mut self,
        worker: &mut Worker,
        index: &mut Index,
        tree: &mut Tree,
    ) -> Result<(), FolderError> {
        self.bytes = 0;
        let (changes, held) = store_objects(mem::take(&mut self.changes), worker, index, tree)?;
        let mut writes = Vec::new();
        let changes: Vec<_> = changes.into_iter().map(|it| it.write(&mut writes)).collect();
        self.finish(worker, index)?;
        if !changes.is_empty() {
            let collection = worker.collection.clone();
            let task = worker.runtime.spawn(async move {
                let _held = held;
                collection.write(writes).await.map(drop)
            });
            self.committing = Some(Commit { task, changes });
        }
        Ok(())
    }

    /// Waits for the commit in progress, even if the transfer is dropped, and notes what it did.
    pub(super) fn finish(
        &mut self,
        worker: &mut Worker,
        index: &mut Index,
    ) -> Result<(), FolderError> {
        let Some(Commit { task, changes }) = self.committing.take() else { return Ok(()) };
        worker.runtime.block_on(task).unwrap_or(Err(Error::Stopped))?;
        for (path, event, record) in changes {
            index.set(&path, record);
            event.into_iter().for_each(|event| worker.report(event));
        }
        index.save().and_then(|()| worker.flush())
    }
}

/// Makes objects of the large files, and leaves out those that cannot be read.
fn store_objects(
    changes: Vec<Change>,
    worker: &mut Worker,
    index: &mut Index,
    tree: &mut Tree,
) -> Result<(Vec<Change>, Vec<HeldObject>), FolderError> {
    let (mut ready, mut files, mut held) = (Vec::new(), Vec::new(), Vec::new());
    for change in changes {
        match (&change.body, &change.record) {
            (&Body::File(stat), Some(record)) => files.push((stat, record.content.hash, change)),
            _ => ready.push(change),
        }
    }
    let shared = &*worker;
    let uploads = stream::iter(&files).map(|(stat, expected, change)| {
        let file = tree.open_file(&change.path, stat);
        async move {
            let (object, hash) = objects::store(shared, &file?, stat.stamp.size).await?;
            if hash == *expected { Ok(object) } else { Err(Failure::from(CHANGING)) }
        }
    });
    let outcomes: Vec<_> = shared.wait(uploads.buffered(UPLOADS).collect())?;
    for ((stat, hash, change), outcome) in files.into_iter().zip(outcomes) {
        match outcome {
            Ok(object) => {
                index.set_opened(object.reference().hash, hash);
                let body = Body::Value(Value::Object(object.reference()), stat.stamp.size);
                ready.push(Change { body, ..change });
                held.push(object);
            }
            Err(failure) => worker.absorb(&change.path, Err(failure))?,
        }
    }
    Ok((ready, held))
}
