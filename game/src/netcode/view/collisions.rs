//! What the player's cells and blobs run into, judged by what it sees.

use namecast::Instant;

use super::View;
use crate::netcode::prediction::{closest_approach, interpolate};
use crate::netcode::wire::{Claim, Contact, Item};
use crate::rules::{Cell, Point, Rect};

/// Claims on everything that the player's cells have covered in the last tick.
pub(crate) fn claims(view: &View<'_>, now: Instant) -> Vec<Claim> {
    let mut claims = Vec::new();
    if !view.avatar.is_in_play(view.world) {
        return claims;
    }
    for (cell, step) in interpolate(&view.avatar.before, &view.avatar.body, 1.0) {
        let path = (cell.position - step, cell.position);
        claims.extend(morsels_met(view, now, &cell, path));
        if !view.avatar.is_shielded(view.world) {
            claims.extend(cells_met(view, now, &cell, path));
        }
    }
    claims
}

/// The middle of the first virus that a blob would hit on its way.
pub(crate) fn first_virus(view: &View<'_>, now: Instant, from: Point, to: Point) -> Option<Point> {
    let area = Rect::of_circle(from, from.distance(to) + view.world.rules.virus_mass.radius());
    let viruses = view.morsels(now, area).filter(|(item, _)| item.is_virus());
    let hit = viruses.map(|(_, virus)| (virus.position, virus.mass.radius()));
    let hit = hit.filter(|&(at, radius)| at.distance(at.nearest_on(from, to)) < radius);
    hit.map(|(at, _)| at).min_by(|one, other| one.distance(from).total_cmp(&other.distance(from)))
}

fn morsels_met(
    view: &View<'_>,
    now: Instant,
    cell: &Cell,
    path: (Point, Point),
) -> impl Iterator<Item = Claim> {
    let area = Rect::of_circle(cell.position, cell.mass.radius() + path.0.distance(path.1));
    let walls = view.avatar.walls(view.world);
    let inside = view.morsels(now, area).filter(move |(_, it)| walls.touches(it.position, 1.0));
    inside.filter_map(move |(item, morsel)| {
        let reach = view.world.rules.reach(cell.mass, morsel.mass)?;
        let met = closest_approach(path, (morsel.position, morsel.position)) <= reach;
        met.then_some(Claim { item, eater: cell.id, contact: None })
    })
}

/// Claims on the cells that this one has met where they are drawn.
fn cells_met(
    view: &View<'_>,
    now: Instant,
    cell: &Cell,
    path: (Point, Point),
) -> impl Iterator<Item = Claim> {
    let (world, eater_tick) = (view.world, view.avatar.tick);
    let is_rival = move |id| view.local.is_some_and(|local| !world.are_team_mates(local.id, id));
    view.peers.live(now).filter(move |&(id, ..)| is_rival(id)).flat_map(move |(id, _, track)| {
        let prey_tick = track.shown(now, world).round() as u64;
        let exposed = view.is_exposed(track, prey_tick);
        track.trajectory.between(prey_tick as f64 - 1e-6).filter_map(move |(prey, step)| {
            let reach = world.rules.reach(cell.mass, prey.mass).filter(|_| exposed)?;
            let met = closest_approach(path, (prey.position - step, prey.position)) <= reach;
            let still_there = met && track.snapshot.cells.iter().any(|it| it.id == prey.id);
            let contact = Some(Contact { eater_tick, prey_tick });
            still_there.then_some(Claim { item: Item::Cell(id, prey.id), eater: cell.id, contact })
        })
    })
}
