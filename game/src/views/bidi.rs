//! Players' text that mixes left-to-right and right-to-left scripts.
//!
//! egui shapes each section of a text in one direction, so "150" among Hebrew words would read
//! "051". Here each run of one direction gets a section, in the order in which they are seen.

use eframe::egui::text::{ByteIndex, LayoutJob, LayoutSection};
use eframe::egui::{Align, FontSelection, RichText, TextFormat, Ui};
use unicode_bidi::{BidiClass, ParagraphBidiInfo, bidi_class};

/// `parts` from left to right. The direction of one does not affect its neighbours.
pub(super) fn line(ui: &Ui, parts: impl IntoIterator<Item = RichText>) -> LayoutJob {
    let mut job = LayoutJob::default();
    for part in parts {
        let mut styled = LayoutJob::default();
        part.append_to(&mut styled, ui.style(), FontSelection::Default, Align::Center);
        if let Some(section) = styled.sections.first() {
            append(&mut job, &styled.text, &section.format);
        }
    }
    job
}

pub(super) fn append(job: &mut LayoutJob, text: &str, format: &TextFormat) {
    let mut push = |run: &str| {
        let range = ByteIndex(job.text.len())..ByteIndex(job.text.len() + run.len());
        job.sections.push(LayoutSection::new(range, format.clone()));
        job.text.push_str(run);
    };
    if text.is_ascii() {
        return push(text);
    }
    let (levels, runs) = ParagraphBidiInfo::new(text, None).visual_runs(0..text.len());
    for run in runs {
        // Arabic digits go from left to right, but their script would be shaped the other way.
        let is_digit = |it| matches!(bidi_class(it), BidiClass::AN | BidiClass::EN);
        let is_ltr = levels[run.start].is_ltr();
        text[run]
            .split_inclusive(|it: char| is_ltr && !it.is_ascii() && is_digit(it))
            .for_each(&mut push);
    }
}

#[cfg(test)]
mod tests {
    use egui_kittest::Harness;

    use super::*;
    use crate::views::theme::{begin_frame, bold};

    /// The characters as they are drawn, from left to right.
    fn drawn(parts: &[&str]) -> String {
        let draw = |ui: &mut Ui, seen: &mut String| {
            if begin_frame(ui.ctx(), true) {
                let job = line(ui, parts.iter().map(|&part| RichText::new(part).font(bold(14.0))));
                let mut glyphs = ui.painter().layout_job(job).rows[0].glyphs.clone();
                // egui adds glyphs of no width, for the cursor to stop at.
                glyphs.retain(|glyph| glyph.advance_width > 0.0);
                glyphs.sort_by(|one, other| one.pos.x.total_cmp(&other.pos.x));
                *seen = glyphs.iter().map(|glyph| glyph.chr).collect();
            }
        };
        let mut harness = Harness::new_ui_state(draw, String::new());
        harness.run_steps(3);
        harness.state().clone()
    }

    #[test]
    fn numbers_and_latin_words_keep_their_direction_among_hebrew_and_arabic() {
        let (alef, bet) = ('\u{5d0}', '\u{5d1}');
        let text = format!("{alef}{bet} 150 {bet} Ada");
        assert_eq!(drawn(&[&text]), format!("Ada {bet} 150 {bet}{alef}"));
        assert_eq!(drawn(&["12. ", &format!("{alef}{bet}")]), format!("12. {bet}{alef}"));
        assert_eq!(drawn(&["\u{627} \u{661}\u{665}\u{660}"]), "\u{661}\u{665}\u{660} \u{627}");
        assert_eq!(drawn(&["", "Zoë 150"]), "Zoë 150");
    }
}
