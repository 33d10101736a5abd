//! A collection, with its entries and receipts.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use namecast::collection::{Paths, Write};
use namecast::{Bytes, Name, Pattern, WatchOptions};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::convert::{Definition, Value, check_fetch, parse};
use crate::error::{Failure, Result};
use crate::members::{key_or_ticket, parse_permission, permission_word};
use crate::operation::Operation;
use crate::topic::Topic;
use crate::watch::Watch;

#[pyclass(frozen, module = "namecast._native")]
pub(crate) struct Collection {
    inner: namecast::Collection,
    /// That of its node, which is part of each object's name.
    root: Name,
}

#[pyclass(frozen, module = "namecast._native")]
pub(crate) struct Entry(pub(crate) namecast::collection::Entry);

#[pyclass(frozen, module = "namecast._native")]
pub(crate) struct Receipt(Arc<namecast::Receipt>);

impl Collection {
    pub(crate) fn new(node: &namecast::Node, inner: namecast::Collection) -> Self {
        Self { inner, root: node.root().clone() }
    }

    /// Without its key, a private collection must not pass for an empty one.
    fn opened(&self) -> Result<&namecast::Collection> {
        self.inner.check_readable()?;
        Ok(&self.inner)
    }
}

#[pymethods]
impl Collection {
    fn definition(&self) -> Definition {
        self.inner.definition().into()
    }

    fn id(&self) -> String {
        self.inner.definition().slice().to_string()
    }

    /// Each write has a path, a value unless it is a removal, and whether that is a line.
    fn write(&self, writes: Vec<(String, Option<PyBackedBytes>, bool)>) -> Operation {
        let writes = writes.into_iter().map(|(path, value, is_line)| match value {
            Some(value) if is_line => Write::append(path, Bytes::copy_from_slice(&value)),
            Some(value) => Write::put(path, Bytes::copy_from_slice(&value)),
            None => Write::remove(path),
        });
        let (inner, writes) = (self.inner.clone(), writes.collect());
        Operation::new(async move { Ok(Receipt(inner.write(writes).await?.into())) })
    }

    fn trim(&self, path: String, keep: usize) -> Operation {
        let inner = self.inner.clone();
        Operation::new(async move { Ok(inner.trim(&path, keep).await?) })
    }

    fn entry(&self, path: &str) -> Result<Option<Entry>> {
        Ok(self.opened()?.entry(path).map(Entry))
    }

    fn scan(&self, paths: (String, String, Option<String>), merged: bool) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for listed in self.opened()?.scan(to_paths(paths)) {
            let listed = listed?;
            if !merged || (listed.wins && !listed.entry.is_line()) {
                entries.push(Entry(listed.entry));
            }
        }
        Ok(entries)
    }

    fn log(&self, path: &str) -> Result<Vec<Entry>> {
        Ok(self.opened()?.log(path).into_iter().map(Entry).collect())
    }

    fn object_name(&self, entry: &Entry) -> Option<String> {
        entry.0.object().map(|object| object.name(&self.root).to_string())
    }

    fn fetch(&self, entry: &Entry) -> Result<Operation> {
        check_fetch(entry.0.size())?;
        let (inner, entry) = (self.inner.clone(), entry.0.clone());
        Ok(Operation::new(async move { Ok(Value(inner.value(&entry).await?)) }))
    }

    fn watch(
        &self,
        paths: (String, String, Option<String>),
        new: bool,
        cursor: Option<&str>,
    ) -> Result<Operation> {
        let mut options = WatchOptions::default().paths(to_paths(paths));
        if new {
            options = options.only_new();
        }
        if let Some(cursor) = cursor {
            options = options.after(cursor.parse().map_err(Failure::invalid)?);
        }
        Ok(Operation::new(Watch::start(self.inner.clone(), options)))
    }

    fn synced(&self) -> Operation {
        let inner = self.inner.clone();
        Operation::new(async move { Ok(inner.synced().await) })
    }

    fn readable(&self) -> Operation {
        let inner = self.inner.clone();
        Operation::unit(async move { Ok(inner.readable().await?) })
    }

    fn join(&self, name: String) -> Operation {
        let inner = self.inner.clone();
        Operation::new(async move { Ok(Topic::new(inner.join_topic(&name).await?)) })
    }

    fn listen_to(&self, name: String) -> Operation {
        let inner = self.inner.clone();
        Operation::new(async move { Ok(Topic::new(inner.listen_to(&name).await?)) })
    }

    fn subscribe(&self, pattern: &str) -> Result<Operation> {
        let (inner, pattern) = (self.inner.clone(), parse::<Pattern>(pattern)?);
        Ok(Operation::new(async move { Ok(Topic::new(inner.subscribe(&pattern).await?)) }))
    }

    fn invite(&self, addresses: Vec<String>, permission: &str) -> Result<Operation> {
        let (inner, permission) = (self.inner.clone(), parse_permission(permission)?);
        Ok(Operation::new(async move {
            Ok(inner.invite_with(permission, addresses).await?.to_string())
        }))
    }

    fn grant(&self, key: &str, read_only: bool) -> Result<Operation> {
        let (inner, key) = (self.inner.clone(), parse(key)?);
        Ok(Operation::new(async move {
            let receipt = match read_only {
                true => inner.grant_read_only(key).await?,
                false => inner.grant(key).await?,
            };
            Ok(Receipt(receipt.into()))
        }))
    }

    fn revoke(&self, whom: &str, keep_entries: bool) -> Result<Operation> {
        let (inner, key) = (self.inner.clone(), key_or_ticket(whom, self.inner.definition())?);
        Ok(Operation::new(async move {
            let receipt = match keep_entries {
                true => inner.revoke_keeping_entries(key).await?,
                false => inner.revoke(key).await?,
            };
            Ok(Receipt(receipt.into()))
        }))
    }

    fn members(&self) -> Vec<(String, Option<&'static str>)> {
        let members = self.inner.members().into_iter();
        members.map(|member| (member.key.to_string(), permission_word(member.permission))).collect()
    }

    fn root(&self) -> String {
        self.inner.root().to_string()
    }

    fn is_full(&self) -> bool {
        self.inner.is_full()
    }

    fn forget(&self) -> Operation {
        let inner = self.inner.clone();
        Operation::unit(async move { Ok(inner.forget().await?) })
    }
}

#[pymethods]
impl Entry {
    /// Its path, author, sequence, time, size, and whether it is a line.
    fn header(&self) -> (&str, String, u64, Option<f64>, u64, bool) {
        let Self(entry) = self;
        let time = entry.time().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let (author, time) = (entry.author().to_string(), time.map(|time| time.as_secs_f64()));
        (entry.path(), author, entry.sequence(), time, entry.size(), entry.is_line())
    }

    fn inline(&self) -> Option<Value> {
        self.0.value().cloned().map(Value)
    }
}

#[pymethods]
impl Receipt {
    fn replicated(&self) -> Operation {
        let receipt = self.0.clone();
        Operation::unit(async move { Ok(receipt.replicated().await?) })
    }
}

fn to_paths((prefix, start, end): (String, String, Option<String>)) -> Paths {
    let paths = Paths::from(prefix.as_str()).starting_at(&start);
    end.into_iter().fold(paths, |paths, end| paths.before(&end))
}
