//! Bringing a store of an older format up to date.

use redb::{ReadableTable, WriteTransaction};
use tracing::warn;

use super::tables::META;

/// The format that this version writes, and the newest that it reads.
pub(super) const FORMAT: u64 = STEPS.len() as u64 + 1;

/// The key of the format in [`META`].
pub(super) const FORMAT_KEY: &str = "format";

type Step = fn(&WriteTransaction) -> Result<(), redb::Error>;

/// The first step turns format 1 into 2, and so on. A new format adds one at the end.
const STEPS: &[Step] = &[
    // Format 2 only allows more: extensions, and a record under the empty key.
    |_| Ok(()),
];

/// Takes every step that the store lacks. They share one transaction with the new format number,
/// so a crash leaves the old format or the new one, and nothing between.
pub(super) fn migrate(store: &WriteTransaction) -> Result<(), redb::Error> {
    take_steps(store, STEPS)
}

pub(super) fn take_steps(store: &WriteTransaction, steps: &[Step]) -> Result<(), redb::Error> {
    let found = store.open_table(META)?.get(FORMAT_KEY)?.map_or(0, |format| format.value());
    for (format, step) in (2..).zip(steps).filter(|(format, _)| *format > found) {
        warn!("upgrading the store to format {format}, which earlier versions cannot open");
        step(store)?;
        store.open_table(META)?.insert(FORMAT_KEY, format)?;
    }
    Ok(())
}
