//! What a player sees, and what follows from that: its collisions, its leaderboard, and whom it
//! should follow.

pub(crate) mod collisions;
mod follow;
mod leaderboard;
mod liveness;
mod scene;
mod status;

use std::collections::BTreeSet;
use std::time::Duration;

use namecast::Instant;

pub(crate) use self::follow::{FollowPolicy, IDLE_TIMEOUT};
pub use self::leaderboard::Standing;
pub(crate) use self::leaderboard::{Leaderboard, PLACES};
pub(crate) use self::liveness::Liveness;
pub use self::scene::{Phase, Scene, SeenCell};
pub use self::status::{FeedStatus, RegionStatus};
use crate::netcode::avatar::Avatar;
use crate::netcode::local::Local;
use crate::netcode::peers::{Peers, Track};
use crate::netcode::prediction::{Moment, interpolate};
use crate::netcode::regions::{Contents, Regions};
use crate::netcode::transfers::{Morsel, Projectiles, can_wait, mass_of};
use crate::netcode::wire::{Claim, HEARTBEAT, Item, Namespace, PlayerId};
use crate::rules::{Body, Cell, Point, Rect};

/// How long a claim is drawn as granted before its grant has come.
const ASSUME_GRANTED: Duration = Duration::from_millis(600);
/// How far outside the view things are still listed, so that a smoothed camera finds no edge.
const SCENE_MARGIN: f64 = 200.0;

/// Read-only access to all that a player knows of the world.
pub(crate) struct View<'a> {
    pub world: &'a Namespace,
    /// `None` unless the player is running.
    pub local: Option<&'a Local>,
    pub avatar: &'a Avatar,
    pub peers: &'a Peers,
    pub regions: &'a Regions,
    pub projectiles: &'a Projectiles,
    /// The player through whose eyes it looks, if not its own.
    pub spectated: Option<PlayerId>,
}

impl View<'_> {
    /// What it sees at `now`, which may be between two ticks.
    pub(crate) fn scene(&self, now: Instant, phase: Phase) -> Scene {
        let (view, mut cells) = self.cells(now);
        cells.sort_by_key(|cell| cell.mass);
        let (pellets, blobs, viruses) = Default::default();
        let walls = self.walls(now);
        let mut scene = Scene { phase, view, walls, cells, pellets, blobs, viruses };
        let theirs = self.peers.live(now).flat_map(|(.., track)| &track.snapshot.claims);
        let claims = theirs.chain(self.avatar.claims.active().map(|(claim, _)| claim));
        let claimed: BTreeSet<_> = claims.map(|claim| claim.item).collect();
        for (item, morsel) in self.morsels(now, view.grown(SCENE_MARGIN)) {
            match item {
                _ if claimed.contains(&item) || !walls.touches(morsel.position, 1.0) => {}
                Item::Pellet(..) => scene.pellets.push(morsel),
                Item::Blob(..) => scene.blobs.push(morsel),
                _ => scene.viruses.push(morsel),
            }
        }
        scene
    }

    /// The walls at `now`, which may be closing in.
    fn walls(&self, now: Instant) -> Rect {
        let Avatar { round_clock, tick, .. } = *self.avatar;
        let [was, is] = [tick.saturating_sub(1), tick].map(|it| self.world.walls(round_clock, it));
        let share = self.share_of_tick(now);
        Rect { min: was.min.lerp(is.min, share), max: was.max.lerp(is.max, share) }
    }

    /// The area and the cells of its scene, in no order.
    pub(crate) fn cells(&self, now: Instant) -> (Rect, Vec<SeenCell>) {
        let view = Rect::around(self.eye(now), self.size());
        (view, self.cells_in(now, view.grown(SCENE_MARGIN)))
    }

    /// The area that it may see at the last tick.
    pub(crate) fn rect(&self) -> Rect {
        Rect::around(self.avatar.eye, self.size())
    }

    fn size(&self) -> Point {
        let theirs =
            self.spectated.and_then(|id| self.peers.track(id)).map(|it| it.snapshot.body());
        theirs.as_ref().unwrap_or(&self.avatar.body).view(&self.world.rules)
    }

    /// The middle of the view at `now`.
    pub(crate) fn eye(&self, now: Instant) -> Point {
        let cells: Vec<_> = match self.spectated {
            Some(id) => {
                let track = self.peers.track(id).into_iter();
                track.flat_map(|track| track.drawn(now, self.world)).map(|it| it.0).collect()
            }
            None => self.own_cells(now).map(|it| it.0).collect(),
        };
        Body { cells, serial: 0 }.centre().unwrap_or(self.avatar.eye)
    }

    /// The pellets, blobs and viruses whose centres are in `area`, claimed or not.
    fn morsels(&self, now: Instant, area: Rect) -> impl Iterator<Item = (Item, Morsel)> {
        let (world, rules) = (self.world, &self.world.rules);
        let lying = world.regions_in(area).flat_map(move |region| -> Vec<_> {
            match self.regions.get(region) {
                Some(joined) => joined.contents.near(world, area).collect(),
                None => Contents::untouched(region).near(world, area).collect(),
            }
        });
        let flying =
            self.projectiles.at(now, rules).filter(move |(_, it)| area.touches(it.position, 0.0));
        lying.filter(move |&(item, _)| !self.projectiles.is_flying(now, rules, item)).chain(flying)
    }

    /// Every known cell that touches `area`: the player's own, the followed and the sighted.
    pub(crate) fn cells_in(&self, now: Instant, area: Rect) -> Vec<SeenCell> {
        let Some(local) = self.local else { return Vec::new() };
        let (world, avatar, rate) =
            (self.world, &self.avatar, f64::from(self.world.rules.tick_rate));
        let seen = |(cell, step): (Cell, Point), profile: &_, shielded, moment: Moment| SeenCell {
            owner: moment.clock,
            id: cell.id,
            own: moment.clock == local.id,
            profile: Clone::clone(profile),
            position: cell.position,
            velocity: step * rate,
            mass: cell.mass,
            shielded,
            moment,
        };
        let (mut cells, sighted) = (Vec::new(), self.sighted(now, local.id, area));
        let is_sighted = |id| sighted.binary_search_by_key(&id, |cell| cell.owner).is_ok();
        for (id, peer, track) in self.peers.shown(now).filter(|&(id, ..)| !is_sighted(id)) {
            let moment = Moment { clock: id, tick: track.shown(now, world) };
            let shielded = !self.is_exposed(track, moment.tick as u64);
            let inside = track
                .drawn(now, world)
                .filter(|(it, _)| area.touches(it.position, it.mass.radius()));
            cells.extend(inside.map(|cell| seen(cell, &peer.profile, shielded, moment)));
        }
        let moment =
            Moment { clock: local.id, tick: avatar.tick as f64 - 1.0 + self.share_of_tick(now) };
        let shielded = avatar.is_shielded(world);
        cells.extend(
            self.own_cells(now).map(|cell| seen(cell, &local.card.profile, shielded, moment)),
        );
        self.assume_granted(now, &mut cells);
        cells.extend(sighted);
        cells
    }

    /// Whether the player of `track` could be eaten at its `tick`, by one in this player's round.
    fn is_exposed(&self, track: &Track, tick: u64) -> bool {
        !track.trajectory.is_shielded(self.world, tick)
            && track.trajectory.is_in_step(self.world, tick, self.avatar.round(self.world))
    }

    /// Shows fresh claims as if they had been granted.
    fn assume_granted(&self, now: Instant, cells: &mut Vec<SeenCell>) {
        let is_fresh = |&(claim, made): &(&Claim, Instant)| {
            let is_slow = can_wait(self.world.mode, claim.item);
            now - made < ASSUME_GRANTED + if is_slow { 2 * HEARTBEAT } else { Duration::ZERO }
        };
        for (claim, _) in self.avatar.claims.active().filter(is_fresh) {
            let prey = cells.iter().position(|cell| claim.item == Item::Cell(cell.owner, cell.id));
            let mass = prey
                .map(|index| cells.swap_remove(index).mass)
                .or(mass_of(&self.world.rules, claim.item));
            if let Some(eater) = cells.iter_mut().find(|cell| cell.own && cell.id == claim.eater) {
                eater.mass += mass.unwrap_or_default();
            }
        }
    }

    /// The cells that keepers report, of players that are not followed, in order of their owners.
    fn sighted(&self, now: Instant, me: PlayerId, area: Rect) -> Vec<SeenCell> {
        let mut cells = Vec::new();
        for joined in self.regions.iter() {
            let Some(sightings) = &joined.sightings else { continue };
            let moment = sightings.moment(now, self.world);
            cells.extend(sightings.at(now).filter_map(|cell| {
                let mass = cell.mass.filter(|mass| area.touches(cell.position, mass.radius()))?;
                let entry = joined.roster.tagged(cell.player).next()?;
                let owner = entry.id();
                let is_better = |track: &Track| track.is_timed() || !sightings.are_frequent;
                (owner != me && !self.peers.track(owner).is_some_and(is_better)).then(|| SeenCell {
                    owner,
                    id: cell.cell.into(),
                    own: false,
                    profile: entry.presence.card.profile.clone(),
                    position: cell.position,
                    velocity: cell.velocity.unwrap_or_default(),
                    mass,
                    shielded: false,
                    moment,
                })
            }));
        }
        // Near a border two keepers report a cell. One that has seen it move knows better.
        cells.sort_by_key(|cell| (cell.owner, cell.id, cell.velocity == Point::ZERO));
        cells.dedup_by_key(|cell| (cell.owner, cell.id));
        cells
    }

    fn own_cells(&self, now: Instant) -> impl Iterator<Item = (Cell, Point)> {
        interpolate(&self.avatar.before, &self.avatar.body, self.share_of_tick(now))
    }

    /// How far `now` is from the last tick to the next.
    fn share_of_tick(&self, now: Instant) -> f64 {
        let ticks = self.local.map_or(0.0, |local| local.ticks(now));
        (ticks - self.avatar.tick as f64).clamp(0.0, 1.0)
    }
}
