//! A recording that has been opened.

use std::fmt::{self, Debug, Formatter};
use std::io::{self, Read, Seek};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use namecast::payload::{self, NeedsNewer};
use namecast::{Instant, Verifier};
use tracing::debug;

use super::audit::Audit;
use super::format::{Block, BlockReader, Frame, Header, MAGIC, PREAMBLE, Scope};
use super::index::{Found, Index, Source};
use super::verdict::Verdict;
use crate::netcode::wire::{Namespace, PlayerId, Profile, plain_text};
use crate::rules::{Mode, Rules, WorldDefinition, WorldError};

/// A recording of a game. It keeps an index in memory, and reads the rest as it is needed. Clones
/// share it.
#[derive(Clone)]
pub struct Replay(Arc<Opened>);

struct Opened {
    source: Mutex<Source>,
    reader: BlockReader,
    world: Namespace,
    index: Index,
}

/// Nothing of a recording can be played.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// It could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It has no bytes, or those of a game that never began.
    #[error("it is empty")]
    Empty,
    /// It does not start as a recording does.
    #[error("it is not a Petri recording, or its first bytes were changed")]
    NotARecording,
    /// Its format is a later one.
    #[error("it is in format {0}: {NeedsNewer}", NeedsNewer = NeedsNewer::default())]
    NeedsNewer(u8),
    /// It ends before it has said which world it is of.
    #[error("it is cut off within its header")]
    HeaderCutOff,
    /// The part that says which world it is of is not as the recorder signed it.
    #[error("its header was changed")]
    HeaderChanged,
    /// This version cannot play its world.
    #[error(transparent)]
    World(#[from] WorldError),
}

impl Replay {
    /// Reads through `source` once, and checks the recorder's signatures on all of it.
    pub fn open(source: impl Read + Seek + Send + 'static) -> Result<Self, ReplayError> {
        let (mut source, verifier) = (Source(Box::new(source)), Verifier::default());
        check_preamble(&source.read_at(0, PREAMBLE.len() + 1)?)?;
        let bytes = match source.frame_at(PREAMBLE.len() as u64)? {
            Found::Frame(bytes) => bytes,
            Found::Cut => return Err(ReplayError::HeaderCutOff),
            Found::Junk => return Err(ReplayError::HeaderChanged),
        };
        let (header, scope) = read_header(&bytes, &verifier).ok_or(ReplayError::HeaderChanged)?;
        let world = WorldDefinition::from_bytes(&header.world);
        let world = Namespace::new(world.map_err(|_| ReplayError::HeaderChanged)?)?;
        let world = header.secret.iter().fold(world, |world, secret| world.with_secret(secret));
        let reader = BlockReader { recorder: header.recorder, scope, verifier };
        let first = ((PREAMBLE.len() + bytes.len()) as u64, Instant::from_micros(header.start));
        let index = Index::build(&mut source, &reader, first)?;
        Ok(Self(Arc::new(Opened { source: source.into(), reader, world, index })))
    }

    /// Checks every packet's signature, and that it keeps to the rules.
    pub fn verify(&self) -> Verdict {
        let mut audit = Audit::of(self.clone());
        while audit.step() {}
        audit.verdict
    }

    /// How long it plays.
    pub fn duration(&self) -> Duration {
        self.index().end - self.index().start
    }

    /// The player that recorded it.
    pub(crate) fn recorder(&self) -> PlayerId {
        PlayerId::of(&self.0.reader.recorder)
    }

    /// Its world's rules, and how that is played.
    pub(crate) fn rules(&self) -> (&Rules, Mode) {
        (&self.world().rules, self.world().mode)
    }

    /// What is known before any packet has been checked.
    pub(super) fn first_verdict(&self) -> Verdict {
        Verdict {
            seconds: self.duration().as_secs_f64(),
            world: plain_text(&self.world().name, usize::MAX),
            recorder: self.profile(self.recorder(), self.index().start).name().to_owned(),
            recorder_key: self.0.reader.recorder.to_string(),
            ..self.index().verdict.clone()
        }
    }

    pub(super) fn world(&self) -> &Namespace {
        &self.0.world
    }

    pub(super) fn index(&self) -> &Index {
        &self.0.index
    }

    /// How `id` looked at `time`. A team's colour follows from the key, whatever the recorder says.
    pub(super) fn profile(&self, id: PlayerId, time: Instant) -> Profile {
        let profile = self.index().profiles.at(id, time).cloned().unwrap_or_default();
        self.world().in_team_colour(id, profile)
    }

    /// The block that the index has at `offset`, unless the file has changed since.
    pub(super) fn block(&self, (offset, start): (u64, Instant)) -> Option<Block> {
        let found = self.0.source.lock().unwrap_or_else(PoisonError::into_inner).frame_at(offset);
        let found = found.inspect_err(|error| debug!(%error, offset, "a block was not read"));
        let Ok(Found::Frame(frame)) = found else { return None };
        self.0.reader.read(&frame).filter(|block| block.start == start.as_micros())
    }
}

impl Debug for Replay {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("recorder", &self.recorder()).finish_non_exhaustive()
    }
}

/// `bytes` are the preamble and one more, if the file has so many.
fn check_preamble(bytes: &[u8]) -> Result<(), ReplayError> {
    match bytes.strip_prefix(MAGIC) {
        _ if bytes.is_empty() || bytes == PREAMBLE => Err(ReplayError::Empty),
        _ if bytes.starts_with(PREAMBLE) => Ok(()),
        _ if PREAMBLE.starts_with(bytes) => Err(ReplayError::HeaderCutOff),
        Some(&[version @ 1..=u8::MAX, ..]) => Err(ReplayError::NeedsNewer(version)),
        _ => Err(ReplayError::NotARecording),
    }
}

/// The header in `bytes` and the scope of its blocks, if the recorder that it names signed it.
fn read_header(bytes: &[u8], verifier: &Verifier) -> Option<(Header, Scope)> {
    let frame = Frame::parse(bytes)?;
    let header: Header = payload::decode(frame.body).ok()?;
    let is_signed = frame.is_signed(verifier, &header.recorder, Scope::of_header());
    is_signed.then(|| (header, Scope::of_blocks(frame.body)))
}
