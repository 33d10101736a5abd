//! Files and standard input, which are never read past a limit.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

/// The most lines in an import or a listing: twice what the default quota lets a collection hold.
pub(crate) const MAX_LINES: u64 = 2_000_000;

/// The largest config file or topology.
const MAX_FILE: Limit = Limit(4 << 20);

pub(crate) type Input = Box<dyn AsyncRead + Unpin>;

/// The most bytes that something may have.
#[derive(Clone, Copy)]
pub(crate) struct Limit(pub(crate) u64);

/// How much a file of lines may hold.
#[derive(Clone, Copy)]
pub(crate) struct LineLimits {
    pub(crate) line: Limit,
    pub(crate) lines: u64,
    pub(crate) file: Limit,
}

/// Reads one line at a time, and numbers them.
pub(crate) struct Lines {
    input: BufReader<Input>,
    limits: LineLimits,
    number: u64,
    bytes: u64,
}

/// Opens `path`, or standard input for `-`.
pub(crate) async fn open(path: &Path) -> Result<Input> {
    if path == "-" {
        return Ok(Box::new(tokio::io::stdin()));
    }
    ensure!(!path.is_dir(), "{} is a folder; name one file", path.display());
    Ok(Box::new(tokio::fs::File::open(path).await.with_context(|| unreadable(path))?))
}

/// The size of a file. That of a pipe or a device is not known.
pub(crate) fn size(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|file| file.is_file() && path != "-").map(|file| file.len())
}

/// Reads all of a small file, or of standard input for `-`.
pub(crate) async fn read(path: &Path) -> Result<Vec<u8>> {
    read_within(path, MAX_FILE).await
}

pub(crate) async fn read_within(path: &Path, limit: Limit) -> Result<Vec<u8>> {
    let bytes = take(&mut open(path).await?, limit.0 + 1).await;
    let bytes = bytes.with_context(|| unreadable(path))?;
    limit.check(bytes.len() as u64, path.display())?;
    Ok(bytes)
}

/// The next `len` bytes, or fewer at the end.
pub(crate) async fn take(input: &mut Input, len: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(len).read_to_end(&mut bytes).await?;
    Ok(bytes)
}

pub(crate) fn unreadable(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

impl Limit {
    /// Refuses `what` if its `len` bytes are too many.
    pub(crate) fn check(self, len: u64, what: impl Display) -> Result<()> {
        ensure!(len <= self.0, "{what} is over the limit of {self}");
        Ok(())
    }
}

impl Display for Limit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0.trailing_zeros() {
            30.. => write!(f, "{} GiB", self.0 >> 30),
            20.. => write!(f, "{} MiB", self.0 >> 20),
            _ => write!(f, "{} bytes", self.0),
        }
    }
}

impl Lines {
    pub(crate) fn new(input: Input, limits: LineLimits) -> Self {
        Self { input: BufReader::with_capacity(1 << 16, input), limits, number: 0, bytes: 0 }
    }

    /// The number of the last line read, counting from 1.
    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    /// The next line, without its LF or CRLF.
    pub(crate) async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let LineLimits { line: longest, lines, file } = self.limits;
        let mut line = Vec::new();
        let mut input = (&mut self.input).take(longest.0 + "\r\n".len() as u64);
        if input.read_until(b'\n', &mut line).await? == 0 {
            return Ok(None);
        }
        self.number += 1;
        self.bytes += line.len() as u64;
        ensure!(self.number <= lines, "the file is over the limit of {lines} lines");
        file.check(self.bytes, "the file")?;
        line.pop_if(|end| *end == b'\n');
        line.pop_if(|end| *end == b'\r');
        longest.check(line.len() as u64, format_args!("line {}", self.number))?;
        Ok(Some(line))
    }

    /// Waits for a line, and takes with it those that have arrived too: at most a buffer's worth.
    /// There are none at the end.
    pub(crate) async fn next_batch(&mut self) -> Result<Vec<Vec<u8>>> {
        let mut batch = Vec::new();
        while (batch.is_empty() || self.input.buffer().contains(&b'\n'))
            && let Some(line) = self.next().await?
        {
            batch.push(if self.number == 1 { without_mark(line)? } else { line });
        }
        Ok(batch)
    }

    /// Parses the next line that is not blank. An error names that line.
    pub(crate) async fn parse_next<T>(
        &mut self,
        parse: impl FnOnce(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        while let Some(line) = self.next().await? {
            let place = || format!("line {}", self.number);
            let line = str::from_utf8(&line)
                .map_err(|_| anyhow!("{}: not UTF-8; save the file as UTF-8", place()))?;
            // Files joined with `cat` keep their byte-order marks, so any line may start with one.
            let line = line.trim_start_matches('\u{feff}').trim_end();
            if !line.is_empty() {
                return parse(line).map(Some).with_context(place);
            }
        }
        Ok(None)
    }
}

/// The first line of a file, without the byte-order mark that an editor may have put there.
fn without_mark(line: Vec<u8>) -> Result<Vec<u8>> {
    let is_utf16 = line.starts_with(b"\xff\xfe") || line.starts_with(b"\xfe\xff");
    ensure!(!is_utf16, "it is UTF-16; save the file as UTF-8");
    Ok(line.strip_prefix("\u{feff}".as_bytes()).map(<[u8]>::to_vec).unwrap_or(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn count(input: impl AsyncRead + Unpin + 'static) -> Result<u64, String> {
        let limits = LineLimits { line: Limit(4), lines: 3, file: Limit(13) };
        let mut lines = Lines::new(Box::new(input), limits);
        while lines.next().await.map_err(|error| error.to_string())?.is_some() {}
        Ok(lines.number())
    }

    #[tokio::test]
    async fn each_limit_may_be_reached_and_not_passed() {
        assert_eq!(count(&b"1234\r\n1234\n12"[..]).await, Ok(3));
        for (refusal, cause) in [
            (count(&b"1\n12345\n"[..]).await, "line 2 is over the limit of 4 bytes"),
            (count(&b"1234\r5\n"[..]).await, "line 1 is over the limit of 4 bytes"),
            (count(&b"1234\r\n1234\n123"[..]).await, "the file is over the limit of 13 bytes"),
            (count(tokio::io::repeat(b'x')).await, "line 1 is over the limit of 4 bytes"),
            (count(tokio::io::repeat(b'\n')).await, "the file is over the limit of 3 lines"),
        ] {
            assert_eq!(refusal, Err(cause.to_owned()));
        }
    }
}
