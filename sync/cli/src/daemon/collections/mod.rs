//! `collection`: reads or changes the collection that a command names.

mod watch;

use std::mem;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use namecast::collection::{self, Cause, Change, CollectionError, Definition, Invite, Limits};
use namecast::{Collection, Listed, Node, ObjectRef, Permission, PublicKey, Receipt};

use super::members;
use super::resolve::{Named, caught_up, join, join_owned, kept, temporary_leaf};
use super::upload::{self, Upload};
use crate::control::{Caller, Edit, Operation, Query, WatchRequest};
use crate::private::while_readable;
use crate::record::{Kind, MAX_PART, Record};
use crate::report::{Entry, Event, Invitation, Replica};
use crate::value::Value;

pub(super) async fn list(node: &Node) -> Result<Vec<Replica>> {
    let mut replicas = Vec::new();
    for definition in node.stored_collections() {
        replicas.push(replica(&node.collection(definition).await?));
    }
    replicas.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(replicas)
}

/// The private collection here that refers to `object`, if there is one.
pub(super) async fn sealed_in(node: &Node, object: &ObjectRef) -> Result<Option<Invitation>> {
    for definition in node.stored_collections().into_iter().filter(Definition::is_private) {
        let collection = node.collection(definition.clone()).await?;
        if collection.refers_to(object) {
            collection.readable().await?;
            return Ok(Some(Invite::new(definition, Vec::new()).into()));
        }
    }
    Ok(None)
}

pub(super) fn define(
    name: &str,
    owner: Option<PublicKey>,
    retention: Option<Duration>,
) -> Definition {
    let definition = owner.into_iter().fold(Definition::new(name), Definition::with_owner);
    retention.into_iter().fold(definition, Definition::with_retention)
}

pub(super) async fn create(node: &Node, definition: Definition) -> Result<Replica> {
    let name = definition.name();
    ensure!(
        kept(node, name)?.is_none_or(|kept| kept == definition),
        "this daemon already keeps a different collection called {name}; choose another name"
    );
    Ok(replica(&node.collection(definition).await?))
}

pub(super) async fn perform(
    node: &Node,
    quotas: &Limits,
    name: &str,
    operation: Operation,
    caller: &mut Caller,
) -> Result<()> {
    match operation {
        Operation::Join => caller.send(replica(&join(node, name).await?)).await,
        Operation::Leave => {
            let definition = kept(node, name)?.with_context(|| {
                format!("this daemon keeps no collection {name}; see `namecast collection ls`")
            })?;
            Ok(node.collection(definition).await?.forget().await?)
        }
        Operation::CreateTrimmable { owner, private } => {
            let definition = define(name, owner, None).with_trimming();
            let definition = if private { definition.with_privacy() } else { definition };
            caller.send(create(node, definition).await?).await
        }
        Operation::Trim { path, keep } => caller.send(trim(node, name, &path, keep).await?).await,
        Operation::Invite { addresses, read_only } => {
            let permission = if read_only { Permission::Read } else { Permission::Write };
            let collection = join(node, name).await?;
            caller.send(members::invite(node, &collection, addresses, permission).await?).await
        }
        Operation::InviteBlind { addresses } => {
            let named = Named::resolve(node, name).await?;
            ensure!(named.definition().is_private(), CollectionError::NotPrivate);
            let (collection, blind) = (named.join(node).await?, Permission::Blind);
            caller.send(members::invite(node, &collection, addresses, blind).await?).await
        }
        Operation::Exists => caller.send(Named::resolve(node, name).await?.exists()).await,
        Operation::Resolve => {
            let definition = Named::resolve(node, name).await?.definition().clone();
            caller.send(Invitation::from(Invite::new(definition, Vec::new()))).await
        }
        Operation::Revoke { key, keep_entries, wait } => {
            let collection = join_owned(node, name).await?;
            let (revocation, receipt) = members::revoke(&collection, key, keep_entries).await?;
            caller.send(revocation).await?;
            replicated(receipt, wait, caller).await
        }
        Operation::Edit { edit, wait } => {
            let collection = match edit {
                Edit::Grant { .. } | Edit::GrantReadOnly { .. } | Edit::Revoke { .. } => {
                    join_owned(node, name).await?
                }
                _ => join(node, name).await?,
            };
            let receipt = apply(&collection, edit).await?;
            replicated(receipt, wait, caller).await
        }
        Operation::Upload { size, wait } => {
            upload::check_objects(quotas, size.unwrap_or(0))?;
            let receipt = Upload::receive(node, quotas, name, caller).await?.write().await?;
            replicated(receipt, wait, caller).await
        }
        Operation::Import => {
            let imported = Upload::receive(node, quotas, name, caller).await?.import().await?;
            caller.send(imported).await
        }
        Operation::Query(query) => match kept(node, name)? {
            Some(definition) => {
                let collection = caught_up(node, node.collection(definition).await?).await;
                answer(node, &collection, query, caller).await
            }
            None => read_without_storing(node, name, query, caller).await,
        },
    }
}

/// A mistyped name leaves no collection behind.
async fn trim(node: &Node, name: &str, path: &str, keep: usize) -> Result<usize> {
    let named = Named::resolve(node, name).await?;
    ensure!(named.exists(), "found no collection called {name}; see `namecast collection ls`");
    ensure!(named.definition().allows_trimming(), CollectionError::NotTrimmable);
    Ok(named.join(node).await?.trim(path, keep).await?)
}

async fn replicated(receipt: Receipt, wait: Option<Duration>, caller: &mut Caller) -> Result<()> {
    let Some(wait) = wait else { return Ok(()) };
    let replicated = caller.unless_gone(tokio::time::timeout(wait, receipt.replicated()));
    Ok(replicated.await?.ok().with_context(|| {
        format!(
            "stored here, but no other replica stored it within {wait:?}; it syncs when one can"
        )
    })??)
}

/// Reads a collection through a leaf that has no store, so that reading leaves nothing behind.
async fn read_without_storing(
    node: &Node,
    name: &str,
    query: Query,
    caller: &mut Caller,
) -> Result<()> {
    let (leaf, collection) = temporary_leaf(node, name).await?;
    let follows = matches!(query, Query::Watch | Query::Changes(WatchRequest { once: false, .. }));
    ensure!(
        caller.unless_gone(collection.synced()).await? || follows,
        "this daemon does not keep {}, and nobody who does has answered; check the name, and the \
         peers in `namecast status`",
        collection.definition().name()
    );
    answer(&leaf, &collection, query, caller).await
}

async fn answer(
    node: &Node,
    collection: &Collection,
    query: Query,
    caller: &mut Caller,
) -> Result<()> {
    if !matches!(query, Query::Root | Query::Members) {
        caller.unless_gone(collection.readable()).await??;
    }
    match query {
        Query::Root => caller.send(replica(collection)).await,
        Query::Members => caller.send_all(members::list(collection)?).await,
        Query::Entries => send_entries(node, collection, "", caller).await,
        Query::EntriesUnder { prefix } => send_entries(node, collection, &prefix, caller).await,
        Query::Get { path } => {
            let found = find(collection, &path).await?;
            let value = Some(Value(caller.unless_gone(collection.value(&found)).await??));
            caller.send(Entry { value, wins: Some(true), ..entry(node, &found) }).await
        }
        Query::Value { path } => {
            send_value(collection, &find(collection, &path).await?, caller).await
        }
        Query::Export => {
            for listed in collection.scan("") {
                let Listed { entry, wins: true, .. } = listed? else { continue };
                let sent = send_value(collection, &entry, caller).await;
                sent.with_context(|| format!("the export stops short, at {}", entry.path()))?;
            }
            Ok(())
        }
        Query::Changes(request) => {
            while_readable(collection, watch::relay(node, collection, request, caller)).await
        }
        Query::Watch => {
            let mut changes = collection.watch();
            let relay = async {
                while let Some(next) = caller.unless_gone(changes.next()).await? {
                    caller.send(change(node, next)).await?;
                }
                bail!(watch::LEFT)
            };
            while_readable(collection, relay).await
        }
    }
}

async fn send_entries(
    node: &Node,
    collection: &Collection,
    prefix: &str,
    caller: &mut Caller,
) -> Result<()> {
    for listed in collection.scan(prefix) {
        let Listed { entry: found, wins, .. } = listed?;
        caller.send(Entry { wins: Some(wins), ..entry(node, &found) }).await?;
    }
    Ok(())
}

async fn find(collection: &Collection, path: &str) -> Result<collection::Entry> {
    refuse_log(collection, path)?;
    let name = collection.definition().name();
    let Some(entry) = collection.entry(path) else {
        // Only this tells a path that is not there from a store that fails.
        collection.get(path).await?;
        bail!("{name} has nothing at {path}; `namecast collection ls {name}` lists its entries");
    };
    Ok(entry)
}

async fn send_value(
    collection: &Collection,
    entry: &collection::Entry,
    caller: &mut Caller,
) -> Result<()> {
    let record = |kind, bytes| Record {
        author: Some(entry.author()),
        ..Record::new(kind, entry.path(), bytes)
    };
    let (mut reader, mut part) = (collection.read_value(entry)?, Vec::new());
    while let Some(piece) = caller.unless_gone(reader.next()).await?? {
        if part.len() + piece.len() > MAX_PART {
            caller.send_record(record(Kind::Part, mem::take(&mut part))).await?;
        }
        part.extend_from_slice(&piece);
    }
    caller.send_record(record(if entry.is_line() { Kind::Append } else { Kind::Put }, part)).await
}

async fn apply(collection: &Collection, edit: Edit) -> Result<Receipt> {
    Ok(match edit {
        Edit::Put { path, value } => collection.put(&path, value.0).await?,
        Edit::Append { path, value } => collection.append(&path, value.0).await?,
        Edit::Remove { path } => {
            refuse_log(collection, &path)?;
            collection.remove(&path).await?
        }
        Edit::Grant { key } => collection.grant(key).await?,
        Edit::GrantReadOnly { key } => collection.grant_read_only(key).await?,
        Edit::Revoke { key } => collection.revoke(key).await?,
        Edit::Import { records } => {
            let values = records.into_iter().map(|record| (record.path, record.value.0));
            collection.put_all(values).await.context("imported nothing")?
        }
    })
}

/// Refuses a path that has lines and no value.
fn refuse_log(collection: &Collection, path: &str) -> Result<()> {
    let definition = collection.definition();
    let removal =
        if definition.allows_trimming() { "`trim` drops the oldest" } else { "they stay for good" };
    ensure!(
        collection.entry(path).is_some() || collection.log(path).is_empty(),
        "{path} is a log, and has no single value; `namecast collection ls {}` lists its lines, and {removal}",
        definition.name()
    );
    Ok(())
}

fn replica(collection: &Collection) -> Replica {
    let (definition, readable) = (collection.definition(), collection.is_readable());
    Replica {
        name: definition.name().to_owned(),
        slice: definition.slice().to_string(),
        root: collection.root().to_string(),
        entries: collection.len() + if readable { 0 } else { collection.sealed_len() },
        owner: definition.owner(),
        writers: collection.writers(),
        retention_s: definition.retention().map(|retention| retention.as_secs_f64()),
        full: collection.is_full(),
        needs_newer: collection.needs_newer(),
        private: definition.is_private(),
        trimmable: definition.allows_trimming(),
        readable,
    }
}

fn entry(node: &Node, entry: &collection::Entry) -> Entry {
    Entry {
        event: if entry.is_line() { Event::Append } else { Event::Put },
        author: entry.author(),
        path: entry.path().to_owned(),
        sequence: Some(entry.sequence()),
        time: entry.time().map(|time| humantime::format_rfc3339_millis(time).to_string()),
        wins: None,
        value: entry.value().cloned().map(Value),
        object: entry.object().map(|object| object.name(node.root()).to_string()),
    }
}

fn change(node: &Node, change: Change) -> Entry {
    let Change { author, path, entry: written, cause } = change;
    let removed = Entry {
        event: if cause == Cause::Trimmed { Event::Trimmed } else { Event::Removed },
        author,
        path,
        sequence: None,
        time: None,
        wins: None,
        value: None,
        object: None,
    };
    written.map_or(removed, |written| entry(node, &written))
}
