//! Keeping collections for other nodes.

use std::collections::BTreeSet;
use std::time::Duration;

use tracing::{debug, info, warn};

use super::Store;
use super::writer::Task;
use crate::collection::Definition;
use crate::core::Context;
use crate::routing::KeepPrefixes;
use crate::storage::Membership;

/// A node that has this many collections keeps no more for others.
const MAX_KEPT: usize = 16_384;

/// How often collections that are kept for others are checked for being empty and unused.
const SWEEP: Duration = Duration::from_secs(5);

impl Store {
    /// Keeps the collections under `prefixes` from now on, beginning with those already in use.
    pub(crate) fn set_keep(&mut self, cx: &mut Context<'_>, prefixes: KeepPrefixes) {
        let now = cx.now();
        for prefix in prefixes.0.iter().filter(|prefix| prefix.contains(['*', '+', '#'])) {
            warn!(
                "`keep` takes {prefix:?} literally; it needs no wildcard, since site covers all of site/**"
            );
        }
        self.keep = prefixes.clone();
        let routing = cx.core.network.routing_mut();
        routing.keep(now, prefixes);
        routing.review_offers(now);
        cx.watch_joins();
    }

    pub(super) fn on_offer(&mut self, cx: &mut Context<'_>, definition: Definition) {
        let (slice, name) = (definition.slice(), definition.name().to_owned());
        if let Some(kept) = self.collections.get_mut(&slice) {
            kept.for_others |= !kept.writer.is_stored();
        } else if self.collections.len() >= MAX_KEPT {
            return warn!("not keeping {name:?}: this node already has {MAX_KEPT} collections");
        } else if let Err(error) = definition.check() {
            return warn!("cannot keep {name:?}: {error}");
        } else {
            info!("keeping the collection {name:?}");
            self.add(Membership { definition, invite: None }, false).for_others = true;
            self.advance(cx, slice);
        }
        self.sweep_at.get_or_insert(cx.now() + SWEEP);
    }

    /// Lets go of the collections that are kept for others, and are empty and unused.
    pub(super) fn sweep(&mut self, cx: &mut Context<'_>) {
        let for_others = self.collections.iter().filter(|(_, kept)| kept.for_others);
        for slice in for_others.map(|(&slice, _)| slice).collect::<Vec<_>>() {
            self.sweep_at = Some(cx.now() + SWEEP);
            let Some(kept) = self.collections.get_mut(&slice) else { continue };
            if !kept.writer.is_idle() || cx.core.network.routing().is_in_use(slice) {
                continue;
            }
            debug!("no longer keeping {slice:.8}, which is empty and unused");
            if kept.writer.is_stored() {
                kept.writer.push(Task::Forget(BTreeSet::new(), Box::new(|_, _| ())));
            } else {
                kept.for_others = false;
            }
            self.advance(cx, slice);
        }
    }
}
