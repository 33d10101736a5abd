//! What signed packets prove against their signer, with no need to trust whoever shows them.
//!
//! Each bound here holds for every honest player whatever is lost or delayed, because it compares
//! a player's snapshots only with each other.

use std::fmt::{self, Display, Formatter};

use namecast::payload::NeedsNewer;
use namecast::{Bytes, PublicKey, Update, Verifier};

use crate::netcode::peers::Track;
use crate::netcode::regions::MAX_RESTING;
use crate::netcode::transfers::mass_of;
use crate::netcode::wire::{
    Charge, DecodeError, FeedKind, Item, MAX_CHAT, MAX_CURSOR, MAX_LISTED, Message, Namespace,
    Offer, Origin, PlayerId, RegionState, Snapshot,
};
use crate::rules::{Body, Cell, Mass, Region, Rules, World};

/// What rounding to whole units can add to a distance: two positions and a flight.
const ROUNDING: f64 = 2.2;
/// No clock gets this far, and sums below it cannot overflow.
const MAX_TICK: u64 = 1 << 40;

/// Why a player is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Offence {
    InvalidSnapshot,
    Movement,
    Mass,
    Equivocation,
    InvalidState,
    Treachery,
    WrongRound,
    Voted(Charge),
}

impl Display for Offence {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::InvalidSnapshot => "sending impossible numbers",
            Self::Movement => "moving faster than the rules allow",
            Self::Mass => "having more mass than it ate",
            Self::Equivocation => "telling different players different things",
            Self::InvalidState => "lying about a region that it kept",
            Self::Treachery => "eating its own team",
            Self::WrongRound => "playing outside its round",
            Self::Voted(Charge::FastClock) => "running a fast clock",
            Self::Voted(Charge::InventedMass) => "gaining mass that nobody granted",
            Self::Voted(Charge::IgnoredClaims) => "refusing to be eaten",
        })
    }
}

/// Why a snapshot or a region's state is not used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Rejection {
    /// It proves that its signer cheats.
    Proves(Offence),
    /// It proves that together with this earlier packet.
    ProvesAfter(Bytes, Offence),
    /// A later version has come already.
    Outdated,
    /// It counts as lost. That proves nothing, and gets its signer nothing that silence would not.
    NeedsNewer(NeedsNewer),
}

impl Rejection {
    fn of(error: DecodeError, if_malformed: Offence) -> Self {
        match error {
            DecodeError::Malformed(_) => Self::Proves(if_malformed),
            DecodeError::NeedsNewer(error) => Self::NeedsNewer(error),
        }
    }

    fn offence(self) -> Option<Offence> {
        if let Self::Proves(offence) = self { Some(offence) } else { None }
    }
}

/// Decodes a followed player's snapshot, and checks it against the one before.
pub(crate) fn read_next_snapshot(
    world: &Namespace,
    update: &Update,
    track: Option<&Track>,
) -> Result<Snapshot, Rejection> {
    let snapshot = open_snapshot(world, update)?;
    if let Some(track) = track {
        if update.version <= track.version {
            return Err(Rejection::Outdated);
        }
        check_step(world, &track.snapshot, &snapshot)
            .map_err(|offence| Rejection::ProvesAfter(track.packet.clone(), offence))?;
    }
    Ok(snapshot)
}

/// Who is proved to have done what by one packet, or by two in the order of their versions.
pub(super) fn examine(
    namespace: &Namespace,
    verifier: &Verifier,
    first: &Bytes,
    second: Option<&Bytes>,
) -> Option<(PublicKey, Offence)> {
    let verify = |packet: &Bytes| Update::verify(packet.clone(), verifier);
    let first = verify(first)?;
    let offence = match (namespace.kind_of(&first.feed)?, second) {
        (FeedKind::State(region), _) => open_state(namespace, region, &first).err()?.offence()?,
        (FeedKind::Snapshots, None) => open_snapshot(namespace, &first).err()?.offence()?,
        (FeedKind::Snapshots, Some(second)) => {
            let second = verify(second).filter(|it| it.feed == first.feed)?;
            if second.version == first.version {
                (first.value != second.value).then_some(Offence::Equivocation)?
            } else {
                let [before, after] = [&first, &second].map(|it| open_snapshot(namespace, it).ok());
                let pair = before.zip(after).filter(|_| second.version > first.version)?;
                check_step(namespace, &pair.0, &pair.1).err()?
            }
        }
    };
    Some((first.author(), offence))
}

/// As [`read_state`], from the version that carries it.
pub(crate) fn open_state(
    world: &Namespace,
    region: Region,
    update: &Update,
) -> Result<RegionState, Rejection> {
    read_state(world, region, &open(world, update, Offence::InvalidState)?)
}

fn open_snapshot(world: &Namespace, update: &Update) -> Result<Snapshot, Rejection> {
    let snapshot = read_snapshot(world, &open(world, update, Offence::InvalidSnapshot)?)?;
    check_mode(world, PlayerId::of(&update.author()), &snapshot).map_err(Rejection::Proves)?;
    Ok(snapshot)
}

/// Checks a snapshot by `author` against the rules of teams and of rounds.
fn check_mode(world: &Namespace, author: PlayerId, snapshot: &Snapshot) -> Result<(), Offence> {
    let prey = snapshot.claims.iter().filter_map(|claim| claim.item.player());
    let fed = snapshot.replies.iter().filter(|it| it.mass.is_some()).map(|it| it.to);
    if prey.chain(fed).any(|other| world.are_team_mates(author, other)) {
        return Err(Offence::Treachery);
    }
    if world.mode.schedule().is_none() || snapshot.cells.is_empty() {
        return Ok(());
    }
    let at = |tick| world.round(snapshot.round_clock, tick).ok_or(Offence::WrongRound);
    let (birth, round) = (at(snapshot.born)?, at(snapshot.tick)?);
    let is_inside =
        snapshot.body().cells.iter().all(|it| round.walls.touches(it.position, ROUNDING));
    (birth.index == round.index && is_inside).then_some(()).ok_or(Offence::WrongRound)
}

/// Every member of a sealed world has its key, so no honest one signs a value that does not open.
fn open(world: &Namespace, update: &Update, offence: Offence) -> Result<Bytes, Rejection> {
    world.open(Origin::Feed(&update.feed), &update.value).ok_or(Rejection::Proves(offence))
}

/// Decodes a snapshot, and checks all that can be checked of one alone.
pub(crate) fn read_snapshot(world: &World, value: &[u8]) -> Result<Snapshot, Rejection> {
    let snapshot =
        Snapshot::decode(value).map_err(|it| Rejection::of(it, Offence::InvalidSnapshot))?;
    let (rules, walls) = (&world.rules, world.bounds().grown(ROUNDING));
    let cells = snapshot.body().cells;
    let possible_cell = |cell: &Cell| {
        (lightest(rules)..=rules.max_mass).contains(&cell.mass)
            && walls.touches(cell.position, 0.0)
            && cell.flight.length() <= rules.flight + ROUNDING
    };
    let possible_offer = |offer: &Offer| {
        matches!(offer.item, Item::Blob(..) | Item::ShotVirus(..))
            && walls.touches(offer.to.point(), 0.0)
            && offer.from.point().distance(offer.to.point()) <= 2.0 * rules.flight + 3200.0
    };
    let lists = [snapshot.claims.len(), snapshot.replies.len(), snapshot.offers.len()];
    let possible = snapshot.born <= snapshot.tick
        && snapshot.tick < MAX_TICK
        && walls.touches(snapshot.eye.point(), 0.0)
        && snapshot.cursor.point().length() <= MAX_CURSOR + ROUNDING
        && cells.len() <= rules.max_cells.into()
        && cells.is_sorted_by(|one, next| one.id < next.id)
        && cells.iter().all(|cell| cell.id <= snapshot.serial && possible_cell(cell))
        && lists.iter().all(|&length| length <= MAX_LISTED)
        && snapshot.replies.iter().all(|it| it.mass.is_none_or(|mass| mass <= rules.max_mass))
        && snapshot.offers.iter().all(possible_offer)
        && snapshot.chat.as_ref().is_none_or(|chat| chat.text.len() <= MAX_CHAT);
    possible.then_some(snapshot).ok_or(Rejection::Proves(Offence::InvalidSnapshot))
}

/// Checks that a player could have got from one of its snapshots to a later one.
pub(crate) fn check_step(
    world: &Namespace,
    before: &Snapshot,
    after: &Snapshot,
) -> Result<(), Offence> {
    let (rules, reborn) = (&world.rules, after.born != before.born);
    let in_order = after.tick >= before.tick
        && after.serial >= before.serial
        && after.gained >= before.gained
        && (!reborn || after.born >= before.tick);
    if !in_order {
        return Err(Offence::InvalidSnapshot);
    }
    let has_same_clock = world.mode.schedule().is_none() || after.round_clock == before.round_clock;
    if !reborn && !after.cells.is_empty() && !has_same_clock {
        return Err(Offence::WrongRound);
    }
    let (was, is) = (before.body(), after.body());
    let new_blob = |it: &&Offer| matches!(it.item, Item::Blob(..)) && !before.offers.contains(it);
    let blobs = if reborn { 0 } else { after.offers.iter().filter(new_blob).count() };
    let start = if reborn { rules.start_mass } else { was.mass() };
    let spent: Mass = std::iter::repeat_n(rules.eject_cost, blobs).sum();
    if is.mass() + spent > start + (after.gained - before.gained) {
        return Err(Offence::Mass);
    }
    let ticks = (after.tick - before.tick) as f64;
    let could_move = |cell: &Cell| could_reach(world, &was, ticks, is.serial - was.serial, cell);
    (reborn || is.cells.iter().all(could_move)).then_some(()).ok_or(Offence::Movement)
}

/// Whether `cell` could have come from `was`, in `ticks` with `changes` splits and ejections.
fn could_reach(world: &Namespace, was: &Body, ticks: f64, changes: u32, cell: &Cell) -> bool {
    let (rules, walls) = (&world.rules, world.mode.schedule().map_or(0.0, |it| it.push(world)));
    let pushed = if was.cells.len() > 1 || changes > 0 { Body::PUSH } else { 0.0 };
    let decay = (1.0 - rules.decay).powf(ticks / f64::from(rules.tick_rate) + 1.0);
    let shortfall = |origin: &Cell| {
        let shed = |mass: Mass, _| mass.scaled(0.49).min(mass - rules.eject_cost);
        let least = (0..changes.min(32)).fold(origin.mass.scaled(decay), shed);
        let speed = rules.speed_of(least.max(lightest(rules))) * (1.0 + pushed) + walls;
        origin.position.distance(cell.position) - speed * ticks - origin.flight.length() - ROUNDING
    };
    match was.cell(cell.id) {
        Some(origin) => {
            let left = origin.flight.length() * (1.0 - Rules::FLIGHT_SHARE).powf(ticks);
            shortfall(origin) <= 0.0 && cell.flight.length() <= left + ROUNDING
        }
        None => {
            let flights = f64::from(changes) * rules.flight;
            cell.id > was.serial && was.cells.iter().any(|origin| shortfall(origin) <= flights)
        }
    }
}

/// No cell is lighter than this.
fn lightest(rules: &Rules) -> Mass {
    rules.start_mass.scaled(0.99)
}

/// Decodes a region's state, and checks that a keeper could have come to it.
pub(crate) fn read_state(
    world: &World,
    region: Region,
    value: &[u8],
) -> Result<RegionState, Rejection> {
    let state =
        RegionState::decode(value).map_err(|it| Rejection::of(it, Offence::InvalidState))?;
    let (pellets, viruses) = (world.pellets(region).count(), world.viruses(region).count());
    let granted = |index: usize| {
        let reply = state.replies[index];
        reply.item.region() == Some(region)
            && reply.mass == mass_of(&world.rules, reply.item)
            && state.resting.iter().all(|it| it.item != reply.item)
            && state.replies[..index].iter().all(|it| it.item != reply.item)
    };
    let possible = world.has(region)
        && state.clock < MAX_TICK
        && state.eaten_pellets().all(|index| index < pellets)
        && state.eaten_viruses.iter().all(|&index| index < viruses)
        && state
            .fed
            .iter()
            .all(|&(item, feeds)| item.is_virus() && feeds < world.rules.virus_feeds)
        && state.resting.len() <= MAX_RESTING
        && state.resting.iter().all(|it| {
            matches!(it.item, Item::Blob(at, _) | Item::ShotVirus(at, _) if at == region)
                && world.rect(region).touches(it.at.point(), ROUNDING)
        })
        && (0..state.replies.len()).all(granted);
    possible.then_some(state).ok_or(Rejection::Proves(Offence::InvalidState))
}
