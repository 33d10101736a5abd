//! Keeping collections on other nodes' behalf.
//!
//! A reader joins a collection just as a writer does, and so does someone who mistypes a name. So
//! an offered collection is stored only once it has an entry, and goes if it is empty and unused.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tracing::{debug, info, warn};

use super::disk::Membership;
use super::{Reason, Storage, lock};
use crate::collection::Definition;
use crate::core::{App, Context, Event};
use crate::error::Error;
use crate::node::spawned::AppHandle;
use crate::routing::KeepPrefixes;

/// A node that has this many collections keeps no more for others.
const MAX_KEPT: usize = 256;

/// How often unused collections are looked for.
const SWEEP: Duration = Duration::from_secs(5);

/// Passes on the offered collections that lie under some prefixes.
struct OfferFilter {
    prefixes: KeepPrefixes,
    offers: mpsc::Sender<Definition>,
}

impl Storage {
    /// Keeps every collection under `prefixes` that anyone joins.
    pub(in crate::node) fn keep(self: &Arc<Self>, prefixes: KeepPrefixes) -> Result<(), Error> {
        if prefixes.0.is_empty() {
            return Ok(());
        }
        // Each member of a collection offers it.
        let (offers, mut queue) = mpsc::channel(16 * MAX_KEPT);
        let filter = OfferFilter { prefixes: prefixes.clone(), offers };
        let filter = AppHandle::spawn(&self.engine, self.author.clone(), filter)?;
        filter.with(|_, cx| cx.keep(prefixes));
        lock(&self.services).push(Box::new(filter));
        let storage = Arc::downgrade(self);
        self.engine.run(async move {
            let mut sweeps = tokio::time::interval(SWEEP);
            loop {
                let offer = tokio::select! {
                    Some(definition) = queue.recv() => Some(definition),
                    _ = sweeps.tick() => None,
                };
                let Some(storage) = storage.upgrade() else { return };
                let _changing = storage.changing.lock().await;
                match offer {
                    Some(definition) => storage.on_offer(definition).await,
                    None => storage.drop_unused().await,
                }
            }
        });
        Ok(())
    }

    async fn on_offer(&self, definition: Definition) {
        let (slice, name) = (definition.slice(), definition.name().to_owned());
        if let Some(joined) = self.members().get_mut(&slice) {
            let for_others = joined.member.upgrade().map(|member| (Reason::ForOthers, member));
            joined.kept = joined.kept.take().or(for_others);
            return;
        }
        if self.members().len() >= MAX_KEPT {
            self.drop_unused().await;
        }
        if self.members().len() >= MAX_KEPT {
            return warn!("not keeping {name:?}: this node already has {MAX_KEPT} collections");
        }
        let join = async {
            definition.check()?;
            self.start(Membership { definition, invite: None }, Some(Reason::ForOthers)).await
        };
        match join.await {
            Ok(_) => info!("keeping the collection {name:?}"),
            Err(error) => warn!("cannot keep {name:?}: {error}"),
        }
    }

    async fn drop_unused(&self) {
        for member in self.joined() {
            let (slice, name) = (member.definition.slice(), member.definition.name());
            if self.reason(slice) != Some(Reason::ForOthers) || member.is_in_use() {
                continue;
            }
            debug!("no longer keeping {name:?}, which is empty and unused");
            if !self.disk.is_durable() {
                // It may have handles here too.
                self.members().entry(slice).and_modify(|joined| joined.kept = None);
            } else if let Err(error) = member.forget().await {
                warn!("cannot forget {name:?}: {error}");
            } else {
                self.members().remove(&slice);
            }
        }
    }
}

impl App for OfferFilter {
    fn handle(&mut self, _: &mut Context<'_>, event: Event) {
        if let Event::Offered(definition) = event
            && self.prefixes.cover(&definition)
            && let Err(error) = self.offers.try_send(definition)
        {
            debug!("too many offers at once to keep {:?}", error.into_inner().name());
        }
    }
}
