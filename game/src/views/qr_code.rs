//! A link as a picture, for a phone's camera.

use eframe::egui::emath::GuiRounding;
use eframe::egui::{Color32, Mesh, Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};
use qrcodegen::QrCodeEcc;

/// The blank modules around the code, which the standard asks for.
const QUIET_ZONE: i32 = 4;

pub(super) struct QrCode(qrcodegen::QrCode);

impl QrCode {
    /// The code for `text`, unless that is too long for one.
    pub(super) fn new(text: &str) -> Option<Self> {
        qrcodegen::QrCode::encode_text(text, QrCodeEcc::Low).ok().map(Self)
    }

    /// Draws it at most `side` points across. Each module is whole pixels, to keep its edges sharp.
    pub(super) fn ui(&self, ui: &mut Ui, side: f32) {
        let (size, scale) = (self.0.size(), ui.pixels_per_point());
        let across = (size + 2 * QUIET_ZONE) as f32;
        let module = (side * scale / across).floor().max(1.0) / scale;
        let (rect, response) = ui.allocate_exact_size(Vec2::splat(module * across), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "The link as a QR code"));
        ui.painter().rect_filled(rect, 8, Color32::WHITE);
        let origin = (rect.min + Vec2::splat(module * QUIET_ZONE as f32)).round_to_pixels(scale);
        let mut mesh = Mesh::default();
        for (x, y) in (0..size).flat_map(|y| (0..size).map(move |x| (x, y))) {
            if self.0.get_module(x, y) {
                let corner = origin + vec2(x as f32, y as f32) * module;
                let square = Rect::from_min_size(corner, Vec2::splat(module));
                mesh.add_colored_rect(square, Color32::BLACK);
            }
        }
        ui.painter().add(mesh);
    }
}
