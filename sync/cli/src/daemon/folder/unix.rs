//! Runs a push or a pull for as long as its command listens.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::FutureExt;
use namecast::folder::{Folder, Options, Progress, Transfer};
use namecast::{Collection, Home, Node};
use tokio::time::timeout;

use super::message::{Direction, FolderRequest, Update};
use crate::control::Caller;
use crate::daemon::resolve::{Named, is_answered, temporary_leaf};

/// How often progress is looked at, and the most events in one row.
const TICK: Duration = Duration::from_millis(100);
const MAX_EVENTS: usize = 1024;

pub(in crate::daemon) async fn perform(
    node: &Node,
    home: &Home,
    FolderRequest { place, name, watch, direction }: FolderRequest,
    caller: &mut Caller,
) -> Result<()> {
    let (folder, options) = (Folder::open(place.check()?, home)?, Options::default().watch(watch));
    match direction {
        Direction::Push { wait } => {
            let collection = target(node, &name, caller).await?;
            relay(folder.push(&collection, options), caller).await?;
            let Some(wait) = wait else { return Ok(()) };
            let replicated = caller.unless_gone(timeout(wait, folder.replicated(&collection)));
            replicated.await?.ok().with_context(|| {
                format!(
                    "stored here, but no other replica stored it all within {wait:?}; it syncs \
                     when one pulls or keeps the collection"
                )
            })??;
            caller.send(Update::Replicated).await
        }
        Direction::Pull { delete } => {
            let collection = caller.unless_gone(source(node, &name)).await??;
            if !caller.unless_gone(is_answered(&collection)).await? {
                ensure!(
                    watch || !collection.is_empty(),
                    "this daemon holds nothing of {}, and nobody who does has answered; check the \
                     peers in `namecast status`",
                    collection.definition().name()
                );
                caller.send(Update::Unanswered).await?;
            }
            relay(folder.pull(&collection, options.delete(delete)), caller).await
        }
    }
}

/// The collection to push to, which may be new.
async fn target(node: &Node, name: &str, caller: &mut Caller) -> Result<Collection> {
    let named = Named::resolve(node, name).await?;
    if named.exists() {
        return named.join(node).await;
    }
    // It has nobody to catch up with, and waiting to learn that would take a second.
    let collection = node.collection(name).await?;
    caller.send(Update::Created { name: name.to_owned() }).await.map(|()| collection)
}

/// The collection to pull from. A mistyped name leaves none behind.
async fn source(node: &Node, name: &str) -> Result<Collection> {
    let named = Named::resolve(node, name).await?;
    if !named.exists() {
        // A search cannot see past a plain forwarder, but a replica's adverts can.
        let (_leaf, replica) = temporary_leaf(node, name).await?;
        ensure!(
            replica.synced().await,
            "nobody within reach has a collection called {name}; check the name, the order \
             `folder pull NAME DIR`, and the peers in `namecast status`"
        );
    }
    named.join(node).await
}

async fn relay(mut transfer: Transfer, caller: &mut Caller) -> Result<()> {
    let mut shown = Progress::default();
    loop {
        let mut next = caller.unless_gone(timeout(TICK, transfer.next())).await?.ok();
        let mut events = Vec::new();
        while let Some(Ok(Some(event))) = next.take_if(|it| matches!(it, Ok(Some(_)))) {
            events.push(event);
            next = (events.len() < MAX_EVENTS).then(|| transfer.next().now_or_never()).flatten();
        }
        if transfer.progress() != shown {
            shown = transfer.progress();
            caller.send(Update::Progress { done: shown.done, total: shown.total }).await?;
        }
        if !events.is_empty() {
            caller.send(Update::Events(events)).await?;
        }
        if let Some(end) = next {
            return Ok(end.map(drop)?);
        }
    }
}
