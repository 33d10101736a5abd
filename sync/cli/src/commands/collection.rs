//! `collection`: turns each subcommand into a request, and prints the answer.

use anyhow::{Result, ensure};

use super::environment::Environment;
use super::{diff, export, stream, write};
use crate::args::{CollectionCommand as Command, Target};
use crate::control::{ControlRequest, Edit, OTHER_VERSION, Operation, Query, Records};
use crate::output::{self, note};
use crate::record::Kind;
use crate::report::{Entry, Invitation, Replica};

pub(super) async fn run(env: &Environment, command: Command) -> Result<()> {
    let (daemon, output) = (env.daemon()?, env.output);
    let show = async |request| {
        let replica: Replica = daemon.one(&request).await?;
        output.fields(&replica, replica.fields())
    };
    let edit =
        async |target, edit| daemon.run(&on(target, Operation::Edit { edit, wait: None })).await;
    match command {
        Command::Join(target) => {
            let replica: Replica = daemon.one(&on(target, Operation::Join)).await?;
            if replica.owner.is_none() && replica.entries == 0 {
                note(
                    "this is an empty collection that anyone may write to; if you meant one whose \
                     owner is offline, leave this one and ask for an invite",
                );
            }
            output.fields(&replica, replica.fields())
        }
        Command::Leave(target) => daemon.run(&on(target, Operation::Leave)).await,
        Command::Create { name, owned, owner, retention } => {
            let owner = if owned { Some(env.status().await?.author) } else { owner };
            show(ControlRequest::Create { name, owner, retention }).await
        }
        Command::Root(target) => show(ask(target, Query::Root)).await,
        Command::Grant(args) => edit(args.target, Edit::Grant { key: args.key }).await,
        Command::Revoke(args) => edit(args.target, Edit::Revoke { key: args.key }).await,
        Command::Rm(args) => edit(args.target, Edit::Remove { path: args.path }).await,
        Command::Put(args) => write::entry(daemon, Kind::Put, args).await,
        Command::Append(args) => write::entry(daemon, Kind::Append, args).await,
        Command::Import { target, file } => {
            output.line(&write::import(daemon, target, &file).await?)
        }
        Command::Export(target) => {
            output::while_open(export::print(daemon.stream(&ask(target, Query::Export)).await?))
                .await
        }
        Command::Invite { target, address, read_only } => {
            let operation = Operation::Invite { addresses: address, read_only };
            let invitation: Invitation = daemon.one(&on(target, operation)).await?;
            if invitation.addresses.is_empty() {
                note("this invite has no address to dial; add one with --address");
            }
            if let Some(ticket) = invitation.ticket {
                note(format_args!("its bearers can write until you revoke the key {ticket}"));
            }
            output.line(&invitation)
        }
        Command::Diff { target, other } => diff::run(env, target.name, &other).await,
        Command::Get(args) => get(env, args.target, args.path).await,
        Command::Ls { name: None, .. } => {
            output.table::<Replica, _>(&daemon.all(&ControlRequest::Collections).await?)
        }
        Command::Ls { name: Some(name), merged } => ls(env, Target { name }, merged).await,
        Command::Watch { target, until } => {
            stream::relay::<Entry>(env, &ask(target, Query::Watch), until).await
        }
    }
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

async fn ls(env: &Environment, target: Target, merged: bool) -> Result<()> {
    let mut entries: Vec<Entry> = env.daemon()?.all(&ask(target, Query::Entries)).await?;
    if merged {
        ensure!(entries.iter().all(|entry| entry.wins.is_some()), OTHER_VERSION);
        entries.retain(|entry| entry.wins == Some(true));
    }
    env.output.table(&entries)
}
