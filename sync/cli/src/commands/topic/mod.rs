//! `pub`, `sub` and `topics`.

mod audience;
mod publish;
mod retain;
mod rows;
mod subscribe;

use anyhow::Result;

use self::rows::TopicRow;
use super::environment::Environment;
use super::node::{linked, with_node};
use crate::args::topic::{TopicCommand, TopicsArgs};

pub(super) async fn run(env: &Environment, command: TopicCommand) -> Result<()> {
    match command {
        TopicCommand::Pub(args) => publish::run(env, args).await,
        TopicCommand::Sub(args) => subscribe::run(env, args).await,
        TopicCommand::Topics(args) => list(env, args).await,
    }
}

async fn list(env: &Environment, args: TopicsArgs) -> Result<()> {
    with_node(env, args.links, None, async |node| {
        linked(node, Some(args.timeout)).await?;
        let topics = node.topics(&args.pattern).await?;
        env.output.table(&topics.into_iter().map(TopicRow::from).collect::<Vec<_>>())
    })
    .await
}
