//! Players and scenes for the tests of this module.

use namecast::PublicKey;

use crate::netcode::{Colour, Moment, Phase, PlayerId, Profile, Scene, SeenCell};
use crate::rules::{Mass, Point, Rect, Rules};

/// Player 1 is the viewer. Of two teams, the odd numbers are in one.
pub(super) fn player(number: u8) -> PlayerId {
    PlayerId::of(&PublicKey::from_bytes([number; 32]))
}

pub(super) fn profile(number: u8) -> Profile {
    Profile::new(&format!("P{number}"), Colour(number))
}

pub(super) fn cell(owner: u8, mass: f64, x: f64) -> SeenCell {
    SeenCell {
        owner: player(owner),
        id: 0,
        own: owner == 1,
        profile: profile(owner),
        position: Point::new(x, 0.0),
        velocity: Point::ZERO,
        mass: Mass::new(mass),
        shielded: false,
        moment: Moment { clock: player(owner), tick: 0.0 },
    }
}

pub(super) fn scene(cells: Vec<SeenCell>) -> Scene {
    Scene {
        phase: Phase::Alive,
        view: Rect::around(Point::ZERO, Rules::BASE_VIEW),
        walls: Rect::of_circle(Point::ZERO, 1e4),
        cells,
        pellets: Vec::new(),
        blobs: Vec::new(),
        viruses: Vec::new(),
    }
}
