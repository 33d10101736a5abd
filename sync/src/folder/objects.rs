//! Files that are too large for an entry: storing them, waiting for them, and reading them.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, ReadBuf};

use super::error::Failure;
use super::index::Index;
use super::layout::Hash;
use super::view::Version;
use super::worker::Worker;
use crate::{HeldObject, ObjectRef};

/// Where a home keeps its objects.
pub(super) const FOLDER: &str = "objects";

const BUFFER: usize = 1 << 18;

/// Reads a file in place, since a transfer's thread may block, and hashes what it gives.
struct Source<'a> {
    file: io::Take<&'a File>,
    hasher: blake3::Hasher,
    worker: &'a Worker,
}

/// Stores the first `size` bytes of `file` as an object, and returns their hash too.
pub(super) async fn store(
    worker: &Worker,
    file: &File,
    size: u64,
) -> Result<(HeldObject, Hash), Failure> {
    let mut source = Source { file: file.take(size), hasher: blake3::Hasher::new(), worker };
    let held = worker.collection.hold_object(&mut source).await?;
    Ok((held, source.hasher.finalize().into()))
}

/// Whether the store has its own copy of `object`. That resumes after any interruption, so a pull
/// waits for it and fetches nothing by itself.
pub(super) fn is_stored(worker: &Worker, object: &ObjectRef) -> bool {
    path(worker, object, "object").exists()
}

/// How many bytes the store has of a copy that it is making.
pub(super) fn fetched(worker: &Worker, object: &ObjectRef) -> u64 {
    path(worker, object, "part").metadata().map_or(0, |part| part.len())
}

fn path(worker: &Worker, object: &ObjectRef, extension: &str) -> PathBuf {
    let name = format!("{}-{}.{extension}", blake3::Hash::from(object.hash), object.len);
    worker.folder.home.join(FOLDER).join(name)
}

/// Writes out a version's bytes. One that was opaque has its real hash afterwards.
pub(super) fn copy(
    worker: &Worker,
    index: &mut Index,
    version: &mut Version,
    mut sink: impl Write,
) -> Result<(), Failure> {
    if let Some(value) = version.entry.value() {
        worker.meter.add(value.len() as u64);
        return Ok(sink.write_all(value)?);
    }
    let mut reader = worker.collection.read_value(&version.entry)?;
    let mut sink = BufWriter::with_capacity(BUFFER, sink);
    let mut hasher = version.is_opaque.then(blake3::Hasher::new);
    while let Some(piece) = worker.wait(reader.next())?? {
        hasher.iter_mut().for_each(|hasher| _ = hasher.update(&piece));
        sink.write_all(&piece)?;
        worker.meter.add(piece.len() as u64);
    }
    if let Some(hash) = hasher.map(|hasher| hasher.finalize().into()) {
        index.set_opened(version.content.hash, hash);
        (version.content.hash, version.is_opaque) = (hash, false);
    }
    Ok(sink.flush()?)
}

/// Reads the opaque ones among `heads` that may equal another, or a local file of `size` bytes.
pub(super) fn identify(
    worker: &Worker,
    index: &mut Index,
    heads: &mut [Version],
    size: Option<u64>,
) -> Result<(), Failure> {
    let has_rivals = heads.len() > 1;
    let matters = |it: &&mut Version| it.is_opaque && (has_rivals || size == Some(it.entry.size()));
    heads.iter_mut().filter(matters).try_for_each(|head| copy(worker, index, head, io::sink()))
}

impl AsyncRead for Source<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.initialize_unfilled();
        let len = self.file.read(room)?;
        self.hasher.update(&room[..len]);
        self.worker.meter.add(len as u64);
        buffer.advance(len);
        Poll::Ready(Ok(()))
    }
}
