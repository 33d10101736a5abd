//! Reading what the library logs.

use std::io::{Read, Seek};
use std::sync::Arc;

/// Runs `work`, and returns the warnings that it logs on this thread, one to a line.
pub fn warnings_of(work: impl FnOnce()) -> String {
    let file = Arc::new(tempfile::tempfile().expect("a temporary file"));
    let log = tracing_subscriber::fmt().with_max_level(tracing::Level::WARN);
    tracing::subscriber::with_default(log.with_writer(Arc::clone(&file)).finish(), work);
    let mut text = String::new();
    (&*file).rewind().and_then(|()| (&*file).read_to_string(&mut text)).expect("it can be read");
    text
}
