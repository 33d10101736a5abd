//! A backup's bytes: a tar archive of a home's files, between a label and a checksum.
//!
//! The label gives the format. The checksum is the BLAKE3 hash of every byte before it, its own
//! header included, so no change to the archive goes unnoticed.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tar::{Archive, Builder, Header};

use super::BackupError;
use crate::storage::StoreError;

const LABEL: &str = "namecast-backup";
const FORMAT: u64 = 1;
const CHECKSUM: &str = "checksum";

/// The checksum's length: a line of hex.
const CHECKSUM_LEN: u64 = 2 * blake3::OUT_LEN as u64 + 1;

/// An archive pads each file to a whole block, and ends with two empty ones.
const BLOCK: usize = 512;
const TRAILER: usize = 3 * BLOCK;

const BUFFER: usize = 64 << 10;

type Result<T> = std::result::Result<T, BackupError>;

pub(super) struct ArchiveWriter<W: Write> {
    tar: Builder<Hashing<W>>,
    unix_time: Duration,
}

/// A stream, and what has passed through it.
struct Hashing<T> {
    stream: T,
    hasher: blake3::Hasher,
    /// Why it could not be read, which `tar` would report as it does a bad header.
    failure: Option<BackupError>,
}

impl<W: Write> ArchiveWriter<W> {
    pub(super) fn new(output: W, unix_time: Duration) -> io::Result<Self> {
        let mut writer = Self { tar: Builder::new(Hashing::new(output)), unix_time };
        let label = format!("{FORMAT}\n");
        writer.tar.append(&writer.header(LABEL, label.len() as u64)?, label.as_bytes())?;
        Ok(writer)
    }

    /// Adds `file`, which is at its start and does not change.
    pub(super) fn add(&mut self, name: impl AsRef<Path>, file: File) -> io::Result<()> {
        let header = self.header(name, file.metadata()?.len())?;
        self.tar.append(&header, io::BufReader::with_capacity(BUFFER, file))
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        let header = self.header(CHECKSUM, CHECKSUM_LEN)?;
        let output = self.tar.get_mut();
        output.write_all(header.as_bytes())?;
        // `tar` adds the empty blocks.
        output.write_all(&trailer(&output.hasher)[..BLOCK])?;
        self.tar.into_inner()?.flush()
    }

    fn header(&self, name: impl AsRef<Path>, len: u64) -> io::Result<Header> {
        let mut header = Header::new_gnu();
        header.set_path(name)?;
        header.set_size(len);
        header.set_mode(0o600);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(self.unix_time.as_secs());
        header.set_cksum();
        Ok(header)
    }
}

/// Copies each file of an archive to the one that `create` gives for its name, and returns the
/// Unix time of the backup. After an error, what was copied is not to be trusted.
pub(super) fn unpack(
    input: impl Read,
    create: impl FnMut(&Path) -> Result<(File, PathBuf)>,
) -> Result<Duration> {
    let mut archive = Archive::new(Hashing::new(input));
    let unpacked = unpack_files(&mut archive, create);
    let Hashing { stream, hasher, failure } = archive.into_inner();
    let made = match (unpacked, failure) {
        (Err(BackupError::NotABackup), Some(BackupError::CutOff)) => Err(BackupError::NotABackup),
        (_, Some(failure)) => Err(failure),
        (unpacked, None) => unpacked,
    }?;
    let mut end = Vec::new();
    stream.take(TRAILER as u64 + 1).read_to_end(&mut end).map_err(BackupError::Read)?;
    match end.len() {
        ..TRAILER => Err(BackupError::CutOff),
        _ if end == trailer(&hasher) => Ok(made),
        _ => Err(BackupError::Damaged),
    }
}

/// Reads up to the end of the checksum's header.
fn unpack_files(
    archive: &mut Archive<impl Read>,
    mut create: impl FnMut(&Path) -> Result<(File, PathBuf)>,
) -> Result<Duration> {
    // Raw entries have no extended headers, which `tar` would read into memory whatever their size.
    let mut entries = archive.entries().map_err(BackupError::Read)?.raw(true);
    let (format, made) = entries.next().and_then(read_label).ok_or(BackupError::NotABackup)?;
    if format > FORMAT {
        return Err(BackupError::Newer(format));
    }
    loop {
        let mut entry = entries.next().and_then(io::Result::ok).ok_or(BackupError::Damaged)?;
        let name = entry.path().map_err(|_| BackupError::Damaged)?.into_owned();
        if name == Path::new(CHECKSUM) {
            return Ok(made);
        }
        let (mut file, path) = create(&name)?;
        io::copy(&mut io::BufReader::with_capacity(BUFFER, &mut entry), &mut file)
            .and_then(|_| file.sync_all())
            .map_err(StoreError::at(&path))?;
    }
}

fn read_label(entry: io::Result<tar::Entry<'_, impl Read>>) -> Option<(u64, Duration)> {
    let entry = entry.ok().filter(|entry| *entry.path_bytes() == *LABEL.as_bytes())?;
    let made = Duration::from_secs(entry.header().mtime().ok()?);
    let label = io::read_to_string(entry.take(BLOCK as u64)).ok()?;
    Some((label.lines().next()?.parse().ok()?, made))
}

/// All that follows the checksum's header.
fn trailer(hasher: &blake3::Hasher) -> Vec<u8> {
    let mut trailer = format!("{}\n", hasher.finalize()).into_bytes();
    trailer.resize(TRAILER, 0);
    trailer
}

impl<T> Hashing<T> {
    fn new(stream: T) -> Self {
        Self { stream, hasher: blake3::Hasher::new(), failure: None }
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = self.stream.write(bytes)?;
        self.hasher.update(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.failure = Some(match self.stream.read(buffer) {
            Ok(0) if !buffer.is_empty() => BackupError::CutOff,
            Ok(len) => {
                self.hasher.update(&buffer[..len]);
                return Ok(len);
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Err(error),
            Err(error) => BackupError::Read(error),
        });
        Err(io::ErrorKind::Other.into())
    }
}
