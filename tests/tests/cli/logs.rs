//! Logs that a consumer can resume.
