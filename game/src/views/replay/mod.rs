//! Watching a recording.
