//! Putting together what the player sees at one moment.

use std::collections::BTreeSet;
use std::time::Duration;

use namecast::Instant;

use super::Player;
use crate::netcode::contents::{Contents, worth};
use crate::netcode::identity::PlayerId;
use crate::netcode::peers::Track;
use crate::netcode::scene::{Moment, Morsel, Scene, SeenCell};
use crate::netcode::stage::Stage;
use crate::netcode::trail::blend;
use crate::netcode::wire::Item;
use crate::rules::{Body, Cell, Point, Rect};

/// How long a claimed cell is shown as eaten before its grant has come.
const OPTIMISM: Duration = Duration::from_millis(600);
/// How far outside the view things are still listed, so that a smoothed camera finds no edge.
const FRINGE: f64 = 200.0;

impl Player {
    /// What it sees at `now`, which may be between two ticks.
    pub fn scene(&self, now: Instant) -> Scene {
        let view = Rect::around(self.eye(now), self.view_size());
        let mut cells = self.cells_in(now, view.grown(FRINGE));
        cells.sort_by_key(|cell| cell.mass);
        let (pellets, blobs, viruses) = Default::default();
        let (phase, walls) = (self.phase(), self.world.bounds());
        let mut scene = Scene { phase, view, walls, cells, pellets, blobs, viruses };
        let theirs = self.peers.live(now).flat_map(|(.., track)| &track.snapshot.claims);
        let claims = theirs.chain(self.avatar.claims.standing().map(|(claim, _)| claim));
        let claimed: BTreeSet<_> = claims.map(|claim| claim.item).collect();
        for (item, morsel) in self.morsels(now, view.grown(FRINGE)) {
            match item {
                _ if claimed.contains(&item) => {}
                Item::Pellet(..) => scene.pellets.push(morsel),
                Item::Blob(..) => scene.blobs.push(morsel),
                _ => scene.viruses.push(morsel),
            }
        }
        scene
    }

    /// The cells of its scene alone, in no order.
    pub fn cells_in_view(&self, now: Instant) -> (Rect, Vec<SeenCell>) {
        let view = Rect::around(self.eye(now), self.view_size());
        (view, self.cells_in(now, view.grown(FRINGE)))
    }

    pub(super) fn eye(&self, now: Instant) -> Point {
        let cells: Vec<_> = match self.stage {
            Stage::Spectating(id) => {
                let track = self.peers.track(id).into_iter();
                track.flat_map(|track| track.drawn(now, &self.world)).map(|it| it.0).collect()
            }
            _ => self.own_cells(now).map(|it| it.0).collect(),
        };
        Body { cells, serial: 0 }.centre().unwrap_or(self.avatar.eye)
    }

    /// The pellets, blobs and viruses whose centres are in `area`, claimed or not.
    pub(super) fn morsels(&self, now: Instant, area: Rect) -> impl Iterator<Item = (Item, Morsel)> {
        let (world, rules) = (&self.world, &self.world.rules);
        let lying = world.regions_in(area).flat_map(move |region| -> Vec<_> {
            match self.sites.get(&region) {
                Some(site) => site.contents.near(world, area).collect(),
                None => Contents::untouched(region).near(world, area).collect(),
            }
        });
        let flying =
            self.flights.at(now, rules).filter(move |(_, it)| area.touches(it.position, 0.0));
        lying.filter(move |&(item, _)| !self.flights.is_flying(now, rules, item)).chain(flying)
    }

    /// Every known cell that touches `area`: the player's own, the followed and the sighted.
    pub(super) fn cells_in(&self, now: Instant, area: Rect) -> Vec<SeenCell> {
        let Some(seat) = &self.seat else { return Vec::new() };
        let (world, avatar, rate) =
            (&self.world, &self.avatar, f64::from(self.world.rules.tick_rate));
        let seen = |(cell, step): (Cell, Point), profile: &_, shielded, moment: Moment| SeenCell {
            owner: moment.clock,
            id: cell.id,
            own: moment.clock == seat.id,
            profile: Clone::clone(profile),
            position: cell.position,
            velocity: step * rate,
            mass: cell.mass,
            shielded,
            moment,
        };
        let (mut cells, sighted) = (Vec::new(), self.sighted(now, seat.id, area));
        let is_sighted = |id| sighted.binary_search_by_key(&id, |cell| cell.owner).is_ok();
        for (id, peer, track) in self.peers.shown(now).filter(|&(id, ..)| !is_sighted(id)) {
            let moment = Moment { clock: id, tick: track.shown(now, world) };
            let shielded = track.trail.is_shielded(world, moment.tick as u64);
            let inside = track
                .drawn(now, world)
                .filter(|(it, _)| area.touches(it.position, it.mass.radius()));
            cells.extend(inside.map(|cell| seen(cell, &peer.profile, shielded, moment)));
        }
        let moment =
            Moment { clock: seat.id, tick: avatar.tick as f64 - 1.0 + self.share_of_tick(now) };
        let shielded = avatar.is_shielded(&world.rules);
        cells.extend(
            self.own_cells(now).map(|cell| seen(cell, &seat.card.profile, shielded, moment)),
        );
        self.anticipate(now, &mut cells);
        cells.extend(sighted);
        cells
    }

    /// Shows fresh claims as if they had been granted.
    fn anticipate(&self, now: Instant, cells: &mut Vec<SeenCell>) {
        for (claim, _) in self.avatar.claims.standing().filter(|&(_, made)| now - made < OPTIMISM) {
            let prey = cells.iter().position(|cell| claim.item == Item::Cell(cell.owner, cell.id));
            let mass = prey
                .map(|index| cells.swap_remove(index).mass)
                .or(worth(&self.world.rules, claim.item));
            if let Some(eater) = cells.iter_mut().find(|cell| cell.own && cell.id == claim.eater) {
                eater.mass += mass.unwrap_or_default();
            }
        }
    }

    /// The cells that keepers report, of players that are not followed, in order of their owners.
    fn sighted(&self, now: Instant, me: PlayerId, area: Rect) -> Vec<SeenCell> {
        let mut cells = Vec::new();
        for site in self.sites.values() {
            let Some(glimpses) = &site.glimpses else { continue };
            let moment = glimpses.moment(now, &self.world);
            cells.extend(glimpses.at(now).filter_map(|glimpse| {
                let mass =
                    glimpse.mass.filter(|mass| area.touches(glimpse.position, mass.radius()))?;
                let member = site.roster.tagged(glimpse.player).next()?;
                let owner = member.id();
                let is_better = |track: &Track| track.is_timed() || !glimpses.are_frequent;
                (owner != me && !self.peers.track(owner).is_some_and(is_better)).then(|| SeenCell {
                    owner,
                    id: glimpse.cell.into(),
                    own: false,
                    profile: member.presence.card.profile.clone(),
                    position: glimpse.position,
                    velocity: glimpse.velocity.unwrap_or_default(),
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
        blend(&self.avatar.before, &self.avatar.body, self.share_of_tick(now))
    }

    /// How far `now` is from the last tick to the next.
    fn share_of_tick(&self, now: Instant) -> f64 {
        let ticks = self.seat.as_ref().map_or(0.0, |seat| seat.ticks(now));
        (ticks - self.avatar.tick as f64).clamp(0.0, 1.0)
    }
}
