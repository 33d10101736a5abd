//! The network view, on F3.

use std::collections::VecDeque;

use eframe::egui::{Align2, Color32, Grid, Label, RichText, ScrollArea, Shape, Ui, vec2};
use namecast::DirectStatus;

use super::camera::Camera;
use super::graph::{self, Line};
use super::maps;
use super::status::Status;
use crate::netcode::{FeedStatus, RegionStatus};
use crate::rules::Rect;
use crate::session::Network;
use crate::views::theme::{Palette, bold};
use crate::views::widgets::{called, caption, glass, note, pinned};

/// The seconds that the plots reach back.
const SPAN: f64 = 60.0;

/// The last minute of the node's traffic, a sample a second.
#[derive(Default)]
pub(super) struct History {
    samples: VecDeque<Sample>,
}

#[derive(Clone, Copy, Default)]
struct Sample {
    time: f64,
    /// Bytes sent and received since the node started.
    totals: [u64; 2],
    /// The same in kB/s, since the last sample.
    rates: [f64; 2],
    round_trip_ms: f64,
}

/// A line in a plot: its name, its colour, and its value in a sample.
type Series = (&'static str, Color32, fn(&Sample) -> f64);

impl History {
    pub(super) fn sample(&mut self, time: f64, network: &Network) {
        let last = self.samples.back().copied();
        if last.is_some_and(|last| time < last.time + 1.0) {
            return;
        }
        let traffic = network.node().traffic();
        let totals = [traffic.sent, traffic.received];
        let rate = |way: usize| {
            last.map_or(0.0, |last| {
                (totals[way] - last.totals[way]) as f64 / (time - last.time) / 1e3
            })
        };
        let round_trip_ms = network.round_trip().unwrap_or_default().as_secs_f64() * 1e3;
        self.samples.push_back(Sample { time, totals, rates: [0, 1].map(rate), round_trip_ms });
        self.samples.retain(|sample| time <= sample.time + SPAN);
    }

    fn plot(&self, ui: &mut Ui, unit: &str, series: &[Series]) {
        let last = self.samples.back().copied().unwrap_or_default();
        ui.horizontal(|ui| {
            for (name, colour, value) in series {
                let text = format!("{name} {:.1} {unit}", value(&last));
                ui.label(RichText::new(text).font(bold(12.0)).color(*colour));
            }
        });
        ui.add_space(4.0);
        let line = |&(_, colour, value): &Series| {
            let point = |it: &Sample| (1.0 + (it.time - last.time) / SPAN, value(it));
            Line { colour, points: self.samples.iter().map(point).collect() }
        };
        graph::show(ui, 52.0, &series.iter().map(line).collect::<Vec<_>>());
        ui.add_space(4.0);
    }
}

/// Draws the regions' borders on the dish, and the buffer borders of those that the player is in.
pub(super) fn overlay(ui: &Ui, camera: &Camera, regions: &[RegionStatus]) {
    let (painter, palette) = (ui.painter(), Palette::of(ui));
    let outline = |rect| {
        let it = camera.rect(rect);
        vec![it.left_top(), it.right_top(), it.right_bottom(), it.left_bottom(), it.left_top()]
    };
    for status in regions.iter().filter(|it| it.buffer.overlaps(camera.visible())) {
        painter.line(outline(status.rect), (2.0, palette.accent));
        if status.present {
            painter.extend(Shape::dashed_line(
                &outline(status.buffer),
                (1.5, palette.warning),
                14.0,
                10.0,
            ));
        }
        let shown = camera.rect(status.rect).intersect(ui.max_rect());
        if shown.width() > 200.0 && shown.height() > 90.0 {
            let text = format!("region {} · {}", status.region, keeper(status));
            let place = shown.center_top() + vec2(0.0, 10.0);
            painter.text(place, Align2::CENTER_TOP, text, bold(13.0), palette.accent);
        }
    }
}

pub(super) fn panel(
    ui: &Ui,
    status: &Status,
    history: &History,
    direct: &DirectStatus,
    view: Rect,
) {
    let (palette, height) = (Palette::of(ui), ui.max_rect().height() - 80.0);
    let contents = |ui: &mut Ui| {
        ui.horizontal_top(|ui| {
            maps::regions(ui, &status.regions, view, 164.0);
            ui.vertical(|ui| {
                let up: fn(&Sample) -> f64 = |it| it.rates[0];
                history.plot(
                    ui,
                    "kB/s",
                    &[("Up", palette.warning, up), ("Down", palette.accent, |it| it.rates[1])],
                );
                history.plot(ui, "ms", &[("Round trip", palette.text, |it| it.round_trip_ms)]);
            });
        });
        if history.samples.back().is_some_and(|sample| sample.totals == [0, 0]) {
            note(ui, "Every player is in this process, so nothing crosses a socket.");
        }
        if !direct.faces.is_empty() {
            note(ui, format!("Direct links: {}", direct.faces.len()));
        }
        for (node, error) in &direct.failures {
            note(ui, format!("No direct link to {node:.8}: {error}"));
        }
        let heads = ["Region", "Keeper", "Members", "Root hash"];
        table(ui, heads, status.regions.iter().map(region_row));
        table(ui, ["Feed of", "Carries", "Floor", "Age"], status.feeds.iter().map(feed_row));
    };
    pinned(ui, Align2::LEFT_TOP, |ui| {
        glass(ui, |ui| {
            ui.set_width(400.0);
            ui.set_max_height(height);
            ScrollArea::vertical().show(ui, contents);
        });
    });
}

fn keeper(status: &RegionStatus) -> String {
    let named = |(_, keeper, epoch): &(_, _, u32)| format!("{}, epoch {epoch}", called(keeper));
    status.keeper.as_ref().map_or("no keeper heard".to_owned(), named)
}

fn region_row(status: &RegionStatus) -> [String; 4] {
    let region = format!("{}{}", status.region, if status.present { " (here)" } else { "" });
    [region, keeper(status), status.members.to_string(), status.root.chars().take(10).collect()]
}

fn feed_row(feed: &FeedStatus) -> [String; 4] {
    let carries = feed.region.map_or("cells".to_owned(), |region| format!("region {region}"));

    let age = format!("{:.1} s", feed.age.as_secs_f64());
    [feed.writer.clone(), carries, feed.floor.to_string(), age]
}

fn table(ui: &mut Ui, heads: [&str; 4], rows: impl Iterator<Item = [String; 4]>) {
    ui.separator();
    Grid::new(heads[0]).min_col_width(56.0).min_row_height(0.0).spacing([12.0, 2.0]).show(
        ui,
        |ui| {
            for head in heads {
                caption(ui, head);
            }
            for row in rows {
                ui.end_row();
                for text in row {
                    ui.add(Label::new(RichText::new(text).monospace()).extend());
                }
            }
            ui.end_row();
        },
    );
}
