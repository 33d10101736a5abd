//! Operating a node: changing its settings while it runs, backing it up and restoring it.

mod archive;
mod backup;
mod error;
mod restore;
mod settings;

pub use self::error::BackupError;
