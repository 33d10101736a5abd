//! Copying the home of a running node.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;
use tracing::info;

use super::BackupError;
use super::archive::ArchiveWriter;
use crate::api::Node;
use crate::driver::blocking;
use crate::home::Home;
use crate::storage::{DiskStorage, STORE_FILE, StoreError};

/// How much of the archive is handed over at once.
const CHUNK: usize = 1 << 20;

/// Passes what a blocking thread writes to a task, at that task's pace.
struct Chunks(mpsc::Sender<Vec<u8>>);

impl Node {
    /// Writes a tar archive of this node's home to `output`, for [`Home::restore`]: its secret
    /// keys, its collections as they were at one moment, and its objects.
    ///
    /// The archive has every write that had returned before this call. The node goes on serving,
    /// but its writes wait while the store is copied, and it deletes no object until the end.
    pub async fn backup(&self, mut output: impl AsyncWrite + Unpin) -> Result<(), BackupError> {
        let store = &self.shared.store;
        let disk = store.disk().ok_or(BackupError::NoHome)?;
        let _objects_stay = store.pause_deletion();
        // Until then, a stored entry may refer to an object that has been deleted.
        store.flush_all().await?;
        let (sender, mut chunks) = mpsc::channel(2);
        let pack = blocking(move || pack(&disk, BufWriter::with_capacity(CHUNK, Chunks(sender))));
        let send = async {
            while let Some(chunk) = chunks.recv().await {
                output.write_all(&chunk).await.map_err(BackupError::Write)?;
            }
            output.flush().await.map_err(BackupError::Write)
        };
        tokio::try_join!(pack, send)?;
        info!("made a backup");
        Ok(())
    }
}

fn pack(disk: &DiskStorage, output: impl Write) -> Result<(), BackupError> {
    let (home, snapshot) = (disk.home(), disk.snapshot()?);
    let keys = Home::open(home).and_then(|it| it.key_files()).map_err(crate::Error::from)?;
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    let mut archive = ArchiveWriter::new(output, now).map_err(BackupError::Write)?;
    archive.add(STORE_FILE, snapshot.store).map_err(StoreError::at(home))?;
    for path in keys.iter().chain(&snapshot.objects) {
        add(&mut archive, home, path).map_err(StoreError::at(path))?;
    }
    // A node that has stopped leaves its home to another, which may have deleted objects.
    disk.check_open()?;
    archive.finish().map_err(BackupError::Write)
}

fn add(archive: &mut ArchiveWriter<impl Write>, home: &Path, path: &Path) -> io::Result<()> {
    match File::open(path) {
        Ok(file) => archive.add(path.strip_prefix(home).map_err(io::Error::other)?, file),
        // A pin that was just removed, or an object whose deletion had already begun.
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.blocking_send(bytes.to_vec()).map_err(|_| ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
