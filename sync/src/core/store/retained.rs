//! Telling the network which topics have a retained value here.

use std::collections::BTreeMap;

use namecast_names::Name;

use crate::collection::SliceHash;
use crate::core::Context;
use crate::topic::retained_prefix;

#[derive(Default)]
pub(super) struct RetainedTopics {
    announced: BTreeMap<SliceHash, Name>,
}

impl RetainedTopics {
    /// Announces the collection `slice` while it has a retained value and this node `keeps` it.
    pub(super) fn update(&mut self, cx: &mut Context<'_>, slice: SliceHash, keeps: bool) {
        let replica = cx.collection(slice).filter(|replica| keeps && !replica.is_empty());
        match replica.and_then(|it| retained_prefix(cx.root(), cx.node(), it.definition())) {
            Some(prefix) => {
                if self.announced.insert(slice, prefix.clone()).is_none() {
                    let key = cx.core.network.me.node.clone();
                    cx.core.network.announce(prefix, &key);
                }
            }
            None => {
                if let Some(prefix) = self.announced.remove(&slice) {
                    cx.core.network.routing_mut().remove_prefix(&prefix);
                }
            }
        }
    }
}
