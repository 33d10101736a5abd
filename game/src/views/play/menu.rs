//! The dialogs that a player can call up, or runs into on the way in and out.

use eframe::egui::Ui;

use super::share::Share;
use crate::session::{Link, Session};
use crate::views::preferences::Preferences;
use crate::views::settings::{self, Settings};
use crate::views::widgets::{card, link_state, note, pair, primary, secondary};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialog {
    Menu,
    Settings,
    /// The link or the invite, which a new host sees first.
    Invite,
    /// Asks first, if others depend on this machine.
    Leaving(Exit),
}

/// Where a player goes on leaving a game.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::views) enum Exit {
    Lobby,
    Window,
}

pub(super) fn connecting(ui: &Ui, link: &Link) -> Option<Exit> {
    card(ui, "connecting", 400.0, |ui| {
        ui.heading(if *link == Link::Dialling { "Joining" } else { "Cannot connect" });
        link_state(ui, link);
        secondary(ui, "Cancel").clicked().then_some(Exit::Lobby)
    })
}

/// Shows the open dialog, which may close itself or open another.
pub(super) fn ui(
    ui: &Ui,
    dialog: &mut Option<Dialog>,
    (session, share): (&Session, &Share),
    (chosen, settings): (&mut Preferences, &mut Settings),
) -> Option<Exit> {
    match (*dialog)? {
        Dialog::Menu => card(ui, "menu", 360.0, |ui| {
            ui.heading("Menu");
            note(ui, "The game goes on meanwhile.");
            dialog.take_if(|_| primary(ui, "Resume").clicked());
            match pair(ui, if settings.muted { "Unmute" } else { "Mute" }, "Settings") {
                (true, _) => settings.muted ^= true,
                (_, true) => *dialog = Some(Dialog::Settings),
                _ => {}
            }
            if share.has_link() {
                if secondary(ui, "Invite friends").clicked() {
                    *dialog = Some(Dialog::Invite);
                }
            } else {
                share.ui(ui, session);
            }
            if secondary(ui, "Leave the game").clicked() {
                *dialog = Some(Dialog::Leaving(Exit::Lobby));
            }
        }),
        Dialog::Settings => card(ui, "game settings", 560.0, |ui| {
            ui.heading("Settings");
            settings::page(ui, &mut chosen.dark, settings);
            ui.add_space(4.0);
            if secondary(ui, "Back").clicked() {
                *dialog = Some(Dialog::Menu);
            }
        }),
        Dialog::Invite => card(ui, "invite", if share.has_link() { 540.0 } else { 400.0 }, |ui| {
            if share.has_link() {
                ui.heading("Invite friends");
            } else {
                ui.heading("You are hosting");
                ui.label("Send your friends this invite, to paste under Join. Esc shows it again.");
            }
            share.ui(ui, session);
            dialog.take_if(|_| primary(ui, "Play").clicked());
        }),
        Dialog::Leaving(exit) => {
            let guests = session.network().dependants();
            return (guests == 0 || confirm_leaving(ui, dialog, guests)).then_some(exit);
        }
    }
    None
}

fn confirm_leaving(ui: &Ui, dialog: &mut Option<Dialog>, guests: usize) -> bool {
    card(ui, "leaving", 400.0, |ui| {
        ui.heading("Others depend on you");
        let who = if guests == 1 {
            "1 machine reaches".into()
        } else {
            format!("{guests} machines reach")
        };
        ui.label(format!("{who} this game through yours. Any with no other link will be cut off."));
        dialog.take_if(|_| primary(ui, "Stay").clicked());
        secondary(ui, "Leave anyway").clicked()
    })
}
