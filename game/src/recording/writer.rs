//! The thread that writes one game, so that the netcode never waits for a disk.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tracing::{debug, warn};

use super::{Problem, RecordError, lock};
use crate::netcode::Player;
use crate::netcode::replay::Recorder;
use crate::rules::WorldDefinition;

/// With the age of the open block, this is all that a killed process loses.
const WRITE_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub(crate) struct Writer {
    /// Until a player is offered.
    world: Mutex<Option<WorldDefinition>>,
    /// Dropping the sender tells the thread to finish.
    thread: Mutex<Option<(Sender<Recorder>, JoinHandle<()>)>>,
    outcome: Arc<Outcome>,
}

#[derive(Debug)]
struct Outcome {
    path: PathBuf,
    error: OnceLock<RecordError>,
}

impl Writer {
    pub(super) fn start(
        file: impl Write + Send + 'static,
        path: &Path,
        world: WorldDefinition,
    ) -> io::Result<Self> {
        let outcome = Arc::new(Outcome { path: path.to_owned(), error: OnceLock::new() });
        let ((sender, receiver), shared) = (mpsc::channel(), Arc::clone(&outcome));
        let work = move || write(file, &receiver).unwrap_or_else(|problem| shared.fail(problem));
        let thread = thread::Builder::new().name("recording".to_owned()).spawn(work)?;
        Ok(Self { world: Some(world).into(), thread: Some((sender, thread)).into(), outcome })
    }

    /// Records `player`, which has yet to start, if it is the first to be offered.
    pub(crate) fn offer(&self, player: &mut Player) {
        let Some(world) = lock(&self.world).take() else { return };
        debug!(path = ?self.outcome.path, name = ?player.profile().name(), "recording a player");
        match (Recorder::of(player, world), &*lock(&self.thread)) {
            (Ok(recorder), Some((sender, _))) => _ = sender.send(recorder),
            (Ok(_), None) => {}
            (Err(error), _) => self.outcome.fail(error.into()),
        }
    }

    pub(super) fn has_player(&self) -> bool {
        lock(&self.world).is_none()
    }

    /// Returns once the recording's end is written, whoever asked for that first.
    pub(crate) fn finish(&self) {
        let mut running = lock(&self.thread);
        if let Some((sender, thread)) = running.take() {
            drop(sender);
            if thread.join().is_err() {
                self.outcome.fail(io::Error::other("its thread panicked").into());
            }
            debug!(path = ?self.outcome.path, "ended a recording");
        }
    }

    pub(crate) fn error(&self) -> Option<RecordError> {
        self.outcome.error.get().cloned()
    }
}

impl Outcome {
    fn fail(&self, problem: Problem) {
        let error = self.error.get_or_init(|| RecordError::new(&self.path, problem));
        warn!("the recording has stopped, and the game goes on: {error}");
    }
}

fn write(mut file: impl Write, receiver: &Receiver<Recorder>) -> Result<(), Problem> {
    let Ok(mut recorder) = receiver.recv() else { return Ok(()) };
    while let Err(RecvTimeoutError::Timeout) = receiver.recv_timeout(WRITE_INTERVAL) {
        file.write_all(&recorder.take_bytes()?)?;
    }
    Ok(file.write_all(&recorder.finish()?)?)
}

#[cfg(test)]
mod tests {
    use namecast::sim::Simulator;

    use super::*;
    use crate::netcode::Profile;
    use crate::rules::World;

    #[test]
    fn a_disk_that_fills_stops_the_recording_and_not_the_game() {
        let (disk, world) = (io::Cursor::new([0; 500]), World::default());
        let writer = Writer::start(disk, Path::new("game.petri"), world.clone().into()).unwrap();
        let mut player = Player::new(world, Profile::default()).unwrap();
        writer.offer(&mut player);
        let mut sim = Simulator::new(1);
        let node = sim.add_leaf();
        let player = sim.spawn(node, player);
        sim.run_for(Duration::from_secs(4));
        writer.finish();
        assert!(writer.error().unwrap().to_string().starts_with("cannot record to game.petri: "));
        sim.run_for(Duration::from_secs(4));
        assert!(sim.app(player).tick() > 190);
    }
}
