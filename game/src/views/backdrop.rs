//! Cells that drift behind the lobby.

use eframe::egui::{Ui, Vec2, vec2};

use crate::netcode::Colour;
use crate::views::shapes::Outline;
use crate::views::shapes::skins::Skin;
use crate::views::theme::{Appearance, Palette};

const PELLETS: usize = 140;
const CELLS: usize = 14;

pub(super) fn show(ui: &Ui) {
    let (painter, window) = (ui.painter(), ui.max_rect());
    let look = Appearance::of(ui);
    let time = look.phase(ui);
    painter.rect_filled(window, 0, Palette::of(ui).dish);

    // The same seed every frame: the picture is a function of the time alone.
    let mut rng = fastrand::Rng::with_seed(11);
    for index in 0..PELLETS + CELLS {
        let colour = look.paint(Colour(rng.u8(..)));
        let home = window.lerp_inside(vec2(rng.f32(), rng.f32()));
        let (size, phase) = (rng.f32(), 40.0 * rng.f32());
        if index < PELLETS {
            painter.circle_filled(home, 3.0 + 2.5 * size, colour);
        } else {
            let drift = Vec2::angled(phase + time * (0.16 - 0.1 * size)) * vec2(70.0, 45.0);
            let ripple = if look.reduced_motion { 0.0 } else { phase + time };
            Outline::new(home + drift, 20.0 + 85.0 * size * size, ripple)
                .wearing(Skin::new(index as u8, phase.to_bits().into()))
                .paint(painter, colour);
        }
    }
}
