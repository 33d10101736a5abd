//! Colours and type, in a light and a dark version.

use eframe::egui::ecolor::rgb_from_hsv;
use eframe::egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Shadow, Stroke,
    Style, TextStyle, Theme, Ui, vec2,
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
        (FontFamily::Proportional, "regular", dejavu::sans_condensed::regular()),
        (bold(0.0).family, "bold", dejavu::sans_condensed::bold()),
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
pub(super) fn paint(Colour(hue): Colour) -> Color32 {
    let hue = f32::from(hue) / 256.0;
    let glare = (1.0 - (hue - 0.33).abs() / 0.25).clamp(0.0, 0.6);
    let rgb = rgb_from_hsv((hue, 0.7 + 0.2 * glare, 1.0 - 0.3 * glare));
    let [red, green, blue] = rgb.map(|share| (255.0 * share) as u8);
    Color32::from_rgb(red, green, blue)
}
