//! A line graph that is only for looking at, with its values counted from zero.

use eframe::egui::{Align2, Color32, FontId, Mesh, Pos2, Rect, Sense, Shape, Ui, pos2, vec2};

use crate::views::theme::Palette;

/// The room for the scale on the left, and for half a label above and below.
const MARGIN: [f32; 2] = [34.0, 6.0];

pub(super) struct Line {
    pub colour: Color32,
    /// Each a share of the way from left to right, and a value.
    pub points: Vec<(f64, f64)>,
}

pub(super) fn show(ui: &mut Ui, height: f32, lines: &[Line]) {
    let (whole, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    let area = Rect::from_min_max(whole.min + MARGIN.into(), whole.max - vec2(0.0, MARGIN[1]));
    let (painter, palette) = (ui.painter(), Palette::of(ui));
    let top =
        ceiling(lines.iter().flat_map(|line| &line.points).fold(0.0, |top, it| it.1.max(top)));
    let place = |&(x, y): &(f64, f64)| area.lerp_inside(vec2(x as f32, (1.0 - y / top) as f32));
    for value in [0.0, top / 2.0, top] {
        let (left, font) = (place(&(0.0, value)), FontId::proportional(11.0));
        painter.hline(area.x_range(), left.y, (1.0, palette.line));
        painter.text(
            left - vec2(5.0, 0.0),
            Align2::RIGHT_CENTER,
            label(value),
            font,
            palette.faint,
        );
    }
    for line in lines {
        let points: Vec<_> = line.points.iter().map(place).collect();
        painter.add(shading(&points, area.bottom(), line.colour));
        painter.add(Shape::line(points, (2.0, line.colour)));
    }
}

/// The least round number that is no lower than `value`, and whose half is whole.
fn ceiling(value: f64) -> f64 {
    let decade = 10_f64.powf(value.max(1.0).log10().floor());
    let tops = [1.0, 1.2, 1.6, 2.0, 3.0, 4.0, 6.0, 8.0].map(|step| step * decade);
    tops.into_iter().find(|top| *top >= value && top % 2.0 == 0.0).unwrap_or(10.0 * decade)
}

fn label(value: f64) -> String {
    if value < 1e4 { format!("{value}") } else { format!("{}k", value / 1e3) }
}

/// Fills what is between `points` and the `floor`.
fn shading(points: &[Pos2], floor: f32, colour: Color32) -> Mesh {
    let mut mesh = Mesh::default();
    for (index, &point) in (0..).step_by(2).zip(points) {
        mesh.colored_vertex(point, colour.gamma_multiply(0.18));
        mesh.colored_vertex(pos2(point.x, floor), colour.gamma_multiply(0.18));
        if index > 0 {
            mesh.add_triangle(index - 2, index - 1, index);
            mesh.add_triangle(index - 1, index, index + 1);
        }
    }
    mesh
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_ends_on_a_round_number_just_above_the_highest_value() {
        let tops = [0.0, 0.3, 2.5, 10.0, 43.0, 101.0, 999.0, 22_500.0].map(|it| label(ceiling(it)));
        assert_eq!(tops, ["2", "2", "4", "10", "60", "120", "1000", "30k"]);
    }
}
