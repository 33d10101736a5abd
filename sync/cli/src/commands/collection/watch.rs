//! `collection watch`, and the file in which it keeps its cursor.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use namecast::Cursor;
use tempfile::NamedTempFile;

use super::ask;
use crate::args::WatchArgs;
use crate::commands::environment::Environment;
use crate::commands::stream;
use crate::control::{Notice, Query, WatchRequest, Watched};
use crate::input::{self, Limit};
use crate::output::Output;
use crate::report::Entry;

/// Room for the values of a collection at its default quota, within the limit of a request.
const MAX_CURSOR: Limit = Limit(240 << 20);

/// Where a cursor is kept. A link is followed, so that it is not replaced.
struct CursorFile(PathBuf);

pub(super) async fn run(env: &Environment, args: WatchArgs) -> Result<()> {
    let WatchArgs { target, prefix, new, cursor, once, caught_up, time, until } = args;
    if prefix.is_none() && cursor.is_none() && !(new || once || caught_up || time) {
        // A daemon of the first release can answer this.
        return stream::relay::<Entry>(env, &ask(target, Query::Watch), until).await;
    }
    let file = cursor.map(CursorFile::new);
    let after = if let Some(file) = &file { file.read().await? } else { None };
    let request = WatchRequest {
        prefix: prefix.unwrap_or_default(),
        only_new: new,
        after,
        wants_cursors: file.is_some(),
        once,
        count: until.count,
    };
    let mut rows = env.daemon()?.stream(&ask(target, Query::Changes(request))).await?;
    stream::until_end(until, async || {
        match rows.next().await? {
            Some(Watched::Entry(entry)) => {
                return print(env.output, &entry, time).map(|()| Some(1));
            }
            Some(Watched::Notice(Notice::CaughtUp { .. })) if !caught_up => {}
            Some(Watched::Notice(notice)) => env.output.lines(&notice, [describe(&notice)])?,
            Some(Watched::Cursor(cursor)) => file.iter().try_for_each(|it| it.replace(&cursor))?,
            None => return Ok(None),
        }
        Ok(Some(0))
    })
    .await
}

fn print(output: Output, entry: &Entry, with_time: bool) -> Result<()> {
    if !with_time {
        return output.line(entry);
    }
    output.lines(entry, [format!("{:24}  {entry}", entry.time.as_deref().unwrap_or("-"))])
}

fn describe(notice: &Notice) -> String {
    match notice {
        Notice::Missed { author, path } => {
            format!("{author:.8}  {path}  (missed some trimmed lines)")
        }
        Notice::CaughtUp { answered: true } => "(caught up)".to_owned(),
        Notice::CaughtUp { answered: false } => "(caught up; no other replica answered)".to_owned(),
    }
}

impl CursorFile {
    fn new(path: PathBuf) -> Self {
        Self(path.canonicalize().unwrap_or_else(|_| Path::new(".").join(path)))
    }

    /// A file that is missing or empty holds no cursor yet.
    async fn read(&self) -> Result<Option<String>> {
        let Self(path) = self;
        if !path.try_exists().with_context(|| input::unreadable(path))? {
            return Ok(None);
        }
        ensure!(path.is_file(), "{} is not a plain file, which a cursor needs", path.display());
        let bytes = input::read_within(path, MAX_CURSOR).await?;
        if bytes.is_empty() {
            return Ok(None);
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let advice = || format!("cannot go on from {}; name another file", path.display());
        text.parse::<Cursor>().with_context(advice)?;
        Ok(Some(text))
    }

    /// A crash leaves the old cursor or the new one. Only its user can read it, as it lists paths.
    fn replace(&self, cursor: &str) -> Result<()> {
        let Self(path) = self;
        let write = || {
            let mut new = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
            writeln!(new, "{cursor}")?;
            new.as_file().sync_data()?;
            new.persist(path).map(drop).map_err(|failed| failed.error)
        };
        write().with_context(|| format!("cannot write the cursor to {}", path.display()))
    }
}
