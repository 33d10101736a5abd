//! The library's log, on its way to Python's `logging`.

use std::io;
use std::os::fd::RawFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use pyo3::prelude::*;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::filter::dynamic_filter_fn;
use tracing_subscriber::fmt::FormatFields;
use tracing_subscriber::fmt::format::{DefaultFields, Writer};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;

use crate::mailbox::Mailbox;

/// The most lines that wait for a busy event loop. Any more are only counted.
const MAX_LINES: usize = 10_000;

/// `logging.WARNING`.
const WARNING: u32 = 30;

/// There is one in a process.
#[pyclass(frozen, module = "namecast._native")]
#[derive(Clone)]
pub(crate) struct Log(Arc<Shared>);

struct Shared {
    lines: Mailbox<(u32, String)>,
    dropped: AtomicUsize,
    level: AtomicU32,
}

#[pymethods]
impl Log {
    #[new]
    fn install() -> io::Result<Self> {
        let shared = Shared { lines: Mailbox::new()?, dropped: 0.into(), level: WARNING.into() };
        let log = Self(shared.into());
        let filter = log.clone();
        let filter = dynamic_filter_fn(move |event, _| filter.wants(event));
        let subscriber = tracing_subscriber::registry().with(filter).with(log.clone());
        subscriber.try_init().map_err(io::Error::other)?;
        Ok(log)
    }

    fn set_level(&self, level: u32) {
        self.0.level.store(level, Relaxed);
    }

    fn fileno(&self) -> RawFd {
        self.0.lines.fileno()
    }

    fn take(&self) -> io::Result<Vec<(u32, String)>> {
        let mut lines = self.0.lines.take()?;
        if let dropped @ 1.. = self.0.dropped.swap(0, Relaxed) {
            lines.push((WARNING, format!("{dropped} log lines were dropped: the loop was busy")));
        }
        Ok(lines)
    }
}

impl Log {
    /// Of other crates, such as QUIC's, only warnings are of use to an application.
    fn wants(&self, event: &Metadata<'_>) -> bool {
        let level = python_level(*event.level());
        level >= self.0.level.load(Relaxed)
            && (level >= WARNING || event.target().starts_with("namecast"))
    }
}

impl<S: Subscriber> Layer<S> for Log {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = String::new();
        if self.0.lines.len() >= MAX_LINES {
            self.0.dropped.fetch_add(1, Relaxed);
        } else if DefaultFields::new().format_fields(Writer::new(&mut line), event).is_ok() {
            self.0.lines.push((python_level(*event.metadata().level()), line));
        }
    }
}

fn python_level(level: Level) -> u32 {
    match level {
        Level::ERROR => 40,
        Level::WARN => WARNING,
        Level::INFO => 20,
        Level::DEBUG => 10,
        Level::TRACE => 5,
    }
}
