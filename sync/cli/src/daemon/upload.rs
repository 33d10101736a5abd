//! Takes in the records that follow a request, with large values going straight to disk.

use std::collections::{HashMap, HashSet};
use std::{mem, vec};

use anyhow::{Context, Result, ensure};
use namecast::collection::{CollectionError, Entry, Limits, MAX_VALUE, Value, Write};
use namecast::{Collection, HeldObject, Node, Receipt};
use tokio::io::{self, AsyncWriteExt};

use super::resolve::Named;
use crate::control::Caller;
use crate::record::{Kind, MAX_PART, Record};
use crate::report::Imported;

/// Writes that have all arrived. Dropping it deletes their objects, unless they were written.
pub(super) struct Upload {
    collection: Collection,
    writes: Vec<Write>,
    /// Each with the hash of its value, if it is sealed.
    objects: HashMap<[u8; 32], (HeldObject, Option<blake3::Hash>)>,
}

/// Counts what arrives, so as to refuse early what no replica with these quotas could take.
struct Receiver<'a> {
    node: &'a Node,
    /// The collection, if it is private. It seals objects before they reach the disk.
    private: Option<Collection>,
    caller: &'a mut Caller,
    quotas: &'a Limits,
    inline_bytes: u64,
    object_bytes: u64,
}

impl Upload {
    /// A public collection is joined last, so that an upload that fails leaves none behind.
    pub(super) async fn receive(
        node: &Node,
        quotas: &Limits,
        name: &str,
        caller: &mut Caller,
    ) -> Result<Self> {
        let named = Named::resolve(node, name).await?;
        let is_private = named.definition().is_private();
        let private = if is_private { Some(named.join(node).await?) } else { None };
        let mut receiver =
            Receiver { node, private, caller, quotas, inline_bytes: 0, object_bytes: 0 };
        let (mut writes, mut objects) = (Vec::new(), HashMap::new());
        while let Some(first) = receiver.caller.record().await? {
            let (Record { kind, path, .. }, value) =
                if first.kind == Kind::Part || first.bytes.len() > MAX_VALUE {
                    let (last, hash, held) = receiver.object(first).await?;
                    let object = held.reference();
                    objects.insert(object.hash, (held, hash));
                    (last, Value::Object(object))
                } else {
                    let value = receiver.inline(&first)?;
                    (first, value)
                };
            writes.push(match kind {
                Kind::Append => Write::Append { path, value },
                _ => Write::Put { path, value },
            });
        }
        let collection = match receiver.private {
            Some(collection) => collection,
            None => named.join(node).await?,
        };
        Ok(Self { collection, writes, objects })
    }

    pub(super) async fn write(self) -> Result<Receipt> {
        Ok(self.collection.write(self.writes).await?)
    }

    /// Writes all but the lines that their logs already have in that order. A line cannot be
    /// removed by itself, so an import that is repeated must not add it twice.
    pub(super) async fn import(mut self) -> Result<Imported> {
        let mut logs = HashMap::new();
        let (mut new_lines, mut known_lines) = (0, 0);
        for write in mem::take(&mut self.writes) {
            if let Write::Append { path, value } = &write {
                let log = || self.collection.log(path).into_iter();
                if self.skip_past(logs.entry(path.clone()).or_insert_with(log), value).await? {
                    known_lines += 1;
                    continue;
                }
                new_lines += 1;
            }
            self.writes.push(write);
        }
        let paths = self.writes.iter().filter_map(|write| match write {
            Write::Put { path, .. } => Some(path),
            _ => None,
        });
        let imported = paths.collect::<HashSet<_>>().len() + new_lines;
        self.write().await?;
        Ok(Imported { imported, known_lines })
    }

    /// Takes lines from `log` up to one that holds `value`, and says whether there was one.
    async fn skip_past(&self, log: &mut vec::IntoIter<Entry>, value: &Value) -> Result<bool> {
        for line in log {
            if self.holds(&line, value).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn holds(&self, line: &Entry, value: &Value) -> Result<bool> {
        let is_private = self.collection.definition().is_private();
        // Each sealed object has a key of its own, so only their values can be compared.
        let wanted = match (line.object(), value) {
            (Some(_), Value::Inline(bytes)) if is_private => Some(blake3::hash(bytes)),
            (_, Value::Inline(bytes)) => return Ok(line.value() == Some(bytes)),
            (Some(held), Value::Object(new)) if held.hash == new.hash => return Ok(true),
            (Some(held), Value::Object(new)) if held.len == new.len => self.objects[&new.hash].1,
            _ => None,
        };
        let Some(wanted) = wanted else { return Ok(false) };
        let (mut reader, mut hasher) = (self.collection.read_value(line)?, blake3::Hasher::new());
        while let Some(piece) = reader.next().await? {
            hasher.update(&piece);
        }
        Ok(hasher.finalize() == wanted)
    }
}

impl Receiver<'_> {
    fn inline(&mut self, record: &Record) -> Result<Value> {
        let quota = self.quotas.author_quota;
        self.inline_bytes += (record.path.len() + record.bytes.len()) as u64;
        ensure!(self.inline_bytes <= quota, CollectionError::AuthorFull(quota));
        Ok(Value::Inline(record.bytes.clone()))
    }

    /// Stores the value that starts with `record`, and returns its last record too, and its hash
    /// if it is sealed.
    async fn object(
        &mut self,
        mut record: Record,
    ) -> Result<(Record, Option<blake3::Hash>, HeldObject)> {
        let (reader, mut writer) = io::duplex(MAX_PART);
        let mut hasher = self.private.is_some().then(blake3::Hasher::new);
        let feed = async {
            loop {
                self.object_bytes += record.bytes.len() as u64;
                check_objects(self.quotas, self.object_bytes)?;
                if let Some(hasher) = &mut hasher {
                    hasher.update(&record.bytes);
                }
                writer.write_all(&record.bytes).await?;
                if record.kind != Kind::Part {
                    writer.shutdown().await?;
                    return anyhow::Ok(record);
                }
                record = self.caller.record().await?.context("a value lacks its last part")?;
            }
        };
        let hold = async {
            Ok(match &self.private {
                Some(collection) => collection.hold_object(reader).await?,
                None => self.node.hold_object(reader).await?,
            })
        };
        let (last, held) = tokio::try_join!(feed, hold)?;
        Ok((last, hasher.map(|hasher| hasher.finalize()), held))
    }
}

/// Refuses more bytes of objects than a collection may have.
pub(super) fn check_objects(quotas: &Limits, bytes: u64) -> Result<()> {
    ensure!(bytes <= quotas.object_quota, CollectionError::ObjectsFull(quotas.object_quota));
    Ok(())
}
