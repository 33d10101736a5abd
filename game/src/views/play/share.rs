//! What brings a friend into the game: a link for a browser, or an invite for the app.

use eframe::egui::{Id, Label, RichText, Ui};

#[cfg(not(target_family = "wasm"))]
use crate::session::Forwarding;
use crate::session::Session;
use crate::views::party::add_to_link;
use crate::views::qr_code::QrCode;
use crate::views::widgets::{note, secondary};

const CODE_SIDE: f32 = 240.0;

pub(super) struct Share {
    link: Option<(String, Option<QrCode>)>,
    is_local: bool,
    invite: Option<String>,
    /// The port that the host's router has to forward.
    public_port: Option<u16>,
}

impl Share {
    pub(super) fn of(session: &Session, party: Option<&str>) -> Self {
        let with_code = |link: String| (link.clone(), QrCode::new(&link));
        Self {
            link: session.link().map(|link| with_code(add_to_link(&link, party))),
            is_local: session.is_link_local(),
            invite: session.invite().map(ToString::to_string),
            public_port: session.network().reach().public.as_ref().and_then(|it| it.port()),
        }
    }

    pub(super) fn has_link(&self) -> bool {
        self.link.is_some()
    }

    #[cfg_attr(target_family = "wasm", expect(unused_variables, reason = "a page has no router"))]
    pub(super) fn ui(&self, ui: &mut Ui, session: &Session) {
        #[cfg(not(target_family = "wasm"))]
        forwarding(ui, session);
        let Some((_, Some(code))) = &self.link else { return self.texts(ui) };
        if ui.available_width() < 2.0 * CODE_SIDE {
            ui.vertical_centered(|ui| code.ui(ui, CODE_SIDE));
            self.texts(ui);
        } else {
            ui.horizontal_top(|ui| {
                code.ui(ui, CODE_SIDE);
                ui.vertical(|ui| self.texts(ui));
            });
        }
    }

    fn texts(&self, ui: &mut Ui) {
        if let Some((link, _)) = &self.link {
            ui.label("Friends scan the code or open the link, and play in their browser.");
            if self.is_local {
                note(ui, "This link works only on this machine, since its address is loopback.");
            }
            copyable(ui, "Copy link", link);
        }
        // The app takes a link too, and a page has no better address to give it.
        if let Some(invite) = self.invite.as_ref().filter(|_| cfg!(not(target_family = "wasm"))) {
            copyable(ui, "Copy invite", invite);
        }
        if let Some(port) = self.public_port {
            note(ui, format!("Your router must forward UDP port {port} to this machine."));
        }
    }
}

/// Says whether the invite works from outside, if the router was asked. That can change in a game.
#[cfg(not(target_family = "wasm"))]
fn forwarding(ui: &mut Ui, session: &Session) {
    match session.network().forwarding() {
        Some(closed @ Forwarding::Closed(_)) => {
            crate::views::widgets::problem(ui, &closed.verdict())
        }
        Some(other) => _ = ui.label(other.verdict()),
        None => {}
    }
}

fn copyable(ui: &mut Ui, label: &str, text: &str) {
    ui.add(Label::new(RichText::new(text).monospace().weak()).truncate());
    #[cfg(target_family = "wasm")]
    if !eframe::web_sys::window().is_some_and(|window| window.is_secure_context()) {
        // Only a secure page may write to the clipboard.
        return note(ui, "Copy it from the address bar.");
    }
    let (id, time) = (Id::unique(("copied", label)), ui.input(|input| input.time));
    let copied = ui.data(|data| data.get_temp(id)).is_some_and(|at: f64| time < at + 2.0);
    if secondary(ui, if copied { "Copied" } else { label }).clicked() {
        ui.ctx().copy_text(text.to_owned());
        ui.data_mut(|data| data.insert_temp(id, time));
    }
}
