//! Finding the collections that the network knows by a name or a slice hash.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use namecast_forwarder::Backoff;
use namecast_names::{Interest, PublicKey};
use tracing::debug;

use super::node::Node;
use crate::collection::lookup::{Found, Query};
use crate::collection::{Definition, MAX_NAME};
use crate::driver::platform::{Instant, sleep_until};
use crate::topic::Naming;

/// The most nodes that are asked.
const MAX_ASKED: usize = 256;

/// How long each attempt waits for an answer.
const LIFETIME: Backoff = Backoff::new(Duration::from_millis(250), Duration::from_secs(1));
const ATTEMPTS: u32 = 3;

/// The least time between attempts. A Nack may only mean that a route is not there yet.
const SPACING: Duration = Duration::from_millis(100);

/// How long a search waits for a new neighbour's role, and how often it looks.
const ROLE_PATIENCE: Duration = Duration::from_secs(1);
const ROLE_RECHECK: Duration = Duration::from_millis(10);

pub(super) async fn find_collections(node: &Node, name: &str) -> Vec<Definition> {
    if name.len() > MAX_NAME {
        return Vec::new();
    }
    await_roles(node).await;
    let query = name.parse().map_or_else(|_| Query::Name(name.to_owned()), Query::Slice);
    let mut next = node.runtime.driver.with_core(|core, _| {
        let mut found = core.network().find(&query);
        found.routers.extend(core.network().routing().routing_neighbours());
        Some(found)
    });
    let (mut definitions, mut asked) = (BTreeSet::new(), BTreeSet::from([node.key()]));
    let mut answers = FuturesUnordered::new();
    while let Some(found) = next {
        definitions.extend(found.definitions.into_iter().filter(|it| query.matches(it)));
        for router in found.routers {
            if asked.len() <= MAX_ASKED && asked.insert(router) {
                answers.push(ask(node, router, &query));
            }
        }
        next = answers.next().await;
    }
    definitions.remove(&Naming::definition(name));
    definitions.into_iter().collect()
}

/// A search in the first moments of a link would ask nobody, and find nothing.
async fn await_roles(node: &Node) {
    let end = Instant::now() + ROLE_PATIENCE;
    while node.runtime.driver.with_core(|core, _| core.network().routing().awaits_role())
        && Instant::now() < end
    {
        sleep_until(Instant::now() + ROLE_RECHECK).await;
    }
}

async fn ask(node: &Node, router: PublicKey, query: &Query) -> Found {
    let name = query.name(node.root(), router);
    for lifetime in (0..ATTEMPTS).map(|retries| LIFETIME.delay(retries)) {
        let earliest = Instant::now() + SPACING;
        let attempt = async {
            let (consumer, interest) = (node.consumer()?, Interest::builder(&name));
            let interest =
                interest.must_be_fresh(true).lifetime(lifetime).build(consumer.nonce())?;
            consumer.express(interest).await
        };
        match attempt.await {
            Ok(data) => return Found::open(&data).unwrap_or_default(),
            Err(_) => sleep_until(earliest).await,
        }
    }
    debug!("{router} did not say which collections it knows");
    Found::default()
}
