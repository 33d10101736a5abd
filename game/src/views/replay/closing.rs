//! Closing a game's window from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use eframe::egui::{Context, Ui, ViewportCommand};
use eframe::{App, Frame};

use crate::views::client::{Client, run_window};

struct Closable {
    client: Client,
    stop: Arc<AtomicBool>,
}

/// As [`open_window`](crate::views::open_window), but it also closes once `stop` is set, without
/// asking a host to think of its guests.
pub fn open_window_until(client: Client, stop: Arc<AtomicBool>) -> eframe::Result {
    run_window("Petri", Closable { client, stop })
}

impl App for Closable {
    fn logic(&mut self, ctx: &Context, frame: &mut Frame) {
        if self.stop.load(Ordering::Relaxed) {
            ctx.send_viewport_cmd(ViewportCommand::Close);
        } else {
            self.client.logic(ctx, frame);
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut Frame) {
        self.client.ui(ui);
    }
}
