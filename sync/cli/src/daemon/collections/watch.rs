//! Sends a collection's changes, and now and then the cursor that stands after them.

use std::time::Duration;

use anyhow::{Context, Result};
use namecast::{Changes, Collection, Node, WatchEvent, WatchOptions};
use tokio::time::{Instant, sleep_until};

use super::change;
use crate::control::{Caller, Notice, WatchRequest, Watched};

pub(super) const LEFT: &str = "the daemon has left the collection";

/// The command writes each cursor to disk, so they are this far apart, and large ones further.
const CURSOR_PAUSE: Duration = Duration::from_millis(100);
const CURSOR_BYTES_A_SECOND: u32 = 1_000_000;

pub(super) async fn relay(
    node: &Node,
    collection: &Collection,
    request: WatchRequest,
    caller: &mut Caller,
) -> Result<()> {
    let mut changes = caller.unless_gone(collection.changes(options(&request)?)).await??;
    let WatchRequest { wants_cursors, once, count, .. } = request;
    // The first cursor precedes every row, so a file that cannot be written is found out early.
    let mut due = Instant::now();
    if wants_cursors {
        due = send_cursor(&changes, caller).await?;
    }
    let (mut sent, mut owes_cursor) = (0, false);
    while count.is_none_or(|count| sent < count) {
        let next = async {
            tokio::select! {
                biased;
                () = sleep_until(due), if owes_cursor => None,
                event = changes.next() => Some(event),
            }
        };
        let Some(event) = caller.unless_gone(next).await? else {
            (due, owes_cursor) = (send_cursor(&changes, caller).await?, false);
            continue;
        };
        let Some(row) = row(node, event.context(LEFT)??) else { continue };
        let is_last = once && matches!(row, Watched::Notice(Notice::CaughtUp { .. }));
        if matches!(row, Watched::Entry(_)) {
            (sent, owes_cursor) = (sent + 1, wants_cursors);
        }
        caller.send(row).await?;
        if is_last {
            break;
        }
    }
    if owes_cursor {
        send_cursor(&changes, caller).await?;
    }
    Ok(())
}

fn options(request: &WatchRequest) -> Result<WatchOptions> {
    let options = WatchOptions::default().paths(&request.prefix);
    Ok(match &request.after {
        Some(cursor) => options.after(cursor.parse()?),
        None if request.only_new => options.only_new(),
        None => options,
    })
}

fn row(node: &Node, event: WatchEvent) -> Option<Watched> {
    Some(match event {
        WatchEvent::Changed(changed) => Watched::Entry(change(node, changed)),
        WatchEvent::Missed { author, path, .. } => Watched::Notice(Notice::Missed { author, path }),
        WatchEvent::CaughtUp { answered, .. } => Watched::Notice(Notice::CaughtUp { answered }),
        _ => return None,
    })
}

/// Returns when the next may follow.
async fn send_cursor(changes: &Changes, caller: &mut Caller) -> Result<Instant> {
    let cursor = changes.cursor().to_string();
    let pause = CURSOR_PAUSE.max(Duration::from_secs(cursor.len() as u64) / CURSOR_BYTES_A_SECOND);
    caller.send(Watched::Cursor(cursor)).await?;
    Ok(Instant::now() + pause)
}
