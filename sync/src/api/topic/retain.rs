//! Leaving a topic's last value with a relay.

use std::time::Duration;

use crate::api::Node;
use crate::driver::platform::timeout;
use crate::error::Error;
use crate::feed;
use crate::topic::{MAX_RETAINED_NAME, RETAINED_PATH, retained_collection};

/// How long a relay may take to store a value, and how much longer for each byte: 100 kB/s.
const PATIENCE: Duration = Duration::from_secs(10);
const TIME_A_BYTE: Duration = Duration::from_micros(10);

pub(in crate::api) async fn retain(node: &Node, topic: &str, value: &[u8]) -> Result<(), Error> {
    feed::check_large_len(value)?;
    if !(1..=MAX_RETAINED_NAME).contains(&topic.len()) {
        return Err(Error::RetainedName(topic.len()));
    }
    let collection = node.collection(retained_collection(topic)).await?;
    // The new value has to come after the one that the relay has.
    collection.synced().await;
    let receipt = collection.put(RETAINED_PATH, value).await?;
    let definition = collection.definition();
    if node.runtime.driver.with_core(|core, _| core.network().routing().keeps(definition)) {
        return Ok(());
    }
    let stored = timeout(PATIENCE + TIME_A_BYTE * value.len() as u32, receipt.replicated()).await;
    stored.map_err(|_| Error::NotRetained(topic.to_owned()))?
}
