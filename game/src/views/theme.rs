//! Colours and type, in a light and a dark version.

use eframe::egui::ecolor::rgb_from_hsv;
use eframe::egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Id, Shadow,
    Stroke, Style, TextStyle, Theme, Ui, vec2,
};

use crate::netcode::Colour;

/// The colours that egui's own visuals have no place for.
pub(super) struct Palette {
    pub dish: Color32,
    pub beyond: Color32,
    pub grid: Color32,
    pub card: Color32,
    pub field: Color32,
    pub line: Color32,
    pub text: Color32,
    pub faint: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
    pub warning: Color32,
    pub danger: Color32,
}

const DARK: Palette = Palette {
    dish: Color32::from_rgb(15, 21, 35),
    beyond: Color32::from_rgb(6, 9, 16),
    grid: Color32::from_rgb(26, 35, 54),
    card: Color32::from_rgb(24, 32, 51),
    field: Color32::from_rgb(39, 50, 76),
    line: Color32::from_rgb(52, 66, 98),
    text: Color32::from_rgb(236, 241, 250),
    faint: Color32::from_rgb(156, 170, 198),
    accent: Color32::from_rgb(52, 222, 170),
    on_accent: Color32::from_rgb(6, 36, 28),
    warning: Color32::from_rgb(255, 196, 84),
    danger: Color32::from_rgb(255, 122, 130),
};

const LIGHT: Palette = Palette {
    dish: Color32::from_rgb(243, 248, 252),
    beyond: Color32::from_rgb(208, 217, 228),
    grid: Color32::from_rgb(222, 231, 239),
    card: Color32::WHITE,
    field: Color32::from_rgb(231, 237, 244),
    line: Color32::from_rgb(200, 210, 223),
    text: Color32::from_rgb(16, 24, 40),
    faint: Color32::from_rgb(78, 92, 116),
    accent: Color32::from_rgb(0, 140, 104),
    on_accent: Color32::WHITE,
    warning: Color32::from_rgb(176, 104, 0),
    danger: Color32::from_rgb(200, 36, 56),
};

const VIRUS: Color32 = Color32::from_rgb(88, 226, 64);

/// Without red or green cones, what is left is light or dark, and blue or yellow. These paints, each
/// at its hue, go once round that plane, and the virus is in its middle.
const COLOUR_BLIND_WHEEL: [(u8, Color32); 8] = [
    (0, Color32::from_rgb(216, 44, 0)),
    (34, Color32::from_rgb(255, 232, 28)),
    (80, Color32::from_rgb(160, 239, 190)),
    (118, Color32::from_rgb(144, 214, 216)),
    (150, Color32::from_rgb(100, 200, 245)),
    (200, Color32::from_rgb(86, 50, 220)),
    (228, Color32::from_rgb(130, 24, 90)),
    (255, Color32::from_rgb(216, 44, 0)),
];
const COLOUR_BLIND_VIRUS: Color32 = Color32::from_rgb(50, 150, 152);

impl Palette {
    pub(super) fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode { &DARK } else { &LIGHT }
    }

    fn apply(&self, style: &mut Style) {
        style.text_styles.extend([
            (TextStyle::Small, FontId::proportional(12.5)),
            (TextStyle::Body, FontId::proportional(15.0)),
            (TextStyle::Button, FontId::proportional(15.0)),
            (TextStyle::Monospace, FontId::monospace(11.5)),
            (TextStyle::Heading, bold(26.0)),
        ]);
        style.spacing.item_spacing = vec2(8.0, 8.0);
        style.spacing.button_padding = vec2(12.0, 6.0);
        style.interaction.selectable_labels = false;

        let visuals = &mut style.visuals;
        visuals.weak_text_color = Some(self.faint);
        visuals.warn_fg_color = self.warning;
        visuals.error_fg_color = self.danger;
        visuals.window_fill = self.card;
        visuals.window_stroke = Stroke::new(1.0, self.line);
        visuals.window_shadow =
            Shadow { offset: [0, 10], blur: 36, spread: 0, color: Color32::from_black_alpha(60) };
        visuals.extreme_bg_color = self.dish;
        visuals.selection.bg_fill = self.card.lerp_to_gamma(self.accent, 0.25);
        visuals.selection.stroke = Stroke::new(1.5, self.accent);
        visuals.slider_trailing_fill = true;

        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke.color = self.line;
        widgets.noninteractive.fg_stroke.color = self.text;
        for (widget, fill) in [
            (&mut widgets.inactive, self.field),
            (&mut widgets.hovered, self.line),
            (&mut widgets.active, self.line),
            (&mut widgets.open, self.line),
        ] {
            widget.bg_fill = fill;
            widget.weak_bg_fill = fill;
            widget.fg_stroke.color = self.text;
            widget.corner_radius = CornerRadius::same(8);
        }
    }
}

/// What the player's settings change about all that is drawn.
#[derive(Clone, Copy, Default)]
pub(super) struct Appearance {
    pub colour_blind: bool,
    pub reduced_motion: bool,
}

impl Appearance {
    pub(super) fn of(ui: &Ui) -> Self {
        ui.data(|data| data.get_temp(Id::NULL)).unwrap_or_default()
    }

    pub(super) fn install(self, ctx: &Context) {
        ctx.data_mut(|data| data.insert_temp(Id::NULL, self));
    }

    /// The paint for a player, a team or a pellet.
    pub(super) fn paint(self, colour: Colour) -> Color32 {
        if self.colour_blind { colour_blind_paint(colour) } else { usual_paint(colour) }
    }

    pub(super) fn virus(self) -> Color32 {
        if self.colour_blind { COLOUR_BLIND_VIRUS } else { VIRUS }
    }

    /// The seconds that ripples and pulses go by. They stand still with reduced motion.
    pub(super) fn phase(self, ui: &Ui) -> f32 {
        // It wraps long before an `f32` loses its fraction.
        if self.reduced_motion { 0.0 } else { (ui.input(|input| input.time) % 3600.0) as f32 }
    }
}

/// Sets the theme, and asks for the next frame. Says whether the fonts are ready to draw with.
pub(super) fn begin_frame(ctx: &Context, dark: bool) -> bool {
    ctx.request_repaint();
    ctx.set_theme(if dark { Theme::Dark } else { Theme::Light });
    let is_ready = is_installed(ctx);
    if !is_ready {
        install(ctx);
    }
    is_ready
}

/// Installs the fonts and both styles. The fonts can be used from the next pass on.
fn install(ctx: &Context) {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    for (family, name, face) in [
        (FontFamily::Proportional, "regular", super::fonts::regular()),
        (bold(0.0).family, "bold", super::fonts::bold()),
    ] {
        fonts.font_data.insert(name.into(), FontData::from_static(face).into());
        fonts.families.insert(family, [vec![name.into()], fallbacks.clone()].concat());
    }
    fonts.families.entry(FontFamily::Monospace).or_default().push("regular".into());
    ctx.set_fonts(fonts);
    ctx.style_mut_of(Theme::Dark, |style| DARK.apply(style));
    ctx.style_mut_of(Theme::Light, |style| LIGHT.apply(style));
}

fn is_installed(ctx: &Context) -> bool {
    ctx.fonts(|fonts| fonts.definitions().families.contains_key(&bold(0.0).family))
}

pub(super) fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("bold".into()))
}

/// The paint for a hue. Yellows and greens are dimmed, since they look the brightest.
fn usual_paint(Colour(hue): Colour) -> Color32 {
    let hue = f32::from(hue) / 256.0;
    let glare = (1.0 - (hue - 0.33).abs() / 0.25).clamp(0.0, 0.6);
    let rgb = rgb_from_hsv((hue, 0.7 + 0.2 * glare, 1.0 - 0.3 * glare));
    let [red, green, blue] = rgb.map(|share| (255.0 * share) as u8);
    Color32::from_rgb(red, green, blue)
}

fn colour_blind_paint(Colour(hue): Colour) -> Color32 {
    let next = COLOUR_BLIND_WHEEL.partition_point(|&(at, _)| at < hue).max(1);
    let [(from, one), (to, other)] = [next - 1, next].map(|index| COLOUR_BLIND_WHEEL[index]);
    one.lerp_to_gamma(other, f32::from(hue - from) / f32::from(to - from))
}

#[cfg(test)]
mod tests {
    use eframe::egui::Rgba;

    use super::*;
    use crate::netcode::Team;
    use crate::rules::Mode;

    /// What full colour vision, protanopia and deuteranopia make of linear RGB. The last two are
    /// the projections of Viénot, Brettel and Mollon.
    const VISIONS: [[[f32; 3]; 3]; 3] = [
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        [[0.112, 0.888, 0.0], [0.112, 0.888, 0.0], [0.004, -0.004, 1.0]],
        [[0.293, 0.707, 0.0], [0.293, 0.707, 0.0], [-0.022, 0.022, 1.0]],
    ];
    const TO_XYZ: [[f32; 3]; 3] =
        [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]];

    /// The distance in CIELAB to the eye that sees the least of it. About 2 can just be noticed.
    fn difference(one: Color32, other: Color32) -> f32 {
        let times = |matrix: [[f32; 3]; 3], [a, b, c]: [f32; 3]| {
            matrix.map(|row| row[0] * a + row[1] * b + row[2] * c)
        };
        let seen_by = |vision| {
            let [one, other] = [one, other].map(Rgba::from).map(|it| {
                let [x, y, z] =
                    times(TO_XYZ, times(vision, [it.r(), it.g(), it.b()])).map(f32::cbrt);
                [116.0 * y, 500.0 * (x - y), 200.0 * (y - z)]
            });
            (0..3).map(|axis| (one[axis] - other[axis]).powi(2)).sum::<f32>().sqrt()
        };
        VISIONS.map(seen_by).into_iter().fold(f32::MAX, f32::min)
    }

    /// The least difference between two teams, two hues an eighth of the wheel or more apart, a
    /// virus and any hue, and either floor and any hue.
    fn least_differences(look: Appearance) -> [f32; 4] {
        let hues = || (0..=u8::MAX).step_by(4).map(Colour);
        let least_among = |colours: Vec<Colour>| {
            let pairs =
                colours.iter().flat_map(|one| colours.iter().map(move |other| (one, other)));
            pairs
                .filter(|(one, other)| one.distance(&[**other]) >= 32)
                .map(|(one, other)| difference(look.paint(*one), look.paint(*other)))
                .fold(f32::MAX, f32::min)
        };
        let least_from =
            |paint| hues().map(|hue| difference(look.paint(hue), paint)).fold(f32::MAX, f32::min);
        [
            least_among(Team::in_mode(Mode::Teams(4)).map(Team::colour).collect()),
            least_among(hues().collect()),
            least_from(look.virus()),
            least_from(DARK.dish).min(least_from(LIGHT.dish)),
        ]
    }

    #[test]
    fn the_colour_blind_palette_keeps_teams_players_and_viruses_apart() {
        let usual = least_differences(Appearance::default());
        assert!(usual[1] < 5.0 && usual[2] < 5.0, "the usual palette does as well: {usual:?}");
        let found = least_differences(Appearance { colour_blind: true, ..Appearance::default() });
        let wanted = [35.0, 15.0, 18.0, 10.0];
        assert!(found.iter().zip(wanted).all(|(found, wanted)| *found > wanted), "{found:?}");
    }
}
