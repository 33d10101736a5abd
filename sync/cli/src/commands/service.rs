//! `serve` and `call`.

use std::ffi::OsString;
use std::fmt::{self, Display, Formatter};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use futures_util::{StreamExt, TryStreamExt};
use namecast::{CallError, CallOptions, Error, PublicKey, Request};
use serde::Serialize;
use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::environment::Environment;
use super::node::{VALUE_LIMIT, failures, linked, with_node};
use crate::args::service::{CallArgs, ServeArgs, ServiceCommand};
use crate::output::{self, Closed};
use crate::value::Value;
use crate::{input, text};

/// How much of a command's standard error is kept.
const MAX_STDERR: u64 = 4096;

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum ServeRow<'a> {
    Ready { service: &'a str, key: PublicKey },
    Replied { caller: PublicKey, bytes: usize },
    Failed { caller: PublicKey, error: String },
}

#[derive(Serialize)]
struct ReplyRow {
    server: PublicKey,
    #[serde(flatten)]
    value: Value,
}

pub(super) async fn run(env: &Environment, command: ServiceCommand) -> Result<()> {
    match command {
        ServiceCommand::Serve(args) => serve(env, args).await,
        ServiceCommand::Call(args) => call(env, args).await,
    }
}

async fn serve(env: &Environment, args: ServeArgs) -> Result<()> {
    let ServeArgs { name, command, allow, jobs, key, links } = args;
    check_program(Path::new(&command[0]))?;
    let dials = links.listen.is_empty() && !links.lan;
    // It serves on if nobody reads what it prints.
    let print = |row| env.output.line(&row).or_else(|error| error.downcast().map(|Closed| ()));
    with_node(env, links, Some(&key), async |node| {
        let service =
            if allow.is_empty() { node.service(&name) } else { node.service_for(&name, allow) }?;
        if dials {
            linked(node, None).await?;
        }
        print(ServeRow::Ready { service: &name, key: node.author().public() })?;
        let answer = async |request| print(answer(&command, request).await?);
        service.map(Ok).try_for_each_concurrent(usize::from(jobs), answer).await
    })
    .await
}

/// Finds a mistyped program now, and not at the first request.
fn check_program(program: &Path) -> Result<()> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_found =
        program.is_file() || std::env::split_paths(&path).any(|it| it.join(program).is_file());
    // Windows adds extensions of its own.
    ensure!(
        is_found || cfg!(windows),
        "found no program called {:?}; no shell is used, so give each argument as a word of its own",
        program.display().to_string()
    );
    Ok(())
}

async fn answer(command: &[OsString], request: Request) -> Result<ServeRow<'static>> {
    let caller = request.caller;
    Ok(match execute(command, &request).await {
        Ok(reply) => {
            request.reply(&reply)?;
            ServeRow::Replied { caller, bytes: reply.len() }
        }
        Err(error) => {
            let error = format!("{error:#}");
            request.fail(&error)?;
            ServeRow::Failed { caller, error }
        }
    })
}

/// The command's output.
async fn execute(command: &[OsString], request: &Request) -> Result<Vec<u8>> {
    let mut child = Command::new(&command[0]);
    child.args(&command[1..]).env("NAMECAST_CALLER", request.caller.to_string()).kill_on_drop(true);
    child.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = child.spawn().context("its command did not start")?;
    let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        unreachable!("all three are piped");
    };
    let (mut reply, mut complaint) = (Vec::new(), Vec::new());
    // A command need not read its input.
    let write = async move { anyhow::Ok(stdin.write_all(&request.value).await.is_ok()) };
    let read = async {
        let len = stdout.take(VALUE_LIMIT.0 + 1).read_to_end(&mut reply).await?;
        VALUE_LIMIT.check(len as u64, "its command's output")
    };
    let read_errors = async {
        (&mut stderr).take(MAX_STDERR).read_to_end(&mut complaint).await?;
        anyhow::Ok(io::copy(&mut stderr, &mut io::sink()).await?)
    };
    tokio::try_join!(write, read, read_errors)?;
    let (status, complaint) =
        (child.wait().await?, String::from_utf8_lossy(complaint.trim_ascii()));
    match (status.success(), complaint.is_empty()) {
        (true, true) => {}
        (true, false) => output::note(complaint),
        (false, true) => bail!("its command ended with {status}"),
        (false, false) => bail!("its command ended with {status}: {complaint}"),
    }
    Ok(reply)
}

async fn call(env: &Environment, args: CallArgs) -> Result<()> {
    let CallArgs { name, value, file, from, timeout, key, links } = args;
    let value = match file {
        Some(file) => input::read_within(&file, VALUE_LIMIT).await?,
        None => value.unwrap_or_default().into_encoded_bytes(),
    };
    let trusted = if from.is_empty() { "" } else { " with a key that --from names" };
    let options =
        from.into_iter().fold(CallOptions::default().timeout(timeout), |it, key| it.from([key]));
    let mut response = None;
    with_node(env, links, Some(&key), async |node| {
        match node.call_with(&name, value, &options).await {
            Err(Error::Call(CallError::NoServer)) => bail!("nobody serves {name}{trusted}"),
            Err(Error::Call(error @ CallError::NoLink)) => bail!("{error}{}", failures(node)),
            Err(Error::Call(error)) => bail!("{name}: {}", text::line(error.to_string())),
            answer => response = Some(answer?),
        }
        Ok(())
    })
    .await?;
    let response = response.context("interrupted before the reply; the request may still run")?;
    let row = ReplyRow { server: response.server, value: Value(response.value) };
    env.output.content(&row, &row.value.0)
}

impl Display for ServeRow<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ready { service, key } => write!(f, "serving {service} as {key}"),
            Self::Replied { caller, bytes } => write!(f, "{caller:.8} got {bytes} bytes"),
            Self::Failed { caller, error } => write!(f, "{caller:.8} got an error: {error}"),
        }
    }
}
