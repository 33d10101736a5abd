//! What teams and rounds add to the screen: the share of the mass, the clock and the winner.

use eframe::egui::{
    Align2, Area, Color32, CornerRadius, Id, Label, Rect, RichText, Role, Sense, Shape, Ui,
    WidgetInfo, vec2,
};

use super::camera::Camera;
use crate::netcode::{Player, PlayerId, Round, Team, Winner};
use crate::rules::Mass;
use crate::views::bidi;
use crate::views::theme::{Appearance, Palette, bold};
use crate::views::widgets::{called, glass, note};

/// For this many seconds before the end of a round, its clock is a warning.
const LAST_SECONDS: u64 = 15;

#[derive(Default)]
pub(super) struct Modes {
    own: Option<(PlayerId, Option<Team>)>,
    round: Option<Round>,
    teams: Vec<(Team, Mass)>,
}

impl Modes {
    pub(super) fn refresh(&mut self, player: &Player) {
        self.own = player.id().map(|id| (id, player.team()));
        self.round = player.round();
        self.teams = if player.team().is_some() { player.team_masses() } else { Vec::new() };
    }

    /// Whether a round's result is on the screen.
    pub(super) fn shows_result(&self) -> bool {
        self.round.as_ref().is_some_and(|round| round.is_over)
    }

    pub(super) fn show(&self, ui: &Ui, camera: &Camera, is_compact: bool) {
        let Some((own, team)) = self.own else { return };
        // On a phone held upright, the page's buttons and the leaderboard fill the top.
        let (anchor, offset, width) = if is_compact && ui.max_rect().aspect_ratio() < 1.0 {
            (Align2::CENTER_BOTTOM, vec2(0.0, -120.0), 160.0)
        } else {
            (Align2::CENTER_TOP, vec2(0.0, 12.0), 210.0)
        };
        let area = Area::new(Id::unique("mode")).anchor(anchor, offset).interactable(false);
        if let Some(team) = team {
            area.show(ui.ctx(), |ui| glass(ui, |ui| share_bar(ui, &self.teams, team, width)));
        } else if let Some(round) = &self.round {
            last_walls(ui, camera, round);
            area.show(ui.ctx(), |ui| {
                glass(ui, |ui| {
                    ui.set_width(if round.is_over { width } else { 120.0 });
                    ui.vertical_centered(|ui| {
                        if round.is_over { result(ui, round, own) } else { clock(ui, round) }
                    });
                });
            });
        }
    }
}

fn share_bar(ui: &mut Ui, teams: &[(Team, Mass)], own: Team, width: f32) {
    let total = teams.iter().map(|&(_, mass)| mass).sum::<Mass>().units().max(1.0);
    let shares = teams.iter().map(|&(team, mass)| (team, (mass.units() / total) as f32));
    let percent = |share: f32| format!("{:.0}%", 100.0 * share);

    let (bar, response) = ui.allocate_exact_size(vec2(width, 22.0), Sense::hover());
    response.widget_info(|| {
        let parts =
            shares.clone().map(|(team, share)| format!("{} {}", team.name(), percent(share)));
        WidgetInfo::labeled(Role::Label, true, parts.collect::<Vec<_>>().join(", "))
    });
    let mut left = bar.left_top();
    for (team, share) in shares {
        let part = Rect::from_min_size(left, bar.size() * vec2(share, 1.0));
        ui.painter().rect_filled(
            part.shrink2(vec2(0.5, 0.0)),
            CornerRadius::same(5),
            Appearance::of(ui).paint(team.colour()),
        );
        if part.width() > 32.0 {
            ui.painter().text(
                part.center(),
                Align2::CENTER_CENTER,
                percent(share),
                bold(13.0),
                Color32::BLACK,
            );
        }
        left = part.right_top();
    }
    let leader =
        teams.iter().max_by_key(|&&(team, mass)| (mass, team == own)).map_or(own, |it| it.0);
    let standing =
        if leader == own { "in the lead".to_owned() } else { format!("{} leads", leader.name()) };
    ui.add(
        Label::new(RichText::new(format!("You are {} · {standing}", own.name())).small()).extend(),
    );
}

fn clock(ui: &mut Ui, round: &Round) {
    let (palette, seconds) = (Palette::of(ui), seconds_left(round));
    let colour = if seconds <= LAST_SECONDS { palette.danger } else { palette.text };
    ui.label(
        RichText::new(format!("{}:{:02}", seconds / 60, seconds % 60))
            .font(bold(24.0))
            .color(colour),
    );
    note(ui, format!("Round {}", round.number));
}

fn result(ui: &mut Ui, round: &Round, own: PlayerId) {
    let headline = match &round.winner {
        None => ["Time!", ""],
        Some(Winner { player, .. }) if *player == own => ["You win!", ""],
        Some(Winner { profile, .. }) => [called(profile), " wins"],
    };
    let accent = Palette::of(ui).accent;
    ui.label(bidi::line(
        ui,
        headline.map(|part| RichText::new(part).font(bold(26.0)).color(accent)),
    ));
    if let Some(winner) = &round.winner {
        ui.label(format!("with a mass of {}", winner.mass));
    }
    note(ui, format!("Round {} starts in {} s", round.number + 1, seconds_left(round)));
}

fn seconds_left(round: &Round) -> u64 {
    round.left.as_secs_f64().ceil() as u64
}

/// Marks where the walls will stop.
fn last_walls(ui: &Ui, camera: &Camera, round: &Round) {
    let walls = camera.rect(round.last_walls);
    let outline = [
        walls.left_top(),
        walls.right_top(),
        walls.right_bottom(),
        walls.left_bottom(),
        walls.left_top(),
    ];
    let stroke = (2.0, Palette::of(ui).warning.gamma_multiply(0.5));
    ui.painter().extend(Shape::dashed_line(
        &outline,
        stroke,
        walls.width() / 60.0,
        walls.width() / 90.0,
    ));
}
