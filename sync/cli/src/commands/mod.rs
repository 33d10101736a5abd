//! What each command does on the caller's side of the control socket.

mod collection;
mod diff;
mod environment;
mod export;
mod folder;
mod grants;
mod inspect;
mod key;
mod members;
mod node;
mod object;
mod operate;
mod passphrase;
mod probe;
mod service;
mod sim;
mod stream;
mod top;
mod topic;
mod tree;
mod write;

use anyhow::Result;
use clap::CommandFactory;
use namecast_forwarder::RouteInfo;

use self::environment::Environment;
use crate::args::{Cli, Command};
use crate::control::ControlRequest;
use crate::report::Face;
use crate::{daemon, output};

pub(crate) async fn run(Cli { global, command }: Cli) -> Result<()> {
    let env = Environment::new(global);
    match command {
        Command::Daemon(args) => daemon::run(env.home()?, env.root, args, env.output).await,
        Command::Status => inspect::status(&env).await,
        Command::Faces => {
            env.output.table::<Face, _>(&env.daemon()?.all(&ControlRequest::Faces).await?)
        }
        Command::Routes => {
            env.output.table::<RouteInfo, _>(&env.daemon()?.all(&ControlRequest::Routes).await?)
        }
        Command::Operate(command) => operate::run(&env, command).await,
        Command::Ls { prefix } => inspect::ls(&env, prefix).await,
        Command::Top { prefix, count } => top::run(&env, prefix, count).await,
        Command::Dump { prefix, until } => inspect::dump(&env, prefix, until).await,
        Command::Ping(args) => output::while_open(probe::ping(&env, args)).await,
        Command::Why { name, timeout } => output::while_open(probe::why(&env, name, timeout)).await,
        Command::Name { uri } => inspect::name(&env, &uri),
        Command::Peek(args) => output::while_open(probe::peek(&env, args)).await,
        Command::Topic(command) => topic::run(&env, command).await,
        Command::Service(command) => service::run(&env, command).await,
        Command::Folder(command) => folder::run(&env, command).await,
        Command::Collection(command) => collection::run(&env, command).await,
        Command::Put { file } => object::put(&env, &file).await,
        Command::Get { name, output } => object::get(&env, name, &output).await,
        Command::Rm { name } => {
            env.daemon()?.run(&ControlRequest::RemoveObject { object: name }).await
        }
        Command::Key(command) => key::run(&env, command).await,
        Command::Sim(args) => sim::run(&env, args).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "namecast", &mut script);
            output::print(&script)
        }
    }
}
