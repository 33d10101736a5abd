//! What there is to see at the moment that a playback has reached.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::Playback;
use super::memory::Line;
use crate::netcode::modes::{Round, Winner};
use crate::netcode::peers::Track;
use crate::netcode::prediction::{Moment, Sightings};
use crate::netcode::regions::Contents;
use crate::netcode::view::{PLACES, Phase, Scene, SeenCell, Standing};
use crate::netcode::wire::{Item, PlayerId, Profile};
use crate::rules::{Body, Cell, Mass, Point, Rect, Schedule};

/// How far outside the view things are still listed, so that a smoothed camera finds no edge.
const MARGIN: f64 = 200.0;

impl Playback {
    /// The scene around `subject`. While that has no cells it is the recorder's scene.
    pub(crate) fn scene(&self, subject: PlayerId) -> Scene {
        let (mut cells, recorder) = (self.cells(), self.replay.recorder());
        let spectated = self.memory.spectated.map(|it| it.1);
        let is_there = |id: &PlayerId| cells.iter().any(|cell| cell.owner == *id);
        let watched = [subject, recorder].into_iter().chain(spectated).find(is_there);
        let view = self.view_of(cells.iter().filter(|cell| Some(cell.owner) == watched));
        let phase = match watched {
            Some(id) if id == subject => Phase::Alive,
            Some(_) => Phase::Spectating,
            None if self.own_track().is_some_and(|it| it.snapshot.spawning) => Phase::Spawning,
            None => Phase::Dead,
        };
        cells.retain(|cell| view.grown(MARGIN).touches(cell.position, cell.mass.radius()));
        cells.iter_mut().for_each(|cell| cell.own = cell.owner == subject);
        cells.sort_by_key(|cell| cell.mass);
        let (pellets, blobs, viruses) = Default::default();
        let mut scene = Scene { phase, view, walls: self.walls(), cells, pellets, blobs, viruses };
        self.add_morsels(&mut scene);
        scene
    }

    /// The heaviest, first to last. Those with no cells in the recording are the recorder's word.
    pub(crate) fn leaderboard(&self, subject: PlayerId) -> Vec<Standing> {
        let mut known = self.masses();
        let leaders = self.memory.overview.iter().flat_map(|it| &it.1.leaders);
        for &(id, mass, at) in leaders.filter(|it| !self.memory.tracks.contains_key(&it.0)) {
            known.entry(id).or_insert((mass, at.point()));
        }
        let mut standings = self.standings(known, subject);
        standings.truncate(PLACES);
        standings
    }

    /// The players that have cells, and so can be watched, heaviest first.
    pub(crate) fn players(&self, subject: PlayerId) -> Vec<Standing> {
        self.standings(self.masses(), subject)
    }

    pub(crate) fn profile(&self, id: PlayerId) -> Profile {
        self.replay.profile(id, self.now)
    }

    /// The chat and the kills of the last few seconds, oldest first, each with its age.
    pub(crate) fn lines(&self) -> impl Iterator<Item = (Duration, &Line)> {
        self.memory.lines.iter().map(|(heard, line)| (self.now - *heard, line))
    }

    /// The round, in a world of rounds.
    pub(crate) fn round(&self) -> Option<Round> {
        let world = self.replay.world();
        let (round, schedule) =
            self.own_track()?.round(self.now, world).zip(world.mode.schedule())?;
        let left = round.left + if round.is_over() { Schedule::PAUSE } else { 0.0 };
        let winner = self.memory.overview.as_ref().and_then(|it| it.1.winner.clone());
        let winner = winner.map(|(player, profile, mass)| Winner { player, profile, mass });
        Some(Round {
            number: round.index + 1,
            is_over: round.is_over(),
            left: Duration::from_secs_f64(left.max(0.0)),
            last_walls: schedule.last_walls(world),
            winner: winner.filter(|_| round.is_over()),
        })
    }

    fn own_track(&self) -> Option<&Track> {
        self.track(self.replay.recorder())
    }

    fn track(&self, id: PlayerId) -> Option<&Track> {
        self.memory.tracks.get(&id).map(|(_, track)| track)
    }

    /// The view of the player with `cells`, or else the recorder's between two lives.
    fn view_of<'a>(&self, cells: impl Iterator<Item = &'a SeenCell>) -> Rect {
        let plain = |&SeenCell { id, position, mass, .. }: &SeenCell| Cell {
            id,
            position,
            mass,
            flight: Point::ZERO,
            split_for: None,
        };
        let (body, world) =
            (Body { cells: cells.map(plain).collect(), serial: 0 }, self.replay.world());
        let eye = body.centre().or(self.own_track().map(|track| track.snapshot.eye.point()));
        Rect::around(eye.unwrap_or(world.commons().centre()), body.view(&world.rules))
    }

    /// The walls by the recorder's clock, which may be closing in.
    fn walls(&self) -> Rect {
        let world = self.replay.world();
        let Some(track) = self.own_track() else { return world.bounds() };
        let tick = track.shown(self.now, world);
        let [was, is] = [0, 1].map(|it| world.walls(track.snapshot.round_clock, tick as u64 + it));
        Rect { min: was.min.lerp(is.min, tick.fract()), max: was.max.lerp(is.max, tick.fract()) }
    }

    /// Every known cell, in no order.
    fn cells(&self) -> Vec<SeenCell> {
        let regions = self.memory.regions.values();
        let sightings = regions.filter_map(|known| known.sightings.as_ref());
        let mut cells: Vec<_> = sightings.flat_map(|it| self.sighted(&it.1)).collect();
        // Near a border two keepers report a cell. One that has seen it move knows better.
        cells.sort_by_key(|cell| (cell.owner, cell.id, cell.velocity == Point::ZERO));
        cells.dedup_by_key(|cell| (cell.owner, cell.id));
        let sighted: BTreeSet<_> = cells.iter().map(|cell| cell.owner).collect();
        for (&id, (_, track)) in &self.memory.tracks {
            if track.is_shown(self.now) && !sighted.contains(&id) {
                cells.extend(self.followed(id, track));
            }
        }
        cells
    }

    fn followed(&self, owner: PlayerId, track: &Track) -> impl Iterator<Item = SeenCell> {
        let (now, world) = (self.now, self.replay.world());
        let moment = Moment { clock: owner, tick: track.shown(now, world) };
        let round = self.own_track().and_then(|own| own.round(now, world));
        let shielded = track.trajectory.is_shielded(world, moment.tick as u64)
            || !track.trajectory.is_in_step(world, moment.tick as u64, round);
        let (profile, rate) = (self.profile(owner), f64::from(world.rules.tick_rate));
        track.drawn(now, world).map(move |(Cell { id, position, mass, .. }, step)| {
            let (own, profile, velocity) = (false, profile.clone(), step * rate);
            SeenCell { owner, id, own, profile, position, velocity, mass, shielded, moment }
        })
    }

    /// The cells in `sightings` of which no snapshot tells better.
    fn sighted(&self, sightings: &Sightings) -> impl Iterator<Item = SeenCell> {
        let moment = sightings.moment(self.now, self.replay.world());
        sightings.at(self.now).filter_map(move |cell| {
            let (owner, mass) = self.replay.index().profiles.tagged(cell.player).zip(cell.mass)?;
            let is_better = |track: &Track| track.is_timed() || !sightings.are_frequent;
            if owner == self.replay.recorder() || self.track(owner).is_some_and(is_better) {
                return None;
            }
            let (id, position, profile) = (cell.cell.into(), cell.position, self.profile(owner));
            let (own, shielded, velocity) = (false, false, cell.velocity.unwrap_or_default());
            Some(SeenCell { owner, id, own, profile, position, velocity, mass, shielded, moment })
        })
    }

    /// Adds the pellets, blobs and viruses in its view that nobody has claimed.
    fn add_morsels(&self, scene: &mut Scene) {
        let (now, world, memory) = (self.now, self.replay.world(), &self.memory);
        let area = scene.view.grown(MARGIN);
        let mut morsels = Vec::new();
        for region in world.regions_in(area) {
            let untouched = Contents::untouched(region);
            let contents = memory.regions.get(&region).map_or(&untouched, |it| &it.contents);
            morsels.extend(contents.near(world, area));
        }
        morsels.retain(|it| !memory.projectiles.is_flying(now, &world.rules, it.0));
        let flying = memory.projectiles.at(now, &world.rules);
        morsels.extend(flying.filter(|it| area.touches(it.1.position, 0.0)));

        let live = memory.tracks.values().map(|it| &it.1).filter(|track| track.is_live(now));
        let signed = live.flat_map(|track| &track.snapshot.claims).map(|claim| claim.item);
        let claimed: BTreeSet<_> = signed.chain(memory.claimed.iter().map(|it| it.1)).collect();
        morsels.retain(|it| !claimed.contains(&it.0) && scene.walls.touches(it.1.position, 1.0));
        for (item, morsel) in morsels {
            match item {
                Item::Pellet(..) => scene.pellets.push(morsel),
                Item::Blob(..) => scene.blobs.push(morsel),
                _ => scene.viruses.push(morsel),
            }
        }
    }

    /// The mass of each player that has cells, and the place of one of them.
    fn masses(&self) -> BTreeMap<PlayerId, (Mass, Point)> {
        let mut masses = BTreeMap::new();
        for cell in self.cells() {
            masses.entry(cell.owner).or_insert((Mass::ZERO, cell.position)).0 += cell.mass;
        }
        masses
    }

    fn standings(&self, known: BTreeMap<PlayerId, (Mass, Point)>, own: PlayerId) -> Vec<Standing> {
        let standing = |(player, (mass, position))| Standing {
            player,
            own: player == own,
            profile: self.profile(player),
            mass,
            position,
        };
        let mut standings: Vec<_> = known.into_iter().map(standing).collect();
        standings.sort_by_key(|standing| Reverse(standing.mass));
        standings
    }
}
