//! `peer`, `backup` and `restore`.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use namecast::Home;
use serde_json::json;
use tempfile::NamedTempFile;

use super::environment::Environment;
use crate::args::{OperateCommand, PeerCommand};
use crate::control::{ControlRequest, Records};
use crate::{input, signal};

pub(super) async fn run(env: &Environment, command: OperateCommand) -> Result<()> {
    match command {
        OperateCommand::Peer(PeerCommand::Add { address }) => {
            env.daemon()?.run(&ControlRequest::AddPeer { address }).await
        }
        OperateCommand::Peer(PeerCommand::Rm { address }) => {
            env.daemon()?.run(&ControlRequest::RemovePeer { address }).await
        }
        OperateCommand::Peer(PeerCommand::Ls) => env.output.table(&env.status().await?.peers),
        OperateCommand::Backup { file } if file == Path::new("-") => {
            ensure!(!io::stdout().is_terminal(), "a backup is not for a terminal; name a file");
            receive(env, &mut io::stdout()).await.map(drop)
        }
        // Ctrl-C has to remove the unfinished file, which has the keys in it.
        OperateCommand::Backup { file } => tokio::select! {
            () = signal::stop()? => Err(anyhow!("interrupted; no backup was made")),
            outcome = backup(env, &file) => outcome,
        },
        OperateCommand::Restore { file } => restore(env, &file),
    }
}

/// The command writes the file, so that the daemon never writes one on another's behalf.
async fn backup(env: &Environment, file: &Path) -> Result<()> {
    let unwritable = || format!("cannot write {}", file.display());
    let path = destination(env, file).with_context(unwritable)?;
    let folder = path.parent().with_context(unwritable)?;
    // A temporary file has mode 0600 from the start.
    let mut draft = NamedTempFile::new_in(folder).with_context(unwritable)?;
    let bytes = receive(env, &mut draft).await?;
    draft.as_file().sync_all().with_context(unwritable)?;
    draft.persist(&path).map_err(io::Error::from).with_context(unwritable)?;
    #[cfg(unix)]
    File::open(folder)?.sync_all().with_context(unwritable)?;
    let line = format!("saved {bytes} bytes to {}", file.display());
    env.output.lines(&json!({ "file": file.to_string_lossy(), "bytes": bytes }), [line])
}

/// The file that a backup may take the place of, behind any symbolic link.
fn destination(env: &Environment, file: &Path) -> Result<PathBuf> {
    let Ok(existing) = file.canonicalize() else { return Ok(std::path::absolute(file)?) };
    ensure!(existing.is_file(), "it is not a plain file; name one, or - for standard output");
    let is_in_home = env.home_path()?.canonicalize().is_ok_and(|home| existing.starts_with(home));
    ensure!(!is_in_home, "a backup may not replace a file of the home; save it elsewhere");
    Ok(existing)
}

/// Returns the backup's size.
async fn receive(env: &Environment, output: &mut impl Write) -> Result<usize> {
    const UNWRITABLE: &str = "cannot write the backup";
    let mut parts: Records = env.daemon()?.stream(&ControlRequest::Backup).await?;
    let mut bytes = 0;
    while let Some(part) = parts.next_record().await? {
        output.write_all(&part.bytes).context(UNWRITABLE)?;
        bytes += part.bytes.len();
    }
    output.flush().context(UNWRITABLE)?;
    Ok(bytes)
}

fn restore(env: &Environment, file: &Path) -> Result<()> {
    let backup: Box<dyn Read> = if file == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(file).with_context(|| input::unreadable(file))?)
    };
    let home = Home::restore(env.home_path()?, backup)
        .with_context(|| format!("cannot restore {}", file.display()))?;
    let (path, node) = (home.path().to_string_lossy(), home.node_key()?.public());
    let line = format!("restored the node {node} into {path}");
    env.output.lines(&json!({ "home": path, "node": node }), [line])
}
