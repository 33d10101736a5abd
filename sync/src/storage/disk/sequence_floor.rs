//! The number above which a restored home numbers its writes.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use super::sync_folder;
use crate::storage::{Result, StoreError};

const FILE: &str = "restored";

/// Far above any time in microseconds, and far below where sequences end.
const MAX: u64 = 1 << 60;

/// The floor of `home`, which is 0 unless it was restored.
pub(super) fn read(home: &Path) -> Result<u64> {
    let path = home.join(FILE);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(0),
        read => read.map_err(StoreError::at(&path))?,
    };
    let floor = String::from_utf8_lossy(&bytes).trim().parse().ok().filter(|floor| *floor <= MAX);
    floor.ok_or(StoreError::Damaged { path, reason: "it holds no sequence number".into() })
}

pub(crate) fn write(home: &Path, floor: u64) -> Result<()> {
    let path = home.join(FILE);
    let write = || {
        let mut file = File::create_new(&path)?;
        writeln!(file, "{}", floor.min(MAX))?;
        file.sync_all()?;
        sync_folder(home)
    };
    write().map_err(StoreError::at(&path))
}
