//! Where in a recording the viewer is, and the controls that change that.

use eframe::egui::{
    Button, FocusDirection, Key, Modifiers, Rect, RichText, Sense, Ui, WidgetInfo, pos2,
    remap_clamp, vec2,
};

use crate::views::theme::{Palette, bold};

const SPEEDS: [(f64, &str); 6] =
    [(0.25, "¼×"), (0.5, "½×"), (1.0, "1×"), (2.0, "2×"), (4.0, "4×"), (8.0, "8×")];
const NORMAL_SPEED: usize = 2;
/// The seconds that an arrow key skips, and with Shift.
const SKIP: f64 = 5.0;
const LONG_SKIP: f64 = 60.0;
/// A longer frame, as after the window was hidden, plays only so many seconds.
const MAX_FRAME: f64 = 0.5;
const KNOB: f32 = 7.0;

/// All times are in seconds.
pub(super) struct Timeline {
    pub time: f64,
    /// Set when the time jumps, for whoever smooths the picture.
    pub has_jumped: bool,
    length: f64,
    speed: usize,
    is_paused: bool,
    /// The pointer is down on the bar.
    is_held: bool,
}

impl Timeline {
    pub(super) fn new(length: f64) -> Self {
        let (has_jumped, is_paused, is_held) = Default::default();
        Self { time: 0.0, has_jumped, length, speed: NORMAL_SPEED, is_paused, is_held }
    }

    /// Lets a frame of `seconds` pass.
    pub(super) fn advance(&mut self, seconds: f64) {
        if self.is_playing() && !self.is_held {
            let played = seconds.min(MAX_FRAME) * SPEEDS[self.speed].0;
            self.time = (self.time + played).min(self.length);
        }
    }

    pub(super) fn read_keys(&mut self, ui: &Ui) {
        // The arrows are the timeline's, and would move the focus too. Tab still does that.
        let arrows = [Key::ArrowLeft, Key::ArrowRight, Key::ArrowUp, Key::ArrowDown];
        if ui.input(|input| arrows.iter().any(|&key| input.key_pressed(key))) {
            ui.memory_mut(|memory| memory.move_focus(FocusDirection::None));
        }
        let skip = if ui.input(|input| input.modifiers.shift) { LONG_SKIP } else { SKIP };
        let count = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
        if count(Key::Space) % 2 == 1 {
            self.toggle();
        }
        let skips = count(Key::ArrowRight) as f64 - count(Key::ArrowLeft) as f64;
        self.seek(self.time + skips * skip);
        for (key, time) in [(Key::Home, 0.0), (Key::End, self.length)] {
            if count(key) > 0 {
                self.seek(time);
            }
        }
        let speed = (self.speed + count(Key::ArrowUp)).saturating_sub(count(Key::ArrowDown));
        self.speed = speed.min(SPEEDS.len() - 1);
    }

    /// The seek bar, with a mark at each of the times of `faults`.
    pub(super) fn bar(&mut self, ui: &mut Ui, faults: &[f64]) {
        let size = vec2(ui.available_width(), 22.0);
        let (rect, response) = ui.allocate_exact_size(size, Sense::CLICK | Sense::DRAG);
        let track = Rect::from_center_size(rect.center(), vec2(rect.width() - 2.0 * KNOB, 6.0));
        let (pixels, times) =
            (f64::from(track.left())..=f64::from(track.right()), 0.0..=self.length);
        self.is_held = response.is_pointer_button_down_on();
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| track.width() > 0.0) {
            self.seek(remap_clamp(pointer.x.into(), pixels, times));
        }
        response.widget_info(|| WidgetInfo::slider(true, self.time, "Seek"));

        let (painter, palette) = (ui.painter(), Palette::of(ui));
        let x = |time: f64| track.lerp_inside(vec2((time / self.length.max(1e-6)) as f32, 0.0)).x;
        painter.rect_filled(track, 3, palette.line);
        painter.rect_filled(track.with_max_x(x(self.time)), 3, palette.accent);
        for &time in faults {
            painter.vline(x(time), track.y_range().expand(5.0), (3.0, palette.danger));
        }
        painter.circle_filled(pos2(x(self.time), track.center().y), KNOB, palette.text);
    }

    /// Play or pause, the speeds, and the time.
    pub(super) fn buttons(&mut self, ui: &mut Ui) {
        let label = if self.is_playing() { "Pause" } else { "Play" };
        if ui.add_sized(vec2(68.0, 30.0), Button::new(label)).clicked() {
            self.toggle();
        }
        ui.scope(|ui| {
            (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (2.0, 7.0);
            for (index, (_, label)) in SPEEDS.into_iter().enumerate() {
                ui.selectable_value(&mut self.speed, index, label);
            }
        });
        ui.add_space(8.0);
        let time = format!("{} / {}", clock(self.time), clock(self.length));
        ui.label(RichText::new(time).font(bold(15.0)));
    }

    fn is_playing(&self) -> bool {
        !self.is_paused && self.time < self.length
    }

    /// At the end, playing starts again from the beginning.
    fn toggle(&mut self) {
        self.is_paused = self.is_playing();
        if self.time >= self.length {
            self.seek(0.0);
        }
    }

    fn seek(&mut self, time: f64) {
        let time = time.clamp(0.0, self.length);
        self.has_jumped |= time != self.time;
        self.time = time;
    }
}

/// `seconds` as 4:05, or as 1:04:05.
pub(super) fn clock(seconds: f64) -> String {
    let seconds = seconds as u64;
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}
