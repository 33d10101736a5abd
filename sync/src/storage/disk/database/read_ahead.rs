//! Reading a large table on one thread while another decodes it.

use std::sync::mpsc;
use std::{mem, panic, thread};

use redb::{ReadableTable, ReadableTableMetadata};

use super::tables::RecordTable;

/// The records that are handed over at once. A table of no more is not worth a thread.
const BATCH: usize = 1024;

/// Calls `visit` with each record and the time of its writing, in order.
pub(super) fn for_each(
    table: &RecordTable,
    mut visit: impl FnMut(u64, &[u8]),
) -> Result<(), redb::Error> {
    if table.len()? <= BATCH as u64 {
        return read(table, visit);
    }
    let (sender, batches) = mpsc::sync_channel(4);
    thread::scope(|scope| {
        let reader = scope.spawn(move || {
            let (mut bytes, mut ends) = (Vec::new(), Vec::new());
            read(table, |written, value| {
                bytes.extend_from_slice(value);
                ends.push((written, bytes.len()));
                if ends.len() == BATCH {
                    _ = sender.send((mem::take(&mut bytes), mem::take(&mut ends)));
                }
            })?;
            _ = sender.send((bytes, ends));
            Ok(())
        });
        for (bytes, ends) in batches {
            let mut start = 0;
            for (written, end) in ends {
                visit(written, &bytes[mem::replace(&mut start, end)..end]);
            }
        }
        reader.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    })
}

fn read(table: &RecordTable, mut visit: impl FnMut(u64, &[u8])) -> Result<(), redb::Error> {
    for row in table.iter()? {
        let (_, row) = row?;
        let (written, value) = row.value();
        visit(written, value);
    }
    Ok(())
}
