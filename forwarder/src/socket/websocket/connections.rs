//! The bound on one port's HTTP connections.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use tokio::sync::oneshot;

/// One more closes the oldest, so that slow callers cannot keep others out. Nothing is counted by
/// address, which a proxy would hide.
const MAX_CONNECTIONS: usize = 512;

/// The connections that are not links, oldest first. Dropping one's sender closes it.
#[derive(Debug, Default)]
pub(super) struct Connections(Mutex<VecDeque<oneshot::Sender<()>>>);

impl Connections {
    /// Counts a connection for as long as the result lives. That is ready when it has to close.
    pub(super) fn add(&self) -> oneshot::Receiver<()> {
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|connection| !connection.is_closed());
        if open.len() == MAX_CONNECTIONS {
            open.pop_front();
        }
        let (sender, evicted) = oneshot::channel();
        open.push_back(sender);
        evicted
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot::error::TryRecvError::{Closed, Empty};

    use super::*;

    #[test]
    fn one_too_many_closes_the_oldest_and_those_that_ended_do_not_count() {
        let connections = Connections::default();
        let mut open: Vec<_> = (1..MAX_CONNECTIONS).map(|_| connections.add()).collect();
        drop(connections.add());
        open.push(connections.add());
        assert_eq!(open[0].try_recv(), Err(Empty));
        open.push(connections.add());
        assert_eq!([open[0].try_recv(), open[1].try_recv()], [Err(Closed), Err(Empty)]);
    }
}
