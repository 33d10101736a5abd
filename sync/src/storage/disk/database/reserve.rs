//! Disk space that is set aside for deleting.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tracing::debug;

/// Deleting writes 8 bytes for each page that it frees, so this is enough for about 1 GB.
const BYTES: u64 = 2 << 20;

/// A file that only takes up room. `redb` never overwrites a page in use, so it needs free space
/// even to delete.
pub(super) struct Reserve {
    path: PathBuf,
    is_full: bool,
}

impl Reserve {
    pub(super) fn new(home: &Path) -> Self {
        Self { path: home.join("store.reserve"), is_full: false }
    }

    /// Takes the space, or as much of it as there is.
    pub(super) fn fill(&mut self) {
        if !self.is_full {
            let filled = self.append_missing();
            self.is_full =
                filled.inspect_err(|error| debug!("cannot reserve space: {error}")).is_ok();
        }
    }

    /// Gives the space back.
    pub(super) fn release(&mut self) {
        self.is_full = false;
        if let Err(error) = File::create(&self.path) {
            debug!("cannot release the reserved space: {error}");
        }
    }

    fn append_missing(&self) -> io::Result<()> {
        let mut file = File::options().append(true).create(true).open(&self.path)?;
        let missing = BYTES.saturating_sub(file.metadata()?.len());
        // Zeros would take no room on a file system that compresses.
        let noise = blake3::Hasher::new().finalize_xof();
        io::copy(&mut noise.take(missing), &mut file).map(drop)
    }
}
