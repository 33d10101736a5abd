//! Opening the file of a recording without losing what was there.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use tracing::info;

use super::Problem;
use crate::netcode::replay::{MAGIC, PREAMBLE};

/// What is at a path.
#[derive(PartialEq)]
enum Occupant {
    Nothing,
    /// An empty file, or that of a game that never began.
    Blank,
    Recording,
    /// A device or a pipe, which is written to as it is.
    Stream,
}

/// Fails if [`create`] would, as far as that can be told without writing.
pub(super) fn check(path: &Path) -> Result<(), Problem> {
    match occupant(path)? {
        Occupant::Nothing => File::create_new(path).and_then(|_| fs::remove_file(path))?,
        Occupant::Blank | Occupant::Recording => drop(File::options().append(true).open(path)?),
        Occupant::Stream => {}
    }
    Ok(())
}

/// A file that holds the preamble. Writing that shows a full disk before the game starts.
pub(super) fn create(path: &Path) -> Result<File, Problem> {
    if occupant(path)? == Occupant::Recording {
        let aside = free_path(path);
        fs::rename(path, &aside)?;
        info!("the earlier recording is now {}", aside.display());
    }
    let mut file = File::create(path)?;
    file.write_all(PREAMBLE)?;
    Ok(file)
}

fn occupant(path: &Path) -> Result<Occupant, Problem> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Occupant::Nothing),
        Err(error) => return Err(error.into()),
        Ok(it) if it.is_dir() => return Err(io::Error::from(ErrorKind::IsADirectory).into()),
        Ok(it) if !it.is_file() => return Ok(Occupant::Stream),
        Ok(_) => {}
    }
    let mut start = Vec::new();
    File::open(path)?.take(PREAMBLE.len() as u64 + 1).read_to_end(&mut start)?;
    match &start[..] {
        [] | PREAMBLE => Ok(Occupant::Blank),
        start if start.starts_with(MAGIC) => Ok(Occupant::Recording),
        _ => Err(Problem::OtherFile),
    }
}

/// The first of `path.1`, `path.2` and so on that is not taken.
fn free_path(path: &Path) -> PathBuf {
    let mut numbered = (1_u64..).map(|number| path.with_added_extension(number.to_string()));
    numbered.find(|it| it.symlink_metadata().is_err()).expect("the numbers do not end")
}
