//! Finding the collections that the network knows by a name or a slice hash.

use std::collections::BTreeSet;
use std::time::Duration;

use namecast_names::{Interest, PublicKey};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};
use tracing::debug;

use super::handle::Node;
use crate::collection::lookup::{Found, Query};
use crate::collection::{Definition, MAX_NAME};
use crate::topic::Naming;

/// The most nodes that are asked.
const MAX_ASKED: usize = 256;

/// How long each attempt waits for an answer.
const LIFETIMES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_millis(500), Duration::from_secs(1)];

/// The least time between attempts. A Nack may only mean that a route is not there yet.
const SPACING: Duration = Duration::from_millis(100);

impl Node {
    /// The definitions of the collections called `name`, or whose slice hash it spells, that are
    /// joined on this node, on a router that it can reach or on a leaf of one. Topics do not count.
    ///
    /// Anyone can make a collection of any name, so check the owner of one that you rely on.
    pub async fn find_collections(&self, name: &str) -> Vec<Definition> {
        if name.len() > MAX_NAME {
            return Vec::new();
        }
        let query = name.parse().map_or_else(|_| Query::Name(name.to_owned()), Query::Slice);
        let mut next = self.engine.driver.with_core(|core, _| {
            let mut found = core.find(&query);
            found.routers.extend(core.neighbours());
            Some(found)
        });
        let (mut definitions, mut asked) = (BTreeSet::new(), BTreeSet::from([self.key()]));
        let mut answers = JoinSet::new();
        while let Some(found) = next {
            definitions.extend(found.definitions.into_iter().filter(|it| query.matches(it)));
            for node in found.routers {
                if asked.len() <= MAX_ASKED && asked.insert(node) {
                    answers.spawn(self.clone().ask(node, query.clone()));
                }
            }
            next = answers.join_next().await.map(Result::unwrap_or_default);
        }
        definitions.remove(&Naming::definition(name));
        definitions.into_iter().collect()
    }

    async fn ask(self, node: PublicKey, query: Query) -> Found {
        let name = query.name(self.root(), node);
        for lifetime in LIFETIMES {
            let (earliest, nonce) = (Instant::now() + SPACING, self.nonce());
            let interest = Interest::builder(&name).must_be_fresh(true).lifetime(lifetime);
            let Ok(interest) = interest.build(nonce) else { break };
            match self.express(interest).await {
                Ok(data) => return Found::open(&data).unwrap_or_default(),
                Err(_) => sleep_until(earliest).await,
            }
        }
        debug!("{node} did not say which collections it knows");
        Found::default()
    }

    fn nonce(&self) -> u32 {
        self.engine.driver.with_core(|core, _| core.nonce())
    }
}
