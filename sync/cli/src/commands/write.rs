//! `collection put`, `append` and `import`: the commands that send values.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::collection::on;
use crate::args::{Target, Wait, WriteArgs};
use crate::control::{Daemon, Edit, OTHER_VERSION, Operation, Pair};
use crate::import::{self, Reader};
use crate::input::{self, Input, Limit, LineLimits, Lines};
use crate::output::note;
use crate::record::{Kind, MAX_PART, Record};
use crate::report::Imported;
use crate::value::Value;

/// A stream may go on for ever.
const STREAM: LineLimits =
    LineLimits { line: Limit(MAX_PART as u64), lines: u64::MAX, file: Limit(u64::MAX) };

/// Writes one entry. A value that is short enough goes in the request, which any daemon takes.
pub(super) async fn entry(daemon: &Daemon, kind: Kind, args: WriteArgs) -> Result<()> {
    let WriteArgs { at, value, file, wait: Wait { wait } } = args;
    let in_request = async |target, path, bytes: Vec<u8>| {
        let value = Value(bytes.into());
        let edit = match kind {
            Kind::Append => Edit::Append { path, value },
            _ => Edit::Put { path, value },
        };
        daemon.run(&on(target, Operation::Edit { edit, wait })).await
    };
    let Some(file) = file else {
        return in_request(at.target, at.path, value.unwrap_or_default().into_encoded_bytes())
            .await;
    };
    let mut input = input::open(&file).await?;
    let mut next_part = async || {
        input::take(&mut input, MAX_PART as u64).await.with_context(|| input::unreadable(&file))
    };
    let mut part = next_part().await?;
    if part.len() < MAX_PART {
        return in_request(at.target, at.path, part).await;
    }
    let request = on(at.target, Operation::Upload { size: input::size(&file), wait });
    let mut upload = daemon.stream::<()>(&request).await?;
    while part.len() == MAX_PART {
        upload.send_record(Record::new(Kind::Part, &at.path, part)).await?;
        part = next_part().await?;
    }
    upload.send_record(Record::new(kind, at.path, part)).await?;
    upload.end_records().await?;
    upload.next().await.map(drop)
}

/// Appends each line of the input. Those that arrive during one write make up the next.
pub(super) async fn lines(daemon: &Daemon, args: WriteArgs) -> Result<()> {
    let WriteArgs { at, file, wait: Wait { wait }, .. } = args;
    let mut lines = Lines::new(input::open(&file.unwrap_or_else(|| "-".into())).await?, STREAM);
    ensure!(daemon.takes_records().await?, OTHER_VERSION);
    let request = on(at.target, Operation::Upload { size: None, wait });
    let mut append_batch = async || {
        let batch = lines.next_batch().await?;
        let len = batch.len();
        if len > 0 {
            let mut upload = daemon.stream::<()>(&request).await?;
            for line in batch {
                upload.send_record(Record::new(Kind::Append, &at.path, line)).await?;
            }
            upload.end_records().await?;
            upload.next().await?;
        }
        anyhow::Ok(len)
    };
    let mut appended = 0;
    loop {
        match append_batch().await.with_context(|| format!("stopped after {appended} lines"))? {
            0 => return Ok(()),
            len => appended += len,
        }
    }
}

pub(super) async fn import(daemon: &Daemon, target: Target, file: &Path) -> Result<Imported> {
    let input = input::open(file).await?;
    let nothing = || format!("imported nothing from {}", file.display());
    if !daemon.takes_records().await? {
        let records = read_whole(input).await.with_context(nothing)?;
        let imported = Imported { imported: records.len(), known_lines: 0 };
        let operation = Operation::Edit { edit: Edit::Import { records }, wait: None };
        return daemon.run(&on(target, operation)).await.map(|()| imported);
    }
    let mut reader = Reader::new(input, import::LIMITS);
    let mut upload = daemon.stream::<Imported>(&on(target, Operation::Import)).await?;
    while let Some(record) = reader.next().await.with_context(nothing)? {
        upload.send_record(record).await.with_context(nothing)?;
    }
    upload.end_records().await.with_context(nothing)?;
    let imported = upload.only().await?;
    if let Some(event) = reader.unknown_event {
        note(format_args!("took the event {event} for \"put\"; only \"append\" adds to a log"));
    }
    if reader.hidden > 0 {
        note(format_args!("left out {} values that were overwritten or removed", reader.hidden));
    }
    if imported.known_lines > 0 {
        note(format_args!("left out {} lines that their logs already have", imported.known_lines));
    }
    Ok(imported)
}

/// The values of a file for a daemon of the first release, which takes them as one line.
async fn read_whole(input: Input) -> Result<Vec<Pair>> {
    let mut reader = Reader::new(input, LineLimits { file: import::LIMITS.line, ..import::LIMITS });
    let mut values = BTreeMap::new();
    while let Some(Record { kind, path, bytes, .. }) = reader.next().await? {
        ensure!(kind == Kind::Put, "the file has logs or parts of values, and {OTHER_VERSION}");
        values.insert(path, Value(bytes));
    }
    Ok(values.into_iter().map(|(path, value)| Pair { path, value }).collect())
}
