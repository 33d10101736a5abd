//! The dialogs that a player can call up, or runs into on the way in and out.

use eframe::egui::{Id, Label, RichText, Ui};

use crate::session::{Link, Session};
use crate::views::preferences::Preferences;
use crate::views::widgets::{card, link_state, note, primary, secondary, theme_switch};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialog {
    Menu,
    /// A new host's first sight of its invite.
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
    session: &Session,
    chosen: &mut Preferences,
) -> Option<Exit> {
    match (*dialog)? {
        Dialog::Menu => card(ui, "menu", 360.0, |ui| {
            ui.heading("Menu");
            note(ui, "The game goes on meanwhile.");
            dialog.take_if(|_| primary(ui, "Resume").clicked());
            theme_switch(ui, &mut chosen.dark);
            invite(ui, session);
            if secondary(ui, "Leave the game").clicked() {
                *dialog = Some(Dialog::Leaving(Exit::Lobby));
            }
        }),
        Dialog::Invite => card(ui, "invite", 400.0, |ui| {
            ui.heading("You are hosting");
            ui.label("Send your friends this invite, to paste under Join. Esc shows it again.");
            invite(ui, session);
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

fn invite(ui: &mut Ui, session: &Session) {
    let Some(invite) = session.invite().map(ToString::to_string) else { return };
    ui.add(Label::new(RichText::new(&invite).monospace().weak()).truncate());
    let (id, time) = (Id::unique("invite copied"), ui.input(|input| input.time));
    let copied = ui.data(|data| data.get_temp(id)).is_some_and(|at: f64| time < at + 2.0);
    if secondary(ui, if copied { "Copied" } else { "Copy invite" }).clicked() {
        ui.ctx().copy_text(invite);
        ui.data_mut(|data| data.insert_temp(id, time));
    }
    if let Some(port) = session.network().reach().public.as_ref().and_then(|it| it.port()) {
        note(ui, format!("Your router must forward UDP port {port} to this machine."));
    }
}
