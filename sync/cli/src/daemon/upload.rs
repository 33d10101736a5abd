//! Takes in the records that follow a request, with large values going straight to disk.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use namecast::collection::{CollectionError, Entry, Limits, MAX_VALUE, Value, Write};
use namecast::{Collection, HeldObject, Node, Receipt};
use tokio::io::{self, AsyncWriteExt};

use crate::control::Caller;
use crate::record::{Kind, MAX_PART, Record};
use crate::report::Imported;

/// Writes that have all arrived. Dropping it deletes their objects, unless they were written.
#[derive(Default)]
pub(super) struct Upload {
    writes: Vec<Write>,
    objects: Vec<HeldObject>,
}

/// Counts what arrives, so as to refuse early what no replica with these quotas could take.
struct Receiver<'a> {
    caller: &'a mut Caller,
    quotas: &'a Limits,
    inline_bytes: u64,
    object_bytes: u64,
}

impl Upload {
    pub(super) async fn receive(node: &Node, quotas: &Limits, caller: &mut Caller) -> Result<Self> {
        let mut upload = Self::default();
        let mut receiver = Receiver { caller, quotas, inline_bytes: 0, object_bytes: 0 };
        while let Some(first) = receiver.caller.record().await? {
            let (Record { kind, path, .. }, value) =
                if first.kind == Kind::Part || first.bytes.len() > MAX_VALUE {
                    let (last, object) = receiver.object(node, first).await?;
                    let value = Value::Object(object.reference());
                    upload.objects.push(object);
                    (last, value)
                } else {
                    let value = receiver.inline(&first)?;
                    (first, value)
                };
            upload.writes.push(match kind {
                Kind::Append => Write::Append { path, value },
                _ => Write::Put { path, value },
            });
        }
        Ok(upload)
    }

    pub(super) async fn write(self, collection: &Collection) -> Result<Receipt> {
        Ok(collection.write(self.writes).await?)
    }

    /// Writes all but the lines that their logs already have in that order. A line can never be
    /// removed, so an import that is repeated must not add it twice.
    pub(super) async fn import(mut self, collection: &Collection) -> Result<Imported> {
        let mut logs = HashMap::new();
        let (mut new_lines, mut known_lines) = (0, 0);
        self.writes.retain(|write| match write {
            Write::Append { path, value } => {
                let log =
                    logs.entry(path.clone()).or_insert_with(|| collection.log(path).into_iter());
                let known = log.any(|line| holds(&line, value));
                *(if known { &mut known_lines } else { &mut new_lines }) += 1;
                !known
            }
            _ => true,
        });
        let paths = self.writes.iter().filter_map(|write| match write {
            Write::Put { path, .. } => Some(path),
            _ => None,
        });
        let imported = paths.collect::<HashSet<_>>().len() + new_lines;
        self.write(collection).await?;
        Ok(Imported { imported, known_lines })
    }
}

impl Receiver<'_> {
    fn inline(&mut self, record: &Record) -> Result<Value> {
        let quota = self.quotas.author_quota;
        self.inline_bytes += (record.path.len() + record.bytes.len()) as u64;
        ensure!(self.inline_bytes <= quota, CollectionError::AuthorFull(quota));
        Ok(Value::Inline(record.bytes.clone()))
    }

    /// Stores the value that starts with `record`, and returns its last record too.
    async fn object(&mut self, node: &Node, mut record: Record) -> Result<(Record, HeldObject)> {
        let (reader, mut writer) = io::duplex(MAX_PART);
        let feed = async {
            loop {
                self.object_bytes += record.bytes.len() as u64;
                check_objects(self.quotas, self.object_bytes)?;
                writer.write_all(&record.bytes).await?;
                if record.kind != Kind::Part {
                    writer.shutdown().await?;
                    return anyhow::Ok(record);
                }
                record = self.caller.record().await?.context("a value lacks its last part")?;
            }
        };
        tokio::try_join!(feed, async { Ok(node.hold_object(reader).await?) })
    }
}

/// Refuses more bytes of objects than a collection may have.
pub(super) fn check_objects(quotas: &Limits, bytes: u64) -> Result<()> {
    ensure!(bytes <= quotas.object_quota, CollectionError::ObjectsFull(quotas.object_quota));
    Ok(())
}

fn holds(entry: &Entry, value: &Value) -> bool {
    match value {
        Value::Inline(bytes) => entry.value() == Some(bytes),
        Value::Object(object) => entry.object().is_some_and(|held| held.hash == object.hash),
    }
}
