//! A world as it travels, with whatever later versions have added to it.

use namecast::PublicKey;
use namecast::payload::{self, Extensions, NeedsNewer, PayloadError};

use super::mode::Mode;
use super::world::{World, WorldError};

/// The most bytes in a definition, so that its invite fits in an offer on the local network.
const MAX_BYTES: usize = 640;

/// The extension that marks a world whose messages are sealed. It is empty, and critical.
const SEALED: u64 = 169;
/// The extension that holds any [`Mode`] but the classic one. It is critical.
const MODE: u64 = 173;

/// A [`World`] and its extensions, kept as received. Players meet only if both are the same.
#[derive(Clone, Debug, PartialEq)]
pub struct WorldDefinition {
    world: World,
    extensions: Extensions,
}

impl WorldDefinition {
    /// Reads a definition. It may have a critical extension, which a player will refuse.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, PayloadError> {
        payload::decode_extended(bytes).map(|(world, extensions)| Self { world, extensions })
    }

    /// `world`, played in `mode`. Version 0.1.0 can enter it only if that is the classic one.
    pub fn new(world: World, mode: Mode) -> Self {
        let extensions = match mode {
            Mode::Classic => Extensions::default(),
            _ => Extensions::default().with(MODE, &payload::encode(&mode)),
        };
        Self { world, extensions }
    }

    /// A world like `world`, whose messages only those with the secret of `gate` can read.
    pub fn sealed(world: World, gate: PublicKey) -> Self {
        Self::from(world).sealed_with(gate)
    }

    pub(crate) fn sealed_with(self, gate: PublicKey) -> Self {
        let extensions = self.extensions.with(SEALED, &[]);
        Self { world: World { gate: Some(gate), ..self.world }, extensions }
    }

    /// How it is played. A mode from a later version reads as classic, and fails [`Self::check`].
    pub fn mode(&self) -> Mode {
        self.extensions.get(MODE).and_then(|it| payload::decode(it).ok()).unwrap_or_default()
    }

    /// Whether its messages are sealed. Those of the first release's private worlds are not.
    pub fn is_sealed(&self) -> bool {
        self.extensions.get(SEALED).is_some()
    }

    /// The bytes that are sent, and from which the world's id is derived.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&payload::encode(&self.world), self.extensions.as_bytes()].concat()
    }

    /// The part that this version understands.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Whether it has extensions, without which its [`World`] is a different one.
    pub fn is_extended(&self) -> bool {
        !self.extensions.is_empty()
    }

    /// Checks that this version can play it.
    pub fn check(&self) -> Result<(), WorldError> {
        self.extensions.check(if self.world.gate.is_some() { &[MODE, SEALED] } else { &[MODE] })?;
        let has_unknown_mode = self.extensions.get(MODE).is_some() && self.mode() == Mode::Classic;
        if has_unknown_mode || self.is_extended() && self.to_bytes().len() > MAX_BYTES {
            return Err(NeedsNewer::default().into());
        }
        self.world.check()?;
        WorldError::unless_within(self.mode().ranges(&self.world))
    }
}

impl From<World> for WorldDefinition {
    fn from(world: World) -> Self {
        Self { world, extensions: Extensions::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::{Extent, Schedule};

    #[test]
    fn a_mode_survives_sealing_and_the_wire() {
        let gate = PublicKey::from_bytes([1; 32]);
        let sealed = WorldDefinition::new(World::default(), Mode::Teams(3)).sealed_with(gate);
        let read = WorldDefinition::from_bytes(&sealed.to_bytes()).unwrap();
        assert_eq!((read.mode(), read.is_sealed(), read.check()), (Mode::Teams(3), true, Ok(())));
        assert!(!WorldDefinition::new(World::default(), Mode::Classic).is_extended());
    }

    #[test]
    fn a_mode_that_cannot_be_played_is_refused_with_the_reason() {
        let refusal =
            |world, mode| WorldDefinition::new(world, mode).check().unwrap_err().to_string();
        let rounds = |seconds, last_side| Mode::Rounds(Schedule::new(seconds, last_side));
        let endless = World { extent: Extent::Endless, ..World::default() };
        for (world, mode, reason) in [
            (World::default(), Mode::Teams(0), "number of teams must be from 2 to 4"),
            (World::default(), rounds(0, 2000), "seconds in a round must be from 10 to 3600"),
            (World::default(), rounds(60, 7501), "last side must be from 100 to 7500"),
            (endless, rounds(60, 2000), "regions a side must be from 1 to 16"),
        ] {
            assert_eq!(refusal(world, mode), format!("the world's {reason}"));
        }
        let extensions = Extensions::default().with(MODE, &[9]);
        let later = WorldDefinition { world: World::default(), extensions };
        assert!(later.check().unwrap_err().needs_newer().is_some());
    }
}
