//! Standard output: results as text for people, or as one JSON object a line.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use ratatui::text::Span;
use serde::Serialize;

use crate::text;

/// Prints results, each flushed at once. Nothing that passes here can control a terminal.
#[derive(Clone, Copy)]
pub(crate) enum Output {
    Text,
    Json,
}

/// A result that is shown as one row of a table.
pub(crate) trait Row<const COLUMNS: usize>: Serialize {
    const HEADINGS: [&'static str; COLUMNS];

    fn cells(&self) -> [String; COLUMNS];
}

/// A label and a value for each line of a result.
pub(crate) type Fields = Vec<(&'static str, String)>;

/// Whoever read our output closed the pipe or the view. That ends a command, and is no failure.
#[derive(Debug, thiserror::Error)]
#[error("the output was closed")]
pub(crate) struct Closed;

impl Output {
    /// Prints a result that takes one line.
    pub(crate) fn line(self, result: &(impl Serialize + Display)) -> Result<()> {
        self.either(result, || print_line(&text::line(result.to_string())))
    }

    /// Prints a result as lines of text.
    pub(crate) fn lines(
        self,
        result: &impl Serialize,
        lines: impl IntoIterator<Item = String>,
    ) -> Result<()> {
        self.either(result, || lines.into_iter().try_for_each(|line| print_line(&text::line(line))))
    }

    /// Prints a result as labelled lines.
    pub(crate) fn fields(self, result: &impl Serialize, fields: Fields) -> Result<()> {
        let width = fields.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
        self.lines(result, fields.iter().map(|(label, value)| format!("{label:width$}  {value}")))
    }

    /// Prints a result's content alone: exactly, unless a terminal would receive it.
    pub(crate) fn content(self, result: &impl Serialize, content: &[u8]) -> Result<()> {
        if self.is_exact() {
            return print(content);
        }
        self.either(result, || print_line(text::block(content).trim_end_matches('\n')))
    }

    /// Whether [`content`](Self::content) prints bytes as they are.
    pub(crate) fn is_exact(self) -> bool {
        matches!(self, Self::Text) && !io::stdout().is_terminal()
    }

    /// Prints results in aligned columns.
    pub(crate) fn table<R: Row<N>, const N: usize>(self, rows: &[R]) -> Result<()> {
        match self {
            Self::Json => rows.iter().try_for_each(print_json),
            Self::Text => align(rows).iter().try_for_each(|line| print_line(line)),
        }
    }

    fn either(self, result: &impl Serialize, as_text: impl FnOnce() -> Result<()>) -> Result<()> {
        match self {
            Self::Json => print_json(result),
            Self::Text => as_text(),
        }
    }
}

/// Writes bytes that are known to be safe.
pub(crate) fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Closed.into()),
        written => Ok(written?),
    }
}

/// Runs a job that only prints, and ends it as soon as nobody reads its output.
pub(crate) async fn while_open(job: impl Future<Output = Result<()>>) -> Result<()> {
    tokio::select! {
        biased;
        outcome = job => outcome,
        // Output that cannot be watched, such as a file, has no reader to lose.
        Ok(()) = closed() => Err(Closed.into()),
    }
}

#[cfg(unix)]
async fn closed() -> io::Result<()> {
    use std::os::fd::AsFd;

    use tokio::io::Interest;
    use tokio::net::unix::pipe::Sender;

    // This is never written to, so it can stay in the blocking mode that other programs expect.
    let pipe = Sender::from_owned_fd_unchecked(io::stdout().as_fd().try_clone_to_owned()?)?;
    while !pipe.ready(Interest::WRITABLE).await?.is_write_closed() {
        // Forgets that there is room, so as to wait for the next change.
        _ = pipe.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
    }
    Ok(())
}

#[cfg(not(unix))]
async fn closed() -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Tells the user something that is not a result, on standard error.
pub(crate) fn note(message: impl Display) {
    // With standard error gone too, there is no place left to complain.
    let _ = writeln!(io::stderr(), "{}", text::block(message.to_string()));
}

fn print_line(line: &str) -> Result<()> {
    print(format!("{line}\n").as_bytes())
}

pub(crate) fn print_json(result: &impl Serialize) -> Result<()> {
    print_line(&text::json(&serde_json::to_string(result)?))
}

fn align<R: Row<N>, const N: usize>(rows: &[R]) -> Vec<String> {
    let mut table = vec![R::HEADINGS.map(str::to_owned)];
    table.extend(rows.iter().map(|row| row.cells().map(text::line)));
    let width = |cell: &str| Span::raw(cell).width();
    let columns: [usize; N] = std::array::from_fn(|column| {
        table.iter().map(|cells| width(&cells[column])).max().unwrap_or(0)
    });
    let pad = |cells: [String; N]| {
        let gap = |cell: &str, column: usize| " ".repeat(column - width(cell) + 2);
        let padded =
            cells.iter().zip(columns).map(|(cell, column)| cell.clone() + &gap(cell, column));
        padded.collect::<String>().trim_end().to_owned()
    };
    table.into_iter().map(pad).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Row<2> for (&str, &str) {
        const HEADINGS: [&'static str; 2] = ["PATH", "VALUE"];

        fn cells(&self) -> [String; 2] {
            [self.0.to_owned(), self.1.to_owned()]
        }
    }

    #[test]
    fn columns_line_up_after_escaping() {
        let lines = align(&[("名", "1"), ("a\nbcd", "2")]);
        assert_eq!(lines, ["PATH    VALUE", "名      1", r"a\nbcd  2"]);
    }
}
