//! The names under which a world is played, and who may play it.

use std::ops::Deref;
use std::time::Duration;

use namecast::{Context, Definition, FeedName, Keypair, Name, PublicKey, Signature};

use super::identity::PlayerId;
use super::wire::Card;
use crate::rules::{Region, World, WorldDefinition, WorldError};

/// How long an entry outlives its player's last word. Nobody removes one, since an anti-asset
/// costs as much to spread and to fetch as the entry itself.
pub(super) const RETENTION: Duration = Duration::from_secs(30);
const BOARD_RETENTION: Duration = Duration::from_secs(120);
const PASS: &str = "petri pass";

/// A checked world with its id, which every name of that world carries.
#[derive(Debug)]
pub(super) struct Charter {
    world: World,
    id: [u8; 8],
}

/// What a feed of this world carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Carries {
    Snapshots,
    State(Region),
}

impl Charter {
    pub(super) fn new(definition: WorldDefinition) -> Result<Self, WorldError> {
        definition.check()?;
        let hash = blake3::derive_key("petri world 1", &definition.to_bytes());
        Ok(Self { world: definition.world().clone(), id: std::array::from_fn(|index| hash[index]) })
    }

    /// The collection of the leaders and of accusations.
    pub(super) fn board(&self) -> Definition {
        let name = format!("petri/{}/{}", self.name, self.label());
        Definition::new(&name).with_retention(BOARD_RETENTION).with_witnesses()
    }

    /// The collection of who is in `region` and who keeps it.
    pub(super) fn roster(&self, region: Region) -> Definition {
        let name = format!("{}/{:x}", self.board().name(), self.hilbert_index(region));
        Definition::new(&name).with_retention(RETENTION).with_position(self.ring_position(region))
    }

    pub(super) fn path(&self, carries: Carries) -> Name {
        let world = self.label();
        match carries {
            Carries::Snapshots => Name::from_iter([&world[..], "player"]),
            Carries::State(Region { x, y }) => {
                Name::from_iter([&world[..], "region", &format!("{x}_{y}")])
            }
        }
    }

    fn label(&self) -> String {
        format!("{:016x}", u64::from_be_bytes(self.id))
    }

    pub(super) fn feed(
        &self,
        root: &Name,
        key: &PublicKey,
        carries: Carries,
        run: u32,
    ) -> FeedName {
        FeedName::new(root, key, &self.path(carries), run)
    }

    /// What `feed` carries, if it is one of this world's.
    pub(super) fn carried_by(&self, feed: &FeedName) -> Option<Carries> {
        let path = feed.path();
        let carries = match path.get(2) {
            None => Carries::Snapshots,
            Some(region) => {
                let (x, y) = str::from_utf8(region.value()).ok()?.split_once('_')?;
                Carries::State(Region { x: x.parse().ok()?, y: y.parse().ok()? })
            }
        };
        (path == self.path(carries)).then_some(carries)
    }

    /// The pass that `gate` gives to the player with `key`.
    pub(super) fn pass(&self, gate: &Keypair, key: &PublicKey) -> Signature {
        gate.sign(PASS, &[&self.id[..], key.as_bytes()].concat())
    }

    /// Whether the player with `key` and `card` may play.
    pub(super) fn admits(&self, cx: &Context<'_>, key: &PublicKey, card: &Card) -> bool {
        self.gate.is_none_or(|gate| {
            let message = [&self.id[..], key.as_bytes()].concat();
            card.pass.is_some_and(|pass| cx.verifier().check(&gate, PASS, &message, &pass).is_ok())
        })
    }

    /// A number that all peers compute alike, to rank `who` for the job that `seat` names.
    pub(super) fn lot(&self, seat: u64, who: PlayerId) -> [u8; 32] {
        blake3::hash([self.id, seat.to_be_bytes(), who.bits().to_be_bytes()].as_flattened()).into()
    }
}

impl Deref for Charter {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}
