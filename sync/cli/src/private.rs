//! What the daemon and the commands both need of a private collection.

use std::time::Duration;

use anyhow::Result;
use namecast::Collection;

const RECHECK: Duration = Duration::from_millis(500);

/// Runs `job`, and fails once this node is removed from `collection`. Its user would otherwise
/// take the silence for a lack of news.
pub(crate) async fn while_readable(
    collection: &Collection,
    job: impl Future<Output = Result<()>>,
) -> Result<()> {
    let removal = async {
        loop {
            tokio::time::sleep(RECHECK).await;
            collection.readable().await?;
        }
    };
    tokio::select! {
        biased;
        outcome = job => outcome,
        outcome = removal, if collection.definition().is_private() => outcome,
    }
}
