//! The parts of the benchmark.

mod daemons;
mod entries;
mod folder;
mod idle;
mod large;
mod object;
mod path;
mod private;
mod relay;

/// Each part's name, and whether it runs when none is named.
pub(crate) const PARTS: [(&str, bool, fn()); 9] = [
    ("entries", true, entries::measure),
    ("million", true, || large::measure(1_000_000)),
    ("ten-million", false, || large::measure(10_000_000)),
    ("idle", true, idle::measure),
    ("object", true, object::measure),
    ("lossy", true, object::measure_lossy),
    ("relay", true, relay::measure),
    ("private", true, private::measure),
    ("folder", true, folder::measure),
];
