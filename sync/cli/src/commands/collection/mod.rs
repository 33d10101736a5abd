//! `collection`: turns each subcommand into a request, and prints the answer.

mod watch;

use anyhow::{Result, ensure};
use namecast::Permission;

use super::environment::Environment;
use super::{diff, export, grants, write};
use crate::args::{CollectionCommand as Command, MemberArgs, PathArgs, Target};
use crate::control::{ControlRequest, Daemon, Edit, OTHER_VERSION, Operation, Query, Records};
use crate::output::{self, note};
use crate::record::Kind;
use crate::report::{Entry, Member, Replica};

pub(super) async fn run(env: &Environment, command: Command) -> Result<()> {
    let (daemon, output) = (env.daemon()?, env.output);
    let show = async |request| {
        let replica: Replica = daemon.one(&request).await?;
        output.fields(&replica, replica.fields())
    };
    let edit =
        async |target, edit| daemon.run(&on(target, Operation::Edit { edit, wait: None })).await;
    note_if_new(daemon, &command).await?;
    match command {
        Command::Join(target) => {
            let replica: Replica = daemon.one(&on(target, Operation::Join)).await?;
            if replica.owner.is_none() && replica.entries == 0 {
                note(
                    "this is an empty collection that anyone may write to; if you meant one whose \
                     owner is offline, leave this one and ask for an invite",
                );
            }
            if !replica.readable {
                note(
                    "this collection is private: this home keeps and serves it, and cannot read it",
                );
            }
            output.fields(&replica, replica.fields())
        }
        Command::Leave(target) => daemon.run(&on(target, Operation::Leave)).await,
        Command::Create { name, owned, private, owner, retention, trimmable } => {
            let is_ours = owner.is_none() && (owned || private);
            let owner = if is_ours { Some(env.status().await?.author) } else { owner };
            show(match owner {
                _ if trimmable => {
                    on(Target { name }, Operation::CreateTrimmable { owner, private })
                }
                Some(owner) if private => ControlRequest::CreatePrivate { name, owner, retention },
                _ => ControlRequest::Create { name, owner, retention },
            })
            .await
        }
        Command::Root(target) => show(ask(target, Query::Root)).await,
        Command::Grant { member: MemberArgs { target, key }, read_only } => {
            let grant = if read_only { Edit::GrantReadOnly { key } } else { Edit::Grant { key } };
            edit(target, grant).await
        }
        Command::Revoke { member, keep_entries, wait } => {
            grants::revoke(env, member, keep_entries, wait.wait).await
        }
        Command::Members(target) => {
            output.table::<Member, _>(&daemon.all(&ask(target, Query::Members)).await?)
        }
        Command::Rm(args) => edit(args.target, Edit::Remove { path: args.path }).await,
        Command::Put(args) => write::entry(daemon, Kind::Put, args).await,
        Command::Append { write, lines: false } => write::entry(daemon, Kind::Append, write).await,
        Command::Append { write, lines: true } => write::lines(daemon, write).await,
        Command::Trim { at, keep } => trim(env, at, keep).await,
        Command::Import { target, file } => {
            output.line(&write::import(daemon, target, &file).await?)
        }
        Command::Export(target) => {
            output::while_open(export::print(daemon.stream(&ask(target, Query::Export)).await?))
                .await
        }
        Command::Invite { target, address, read_only, blind } => {
            let permission = match (blind, read_only) {
                (true, _) => Permission::Blind,
                (_, true) => Permission::Read,
                _ => Permission::Write,
            };
            grants::invite(env, target, address, permission).await
        }
        Command::Diff { target, other } => diff::run(env, target.name, &other).await,
        Command::Get(args) => get(env, args.target, args.path).await,
        Command::Ls { name: None, .. } => {
            output.table::<Replica, _>(&daemon.all(&ControlRequest::Collections).await?)
        }
        Command::Ls { name: Some(name), merged, prefix } => {
            ls(env, Target { name }, prefix, merged).await
        }
        Command::Watch(args) => watch::run(env, args).await,
    }
}

/// A write to a mistyped name would otherwise succeed in silence.
async fn note_if_new(daemon: &Daemon, command: &Command) -> Result<()> {
    let Target { name } = match command {
        Command::Put(write) | Command::Append { write, .. } => &write.at.target,
        Command::Rm(PathArgs { target, .. }) | Command::Import { target, .. } => target,
        _ => return Ok(()),
    };
    let request = on(Target { name: name.clone() }, Operation::Exists);
    // A daemon of the first release cannot say, and the write itself reports a bad name.
    if daemon.takes_records().await? && matches!(daemon.one(&request).await, Ok(false)) {
        note(format_args!(
            "no collection is called {name}, so a write makes one that anyone can read and write"
        ));
    }
    Ok(())
}

pub(super) fn on(Target { name }: Target, operation: Operation) -> ControlRequest {
    ControlRequest::Collection { name, operation }
}

fn ask(target: Target, query: Query) -> ControlRequest {
    on(target, Operation::Query(query))
}

async fn get(env: &Environment, target: Target, path: String) -> Result<()> {
    let daemon = env.daemon()?;
    if env.output.is_exact() && daemon.takes_records().await? {
        let mut records: Records = daemon.stream(&ask(target, Query::Value { path })).await?;
        while let Some(record) = records.next_record().await? {
            output::print(&record.bytes)?;
        }
        return Ok(());
    }
    let entry: Entry = daemon.one(&ask(target, Query::Get { path })).await?;
    env.output.content(&entry, entry.value.as_ref().map_or(&[], |value| &value.0))
}

async fn trim(env: &Environment, PathArgs { target, path }: PathArgs, keep: usize) -> Result<()> {
    let lines: usize = env.daemon()?.one(&on(target, Operation::Trim { path, keep })).await?;
    env.output.lines(&serde_json::json!({ "trimmed": lines }), [format!("trimmed {lines} lines")])
}

async fn ls(env: &Environment, target: Target, prefix: Option<String>, merged: bool) -> Result<()> {
    let query = prefix.map_or(Query::Entries, |prefix| Query::EntriesUnder { prefix });
    let mut entries: Vec<Entry> = env.daemon()?.all(&ask(target, query)).await?;
    if merged {
        ensure!(entries.iter().all(|entry| entry.wins.is_some()), OTHER_VERSION);
        entries.retain(|entry| entry.wins == Some(true));
    }
    env.output.table(&entries)
}
