//! Telling the network which topics have a retained value here.

use std::collections::BTreeMap;

use namecast_names::Name;

use crate::collection::SliceHash;
use crate::core::Context;
use crate::topic::{Keeper, RETAINED_PATH, retained_topic};

#[derive(Default)]
pub(super) struct RetainedTopics {
    announced: BTreeMap<SliceHash, Name>,
}

impl RetainedTopics {
    /// Announces the collection `slice` while it has a retained value and this node `keeps` it.
    pub(super) fn update(&mut self, cx: &mut Context<'_>, slice: SliceHash, keeps: bool) {
        let replica = cx.collection(slice).filter(|replica| keeps && !replica.is_empty());
        let prefix = replica.and_then(|replica| {
            let topic = retained_topic(replica.definition())?;
            let is_cleared = replica.remover(RETAINED_PATH).is_some();
            Some(Keeper { node: cx.node(), is_cleared }.prefix(cx.root(), topic))
        });
        if self.announced.get(&slice) == prefix.as_ref() {
            return;
        }
        if let Some(old) = self.announced.remove(&slice) {
            cx.core.network.routing_mut().remove_prefix(&old);
        }
        if let Some(prefix) = prefix {
            let key = cx.core.network.me.node.clone();
            cx.core.network.announce(prefix.clone(), &key);
            self.announced.insert(slice, prefix);
        }
    }
}
