//! `top`: packet rates by prefix, as a live view or as a stream of samples.

use std::io::{self, IsTerminal};
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::DecimalBytes;
use namecast::Name;
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};
use ratatui::layout::{Constraint, Layout};
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::{Block, Row, Sparkline, Table};
use ratatui::{DefaultTerminal, Frame};

use super::environment::Environment;
use super::stream;
use crate::args::Until;
use crate::control::ControlRequest;
use crate::output::{self, Output};
use crate::report::{Rate, Rates};
use crate::text;

/// How soon a key press or a new window size is noticed.
const INPUT_PERIOD: Duration = Duration::from_millis(50);

/// The seconds of history kept, which is more than a terminal has columns.
const HISTORY: usize = 1000;

#[derive(Default)]
struct View {
    latest: Rates,
    /// Bytes a second, newest first.
    history: Vec<u64>,
}

pub(super) async fn run(env: &Environment, prefix: Name, count: Option<u64>) -> Result<()> {
    let mut samples = env.daemon()?.stream::<Rates>(&ControlRequest::Top { prefix }).await?;
    let mut next = async || samples.next().await?.context("the daemon ended the stream");
    let until = Until { count, timeout: None };
    if matches!(env.output, Output::Json) || !io::stdout().is_terminal() {
        return stream::repeat(until, async || env.output.table(&next().await?.rates).map(|()| 1))
            .await;
    }
    let mut terminal = ratatui::try_init()?;
    let mut view = View::default();
    let step = async || {
        let sample = tokio::select! {
            sample = next() => sample?,
            quit = view.show_until_quit(&mut terminal) => return quit.and(Err(output::Closed.into())),
        };
        view.add(sample);
        Ok(1)
    };
    let outcome = stream::repeat(until, step).await;
    ratatui::restore();
    outcome
}

impl View {
    fn add(&mut self, sample: Rates) {
        self.history.insert(0, sample.rates.iter().map(|rate| rate.bytes_per_s).sum());
        self.history.truncate(HISTORY);
        self.latest = sample;
    }

    async fn show_until_quit(&self, terminal: &mut DefaultTerminal) -> Result<()> {
        loop {
            terminal.draw(|frame| self.draw(frame))?;
            while !event::poll(Duration::ZERO)? {
                tokio::time::sleep(INPUT_PERIOD).await;
            }
            let Some(key) = event::read()?.as_key_press_event() else { continue };
            let interrupt =
                key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL;
            if interrupt || matches!(key.code, KeyCode::Char('q') | KeyCode::Esc) {
                return Ok(());
            }
        }
    }

    fn draw(&self, frame: &mut Frame<'_>) {
        let [chart, table] =
            Layout::vertical([Constraint::Length(5), Constraint::Fill(1)]).areas(frame.area());
        let total = DecimalBytes(self.history.first().copied().unwrap_or(0));
        let mut title = format!(" namecast top: {total}/s ");
        if self.latest.missed > 0 {
            title += &format!("and {} packets too fast to count ", self.latest.missed);
        }
        let border = Block::bordered().title(title).title(Line::from(" q quits ").right_aligned());
        let history = Sparkline::default().data(&self.history).block(border).cyan();
        frame.render_widget(
            history.direction(ratatui::widgets::RenderDirection::RightToLeft),
            chart,
        );

        let row = |rate| Row::new(output::Row::cells(rate).map(|it| text::line(abridge(&it))));
        let rows = self.latest.rates.iter().map(row);
        let widths =
            [11, 7, 7, 11].map(Constraint::Length).into_iter().chain([Constraint::Fill(1)]);
        let headings = Row::new(<Rate as output::Row<5>>::HEADINGS).bold();
        frame.render_widget(Table::new(rows, widths).header(headings), table);
    }
}

/// Cuts keys and hashes short, so that what follows them in a name fits the window.
fn abridge(name: &str) -> String {
    let cut = |part: &str| if part.len() > 50 { format!("{part:.12}") } else { part.to_owned() };
    name.split('/').map(cut).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;

    use super::*;

    #[test]
    fn the_view_shows_the_total_and_a_row_a_prefix() {
        let prefix = format!("/nc/key={}/weather", "k".repeat(52));
        let rate = Rate { prefix, data_per_s: 30, bytes_per_s: 4500, ..Rate::default() };
        let mut view = View::default();
        view.add(Rates { rates: vec![rate], missed: 0 });

        let mut terminal = Terminal::new(TestBackend::new(70, 8)).unwrap();
        terminal.draw(|frame| view.draw(frame)).unwrap();
        let screen = terminal.backend().to_string();
        assert!(screen.contains("namecast top: 4.50 kB/s"), "{screen}");
        assert!(screen.contains("0           30      0       4500"), "{screen}");
        assert!(screen.contains(" /nc/key=kkkkkkkk/weather"), "{screen}");
    }
}
