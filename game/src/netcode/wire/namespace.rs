//! The names under which a world is played, and who may play and read it.

use std::ops::Deref;
use std::time::Duration;

use namecast::{
    Bytes, Context, Definition, FeedName, Keypair, Name, PublicKey, SealingKey, Signature,
};

use super::entries::Card;
use super::identity::{PlayerId, Profile};
use super::message::Message;
use super::snapshot::RoundClock;
use crate::rules::{Mode, Rect, Region, RoundTime, World, WorldDefinition, WorldError};

/// How long a presence lasts after its player has left. Nobody removes one, since a tombstone
/// costs as much to spread and to fetch as the entry itself.
pub(crate) const ROSTER_RETENTION: Duration = Duration::from_secs(30);
const BOARD_RETENTION: Duration = Duration::from_secs(120);
const PASS_ROLE: &str = "petri pass";

/// A checked world with its id, which every name of that world carries.
#[derive(Clone, Debug)]
pub(crate) struct Namespace {
    pub mode: Mode,
    world: World,
    id: [u8; 8],
    /// The key of a sealed world.
    key: Option<SealingKey>,
}

/// Where a message is sent. A sealed one opens nowhere else, so nobody can pass off another's.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    Feed(&'a FeedName),
    /// An entry's author and path.
    Entry(PublicKey, &'a str),
}

/// What a feed of this world carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FeedKind {
    Snapshots,
    State(Region),
}

impl Namespace {
    pub(crate) fn new(definition: WorldDefinition) -> Result<Self, WorldError> {
        definition.check()?;
        let hash = blake3::derive_key("petri world 1", &definition.to_bytes());
        let id = std::array::from_fn(|index| hash[index]);
        // Until it has the gate, a player has a key that no other member has.
        let key =
            definition.is_sealed().then(|| SealingKey::from_secret(&derive_secret(id, [0; 32])));
        Ok(Self { mode: definition.mode(), world: definition.world().clone(), id, key })
    }

    /// The same world, as a player that has its gate reads it.
    pub(crate) fn with_gate(&self, gate: &Keypair) -> Self {
        self.with_secret(&self.sealing_secret(gate))
    }

    /// What opens the messages of a sealed world. Unlike the gate, it admits nobody.
    pub(crate) fn sealing_secret(&self, gate: &Keypair) -> [u8; 32] {
        derive_secret(self.id, gate.secret())
    }

    /// The same world, as one who has its [secret](Self::sealing_secret) reads it.
    pub(crate) fn with_secret(&self, secret: &[u8; 32]) -> Self {
        Self { key: self.key.as_ref().map(|_| SealingKey::from_secret(secret)), ..self.clone() }
    }

    /// The value that carries `message`.
    pub(crate) fn seal(&self, origin: Origin<'_>, message: &impl Message) -> Bytes {
        let plain = message.encode();
        // No salt is needed: all that shows without one is that a message was repeated.
        self.key.as_ref().map(|key| key.seal(&origin.context(), &plain, 0)).unwrap_or(plain).into()
    }

    /// The bytes of the message in `value`, unless it was not sealed for this world and `origin`.
    pub(crate) fn open(&self, origin: Origin<'_>, value: &Bytes) -> Option<Bytes> {
        match &self.key {
            Some(key) => key.open(&origin.context(), value).map(Bytes::from),
            None => Some(value.clone()),
        }
    }

    /// The collection of the leaders and of accusations.
    pub(crate) fn board(&self) -> Definition {
        let name = format!("petri/{}/{}", self.name, self.label());
        Definition::new(&name).with_retention(BOARD_RETENTION).with_witnesses()
    }

    /// The collection of who is in `region` and who keeps it.
    pub(crate) fn roster(&self, region: Region) -> Definition {
        let name = format!("{}/{:x}", self.board().name(), self.hilbert_index(region));
        Definition::new(&name)
            .with_retention(ROSTER_RETENTION)
            .with_position(self.ring_position(region))
    }

    /// The collection of the party called `name`.
    pub(crate) fn party(&self, name: &str) -> Definition {
        let name = format!("{}/party/{:016x}", self.board().name(), party_number(name));
        Definition::new(&name).with_retention(ROSTER_RETENTION)
    }

    pub(crate) fn path(&self, kind: FeedKind) -> Name {
        let world = self.label();
        match kind {
            FeedKind::Snapshots => Name::from_iter([&world[..], "player"]),
            FeedKind::State(Region { x, y }) => {
                Name::from_iter([&world[..], "region", &format!("{x}_{y}")])
            }
        }
    }

    fn label(&self) -> String {
        format!("{:016x}", u64::from_be_bytes(self.id))
    }

    pub(crate) fn feed(&self, root: &Name, key: &PublicKey, kind: FeedKind, run: u32) -> FeedName {
        FeedName::new(root, key, &self.path(kind), run)
    }

    /// What `feed` carries, if it is one of this world's.
    pub(crate) fn kind_of(&self, feed: &FeedName) -> Option<FeedKind> {
        let path = feed.path();
        let kind = match path.get(2) {
            None => FeedKind::Snapshots,
            Some(region) => {
                let (x, y) = str::from_utf8(region.value()).ok()?.split_once('_')?;
                FeedKind::State(Region { x: x.parse().ok()?, y: y.parse().ok()? })
            }
        };
        (path == self.path(kind)).then_some(kind)
    }

    /// The pass that `gate` gives to the player with `key`.
    pub(crate) fn pass(&self, gate: &Keypair, key: &PublicKey) -> Signature {
        gate.sign(PASS_ROLE, &[&self.id[..], key.as_bytes()].concat())
    }

    /// Whether the player with `key` and `card` may play.
    pub(crate) fn admits(&self, cx: &Context<'_>, key: &PublicKey, card: &Card) -> bool {
        let is_admitted = self.gate.is_none_or(|gate| {
            let message = [&self.id[..], key.as_bytes()].concat();
            card.pass
                .is_some_and(|pass| cx.verifier().check(&gate, PASS_ROLE, &message, &pass).is_ok())
        });
        if !is_admitted {
            tracing::debug!(%key, "ignored a player without a valid pass");
        }
        is_admitted
    }

    /// A number that all peers compute alike, to rank `who` for the job that `salt` stands for.
    pub(crate) fn rank_hash(&self, salt: u64, who: PlayerId) -> [u8; 32] {
        blake3::hash([self.id, salt.to_be_bytes(), who.bits().to_be_bytes()].as_flattened()).into()
    }
}

/// What follows from the world's mode.
impl Namespace {
    /// What a player's `clock` shows at its `tick`, in a world of rounds.
    pub(crate) fn round(&self, clock: Option<RoundClock>, tick: u64) -> Option<RoundTime> {
        Some(self.mode.schedule()?.at(self, clock?.at(tick)))
    }

    /// Where the walls are for a player with `clock`, at its `tick`.
    pub(crate) fn walls(&self, clock: Option<RoundClock>, tick: u64) -> Rect {
        self.round(clock, tick).map_or_else(|| self.bounds(), |round| round.walls)
    }

    pub(crate) fn are_team_mates(&self, one: PlayerId, other: PlayerId) -> bool {
        one.team(self.mode).is_some_and(|team| other.team(self.mode) == Some(team))
    }

    /// `profile` in the colour of the team of `player`, whatever it says itself.
    pub(crate) fn in_team_colour(&self, player: PlayerId, profile: Profile) -> Profile {
        player.team(self.mode).map(|team| profile.with_colour(team.colour())).unwrap_or(profile)
    }
}

/// What stands for the party called `name`, however its members capitalise that.
pub(crate) fn party_number(name: &str) -> u64 {
    let hash = blake3::derive_key("petri party", name.trim().to_lowercase().as_bytes());
    u64::from_be_bytes(std::array::from_fn(|index| hash[index]))
}

impl Origin<'_> {
    fn context(self) -> Vec<u8> {
        match self {
            Self::Feed(feed) => [b"petri feed", feed.name().as_bytes()].concat(),
            Self::Entry(author, path) => {
                [b"petri entry", &author.as_bytes()[..], path.as_bytes()].concat()
            }
        }
    }
}

impl Deref for Namespace {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

fn derive_secret(world: [u8; 8], gate: [u8; 32]) -> [u8; 32] {
    blake3::derive_key("petri sealing key", &[&gate[..], &world].concat())
}
