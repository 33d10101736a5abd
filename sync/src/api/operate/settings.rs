//! The settings that can change while a node runs.

use crate::api::Node;
use crate::routing::{Access, KeepPrefixes};

impl Node {
    /// Replaces what [`allow`](crate::NodeBuilder::allow) and
    /// [`routers`](crate::NodeBuilder::routers) have set.
    ///
    /// A link that the new rules treat differently is closed, and is judged afresh when it is
    /// dialled again. The others stay up.
    pub fn set_access(&self, access: Access) {
        self.runtime.driver.with_core(|core, _| core.network().set_access(access));
    }

    /// Replaces the prefixes under which the node [keeps](crate::NodeBuilder::keep) collections.
    ///
    /// A collection that is already stored stays until it is [forgotten](crate::Collection::forget).
    pub fn set_keep(&self, prefixes: impl IntoIterator<Item: Into<String>>) {
        self.shared.store.set_keep(KeepPrefixes(prefixes.into_iter().map(Into::into).collect()));
    }
}
