//! `collection`: reads or changes the collection that a command names.

use std::mem;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use namecast::collection::{self, Change, Definition, Invite, Limits};
use namecast::{Address, Collection, Node, PublicKey, Receipt};

use super::resolve::{caught_up, join, join_owned, kept, temporary_leaf};
use super::upload::{self, Upload};
use crate::control::{Caller, Edit, Operation, Query};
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

pub(super) async fn create(
    node: &Node,
    name: &str,
    owner: Option<PublicKey>,
    retention: Option<Duration>,
) -> Result<Replica> {
    let definition = owner.into_iter().fold(Definition::new(name), Definition::with_owner);
    let definition = retention.into_iter().fold(definition, Definition::with_retention);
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
        Operation::Invite { addresses, read_only } => {
            caller.send(invite(node, &join(node, name).await?, addresses, read_only).await?).await
        }
        Operation::Edit { edit, wait } => {
            let collection = match edit {
                Edit::Grant { .. } | Edit::Revoke { .. } => join_owned(node, name).await?,
                _ => join(node, name).await?,
            };
            let receipt = apply(&collection, edit).await?;
            replicated(receipt, wait, caller).await
        }
        Operation::Upload { size, wait } => {
            upload::check_objects(quotas, size.unwrap_or(0))?;
            let upload = Upload::receive(node, quotas, caller).await?;
            let receipt = upload.write(&join(node, name).await?).await?;
            replicated(receipt, wait, caller).await
        }
        Operation::Import => {
            let upload = Upload::receive(node, quotas, caller).await?;
            let imported = upload.import(&join(node, name).await?).await?;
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
    ensure!(
        caller.unless_gone(collection.synced()).await? || matches!(query, Query::Watch),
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
    match query {
        Query::Root => caller.send(replica(collection)).await,
        Query::Entries => {
            let row = |(it, wins)| Entry { wins: Some(wins), ..entry(node, &it) };
            caller.send_all(with_wins(collection).into_iter().map(row)).await
        }
        Query::Get { path } => {
            let found = find(collection, &path)?;
            let value = Some(Value(caller.unless_gone(collection.value(&found)).await??));
            caller.send(Entry { value, wins: Some(true), ..entry(node, &found) }).await
        }
        Query::Value { path } => send_value(collection, &find(collection, &path)?, caller).await,
        Query::Export => {
            for (entry, _) in with_wins(collection).into_iter().filter(|(_, wins)| *wins) {
                let sent = send_value(collection, &entry, caller).await;
                sent.with_context(|| format!("the export stops short, at {}", entry.path()))?;
            }
            Ok(())
        }
        Query::Watch => {
            let mut changes = collection.watch();
            while let Some(next) = caller.unless_gone(changes.next()).await? {
                caller.send(change(node, next)).await?;
            }
            bail!("the daemon has left the collection")
        }
    }
}

/// Every entry, with whether it wins. The lines of a log all do.
fn with_wins(collection: &Collection) -> Vec<(collection::Entry, bool)> {
    let mark = |entry: collection::Entry| {
        let wins = entry.is_line() || collection.entry(entry.path()).as_ref() == Some(&entry);
        (entry, wins)
    };
    collection.entries().into_iter().map(mark).collect()
}

fn find(collection: &Collection, path: &str) -> Result<collection::Entry> {
    refuse_log(collection, path)?;
    let name = collection.definition().name();
    collection.entry(path).with_context(|| {
        format!("{name} has nothing at {path}; `namecast collection ls {name}` lists its entries")
    })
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
        Edit::Revoke { key } => collection.revoke(key).await?,
        Edit::Import { records } => {
            let values = records.into_iter().map(|record| (record.path, record.value.0));
            collection.put_all(values).await.context("imported nothing")?
        }
    })
}

/// Refuses a path that has lines and no value.
fn refuse_log(collection: &Collection, path: &str) -> Result<()> {
    ensure!(
        collection.entry(path).is_some() || collection.log(path).is_empty(),
        "{path} is a log, whose lines stay for good; `namecast collection ls {}` lists them",
        collection.definition().name()
    );
    Ok(())
}

async fn invite(
    node: &Node,
    collection: &Collection,
    addresses: Vec<Address>,
    read_only: bool,
) -> Result<Invitation> {
    let addresses = if addresses.is_empty() { reachable_addresses(node) } else { addresses };
    let addresses: Vec<_> = addresses.iter().map(Address::to_string).collect();
    let invite = if read_only {
        Invite::new(collection.definition().clone(), addresses.clone())
    } else {
        collection.invite(addresses.clone()).await?
    };
    Ok(Invitation { invite: invite.to_string(), ticket: invite.ticket(), addresses })
}

/// The addresses that lead to this node's network: its peers, and its own listeners. The first
/// release refuses an invite with a WebSocket address, so those serve only if there is no other.
fn reachable_addresses(node: &Node) -> Vec<Address> {
    let reachable = |listener: Address| match listener.host().map(str::parse::<IpAddr>) {
        Some(Ok(ip)) if ip.is_unspecified() => {
            namecast::lan_addresses().into_iter().map(|ip| listener.clone().with_ip(ip)).collect()
        }
        _ => vec![listener],
    };
    let listeners = node.listeners().into_iter().flat_map(reachable);
    let peers = node.peers().into_iter().map(|peer| peer.address);
    let all = peers.chain(listeners.map(|address| address.pinned(node.key())));
    let (quic, others): (Vec<_>, Vec<_>) = all.partition(Address::is_quic);
    if quic.is_empty() { others.into_iter().filter(Address::is_websocket).collect() } else { quic }
}

fn replica(collection: &Collection) -> Replica {
    let definition = collection.definition();
    Replica {
        name: definition.name().to_owned(),
        slice: definition.slice().to_string(),
        root: collection.root().to_string(),
        entries: collection.len(),
        owner: definition.owner(),
        writers: collection.writers(),
        retention_s: definition.retention().map(|retention| retention.as_secs_f64()),
        full: collection.is_full(),
        needs_newer: collection.needs_newer(),
    }
}

fn entry(node: &Node, entry: &collection::Entry) -> Entry {
    Entry {
        event: if entry.is_line() { Event::Append } else { Event::Put },
        author: entry.author(),
        path: entry.path().to_owned(),
        sequence: Some(entry.sequence()),
        wins: None,
        value: entry.value().cloned().map(Value),
        object: entry.object().map(|object| object.name(node.root()).to_string()),
    }
}

fn change(node: &Node, change: Change) -> Entry {
    let Change { author, path, entry: written, .. } = change;
    let removed = Entry {
        event: Event::Removed,
        author,
        path,
        sequence: None,
        wins: None,
        value: None,
        object: None,
    };
    written.map_or(removed, |written| entry(node, &written))
}
