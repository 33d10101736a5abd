//! `collection`: turns each subcommand into a request, and prints the answer.

use std::path::Path;

use anyhow::{Context, Result};

use super::environment::Environment;
use super::{diff, stream};
use crate::args::{CollectionCommand as Command, Target, WriteArgs};
use crate::control::{Edit, Operation, Query, Request};
use crate::import;
use crate::output::note;
use crate::report::{Entry, Invitation, Replica};
use crate::value::Value;

pub(super) async fn run(env: &Environment, command: Command) -> Result<()> {
    let (daemon, output) = (env.daemon()?, env.output);
    let show = async |request| {
        let replica: Replica = daemon.one(&request).await?;
        output.fields(&replica, replica.fields())
    };
    let edit =
        async |target, edit| daemon.run(&on(target, Operation::Edit { edit, wait: None })).await;
    match command {
        Command::Join(target) => show(on(target, Operation::Join)).await,
        Command::Leave(target) => daemon.run(&on(target, Operation::Leave)).await,
        Command::Create { name, owned, owner, retention } => {
            let owner = if owned { Some(env.status().await?.author) } else { owner };
            show(Request::Create { name, owner, retention }).await
        }
        Command::Root(target) => show(ask(target, Query::Root)).await,
        Command::Grant(args) => edit(args.target, Edit::Grant { key: args.key }).await,
        Command::Revoke(args) => edit(args.target, Edit::Revoke { key: args.key }).await,
        Command::Rm(args) => edit(args.target, Edit::Remove { path: args.path }).await,
        Command::Put(args) => write(env, args, |path, value| Edit::Put { path, value }).await,
        Command::Append(args) => write(env, args, |path, value| Edit::Append { path, value }).await,
        Command::Import { target, file } => import(env, target, &file).await,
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
        Command::Get(args) => {
            let entry: Entry =
                daemon.one(&ask(args.target, Query::Get { path: args.path })).await?;
            output.content(&entry, entry.value.as_ref().map_or(&[], |value| &value.0))
        }
        Command::Ls { name: None } => {
            output.table::<Replica, _>(&daemon.all(&Request::Collections).await?)
        }
        Command::Ls { name: Some(name) } => {
            output.table::<Entry, _>(&daemon.all(&ask(Target { name }, Query::Entries)).await?)
        }
        Command::Watch { target, until } => {
            stream::relay::<Entry>(env, &ask(target, Query::Watch), until).await
        }
    }
}

fn on(Target { name }: Target, operation: Operation) -> Request {
    Request::Collection { name, operation }
}

fn ask(target: Target, query: Query) -> Request {
    on(target, Operation::Query(query))
}

async fn write(env: &Environment, args: WriteArgs, edit: fn(String, Value) -> Edit) -> Result<()> {
    let bytes = match &args.file {
        Some(file) => stream::read(file).await?,
        None => args.value.unwrap_or_default().into_encoded_bytes(),
    };
    let edit = edit(args.at.path, Value(bytes.into()));
    env.daemon()?.run(&on(args.at.target, Operation::Edit { edit, wait: args.wait })).await
}

async fn import(env: &Environment, target: Target, file: &Path) -> Result<()> {
    let records = import::parse(&stream::read(file).await?)
        .with_context(|| format!("imported nothing from {}", file.display()))?;
    let imported = records.len();
    let operation = Operation::Edit { edit: Edit::Import { records }, wait: None };
    env.daemon()?.run(&on(target, operation)).await?;
    let result = serde_json::json!({ "imported": imported });
    env.output.lines(&result, [format!("imported {imported} entries")])
}
