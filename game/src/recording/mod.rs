//! Writing a game to a file as it is played. [`Replay`](crate::netcode::replay::Replay) reads it.

mod destination;
mod writer;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use self::writer::Writer;
use crate::netcode::replay::TooLong;
use crate::rules::{WorldDefinition, WorldError};

/// A path to record games to, with [`Session::record`](crate::session::Session::record). Clones
/// share it.
///
/// Nothing is ever overwritten. An earlier recording at the path moves to the first free one of
/// `PATH.1`, `PATH.2` and so on, and any other file that is not empty is an error.
#[derive(Clone, Debug)]
pub struct RecordFile {
    path: PathBuf,
    /// That of the last game.
    writer: Arc<Mutex<Option<Arc<Writer>>>>,
}

/// A recording could not start, or has stopped early.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot record to {}: {problem}", path.display())]
pub struct RecordError {
    path: PathBuf,
    problem: Arc<Problem>,
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("that file is not a recording, and was left as it is")]
    OtherFile,
    #[error(transparent)]
    TooLong(#[from] TooLong),
    #[error(transparent)]
    World(#[from] WorldError),
}

impl RecordFile {
    /// Checks that a game could be recorded at `path`, and changes nothing there yet.
    pub fn at(path: &Path) -> Result<Self, RecordError> {
        destination::check(path).map_err(|problem| RecordError::new(path, problem))?;
        Ok(Self { path: path.to_owned(), writer: Arc::default() })
    }

    /// Where it records to.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether a player has been added to the last game, and so is being recorded.
    pub fn has_player(&self) -> bool {
        lock(&self.writer).as_ref().is_some_and(|writer| writer.has_player())
    }

    /// Ends the recording of the last game, and says whether all of it was written.
    pub fn finish(&self) -> Result<(), RecordError> {
        let Some(writer) = lock(&self.writer).clone() else { return Ok(()) };
        writer.finish();
        writer.error().map_or(Ok(()), Err)
    }

    pub(crate) fn begin(&self, world: WorldDefinition) -> Result<Arc<Writer>, RecordError> {
        let mut last = lock(&self.writer);
        last.iter().for_each(|writer| writer.finish());
        let writer = destination::create(&self.path)
            .and_then(|file| Ok(Writer::start(file, &self.path, world)?))
            .map_err(|problem| RecordError::new(&self.path, problem))?;
        Ok(Arc::clone(last.insert(Arc::new(writer))))
    }
}

impl RecordError {
    fn new(path: &Path, problem: Problem) -> Self {
        Self { path: path.to_owned(), problem: Arc::new(problem) }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
