//! The topics that take their writers from a collection.

use super::Topic;
use crate::api::{Collection, Node};
use crate::core::{Audience, TopicRole};
use crate::error::Error;

pub(in crate::api) async fn open(
    node: &Node,
    writers: &Collection,
    role: TopicRole<'_>,
) -> Result<Topic, Error> {
    writers.synced().await;
    let definition = writers.definition();
    Topic::open(node, |cx| {
        let slice = cx.join_quietly(definition.clone());
        let audience = if definition.is_private() { Audience::Private } else { Audience::Guarded };
        cx.enter_topic(role, audience(slice))
    })
}
