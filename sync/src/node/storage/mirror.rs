//! Fetching the objects that a collection's entries refer to.

use std::sync::Arc;
use std::time::Duration;

use namecast_names::PublicKey;
use tokio::time::{sleep, timeout};
use tracing::{debug, warn};

use super::keeper::Keeper;
use crate::error::Error;
use crate::node::library::Library;
use crate::node::spawned::AppHandle;
use crate::object::ObjectRef;

/// The rests after failures double from the first to the longest. A new object ends one.
const FIRST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(30);

/// How often a copy in progress checks that an entry still refers to its object.
const RECHECK: Duration = Duration::from_secs(1);

/// Copies four objects at a time, for ever.
pub(super) async fn run(keeper: &AppHandle<Keeper>, library: &Library) {
    let work = || work(keeper, library);
    tokio::join!(work(), work(), work(), work());
}

/// The replicas that were heard lately, whenever it is called.
pub(super) fn peers(keeper: &AppHandle<Keeper>) -> impl Fn() -> Vec<PublicKey> + use<> {
    let keeper = keeper.clone();
    move || keeper.with(|it, cx| cx.collection(it.slice).map(|it| it.peers())).unwrap_or_default()
}

async fn work(keeper: &AppHandle<Keeper>, library: &Library) {
    let more = keeper.with(|keeper, _| Arc::clone(&keeper.objects.more_missing));
    let mut rest = FIRST_REST;
    loop {
        let Some(object) = keeper.with(|keeper, _| keeper.objects.missing.pop_front()) else {
            more.notified().await;
            continue;
        };
        let copied = tokio::select! {
            biased;
            () = until_unused(keeper, &object) => Ok(()),
            copied = library.copy(&object, peers(keeper)) => copied,
        };
        if let Err(error) = copied {
            match error {
                Error::Store(error) => warn!("cannot keep a copy of {object:?}: {error}"),
                error => debug!("no copy yet of {object:?}: {error}"),
            }
            keeper.with(|keeper, _| keeper.objects.missing.push_back(object));
            let _ = timeout(rest, more.notified()).await;
            rest = LONGEST_REST.min(rest * 2);
        } else {
            rest = FIRST_REST;
        }
    }
}

async fn until_unused(keeper: &AppHandle<Keeper>, object: &ObjectRef) {
    while keeper.with(|keeper, _| keeper.objects.is_used(object.id())) {
        sleep(RECHECK).await;
    }
}
