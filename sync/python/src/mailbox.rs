//! Getting an event loop's attention from any thread, without the GIL.

use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A queue whose socket holds one byte exactly while there are items, so neither end ever blocks.
pub(crate) struct Mailbox<T> {
    items: Mutex<Vec<T>>,
    reader: UnixStream,
    writer: UnixStream,
}

impl<T> Mailbox<T> {
    pub(crate) fn new() -> io::Result<Self> {
        let (reader, writer) = UnixStream::pair()?;
        Ok(Self { items: Mutex::default(), reader, writer })
    }

    /// Readable while there is something to [take](Self::take).
    pub(crate) fn fileno(&self) -> RawFd {
        self.reader.as_raw_fd()
    }

    pub(crate) fn len(&self) -> usize {
        lock(&self.items).len()
    }

    pub(crate) fn push(&self, item: T) {
        let mut items = lock(&self.items);
        if !items.is_empty() || (&self.writer).write_all(&[0]).is_ok() {
            items.push(item);
        }
    }

    pub(crate) fn take(&self) -> io::Result<Vec<T>> {
        let mut items = lock(&self.items);
        if !items.is_empty() {
            (&self.reader).read_exact(&mut [0])?;
        }
        Ok(std::mem::take(&mut items))
    }
}

/// A panic reaches Python as an exception, and must not make every later call panic too.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
