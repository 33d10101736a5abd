//! `pub` and `sub`: a node that lives as long as the command.

use std::fmt::{self, Display, Formatter};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use namecast::{
    Collection, FeedName, Invite, MAX_VALUE, Node, PeerState, PublicKey, Topic, TopicEvent, Update,
};
use serde::Serialize;

use super::collection::on;
use super::environment::Environment;
use super::{key, stream};
use crate::args::topic::{PubArgs, SubArgs, TopicCommand};
use crate::args::{LinkArgs, Source, Target, Until};
use crate::control::Operation;
use crate::daemon::Named;
use crate::input::{Limit, LineLimits, Lines};
use crate::private::while_readable;
use crate::report::Invitation;
use crate::value::Value;
use crate::{signal, text};

/// Each line replaces the last, so the input may go on for ever.
const LIMITS: LineLimits =
    LineLimits { line: Limit(MAX_VALUE as u64), lines: u64::MAX, file: Limit(u64::MAX) };

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum EventRow {
    Joined(MemberRow),
    Update {
        #[serde(flatten)]
        member: MemberRow,
        version: u64,
        #[serde(flatten)]
        value: Value,
    },
    Left(MemberRow),
    Synced {
        answered: bool,
    },
}

#[derive(Serialize)]
struct MemberRow {
    author: PublicKey,
    feed: String,
}

pub(super) async fn run(env: &Environment, command: TopicCommand) -> Result<()> {
    match command {
        TopicCommand::Pub(args) => publish(env, args).await,
        TopicCommand::Sub(args) => subscribe(env, args).await,
    }
}

async fn publish(env: &Environment, args: PubArgs) -> Result<()> {
    let dials = !args.links.peer.is_empty() && args.links.listen.is_empty();
    let (node, private) = start(env, args.links, args.key, args.private).await?;
    with_node(node, async |node| {
        let mut topic = match &private {
            Some(name) => keys(node, name, args.timeout).await?.join_topic(&args.topic).await?,
            None => node.join(&args.topic).await?,
        };
        let first_link = async {
            if args.timeout.is_some() { linked(node, args.timeout).await } else { Ok(()) }
        };
        let lines = async { Ok(publish_lines(&mut topic).await) };
        let (published, ()) = tokio::try_join!(lines, first_link)?;
        if published.is_ok() && (dials || args.timeout.is_some()) {
            linked(node, args.timeout).await?;
        }
        topic.leave().await;
        published
    })
    .await
}

/// Starts the command's node. It needs a member's key if it has a `private` collection, whose
/// name comes back as an invite if the daemon has said what it stands for.
async fn start(
    env: &Environment,
    links: LinkArgs,
    key: Option<String>,
    mut private: Option<String>,
) -> Result<(Node, Option<String>)> {
    let is_name = |name: &mut String| links.is_empty() && Invite::parse(name).is_err();
    if let Some(name) = private.take_if(is_name) {
        let request = on(Target { name }, Operation::Resolve);
        private = Some(env.daemon()?.one::<Invitation>(&request).await?.invite);
    }
    let mut builder = env.node(links).await?;
    if let Some(name) = key.as_deref().or(private.as_ref().and(Some("default"))) {
        builder = builder.author(key::find(&env.home()?, name)?);
    }
    Ok((builder.start().await?, private))
}

/// Joins the private collection that has a topic's keys, and catches up with it.
async fn keys(node: &Node, name: &str, timeout: Option<Duration>) -> Result<Collection> {
    // A replica with no link would soon conclude that it is alone, and has no key.
    linked(node, timeout).await?;
    let named = Named::resolve(node, name).await?;
    ensure!(
        named.definition().is_private(),
        "found no private collection called {}; see `namecast collection ls`",
        named.definition().name()
    );
    named.join(node).await
}

async fn publish_lines(topic: &mut Topic) -> Result<()> {
    let mut lines = Lines::new(Box::new(tokio::io::stdin()), LIMITS);
    while let Some(line) = lines.next().await.context("cannot publish standard input")? {
        topic.set(line).with_context(|| format!("cannot publish line {}", lines.number()))?;
    }
    Ok(())
}

/// Waits for a link, and says why there is none after `timeout`.
async fn linked(node: &Node, timeout: Option<Duration>) -> Result<()> {
    let timeout = timeout.unwrap_or(Duration::MAX);
    tokio::time::timeout(timeout, node.connected()).await.map_err(|_| {
        let failures = node.peers().into_iter().filter_map(|peer| match peer.state {
            PeerState::Failed { reason } => Some(format!("; {}: {reason}", peer.address)),
            _ => None,
        });
        anyhow!("timed out after {timeout:?} without a link{}", failures.collect::<String>())
    })
}

pub(super) async fn subscribe(env: &Environment, args: SubArgs) -> Result<()> {
    let SubArgs { source, private, key, floor, mut until, links } = args;
    let (node, private) = start(env, links, key, private).await?;
    with_node(node, async |node| match (source, private) {
        (Source::Named(_), Some(_)) => bail!("--private takes a topic, which has no leading /"),
        (Source::Plain(name), Some(private)) => {
            let started = Instant::now();
            let collection = keys(node, &private, until.timeout).await?;
            let mut topic = collection.listen_to(&name).await?;
            let taken = Duration::from_secs(started.elapsed().as_secs());
            until.timeout = until.timeout.map(|timeout| timeout.saturating_sub(taken));
            let events = print(env, until, floor, async || topic.next().await.map(EventRow::from));
            while_readable(&collection, events).await
        }
        (Source::Named(feed), None) => {
            let mut updates = node.follow(&feed, floor)?;
            print(env, until, floor, async || updates.next().await.map(EventRow::from)).await
        }
        (Source::Plain(name), None) => {
            let mut topic = node.listen_to(&name).await?;
            print(env, until, floor, async || topic.next().await.map(EventRow::from)).await
        }
    })
    .await
}

async fn print(
    env: &Environment,
    until: Until,
    floor: u64,
    mut next: impl AsyncFnMut() -> Option<EventRow>,
) -> Result<()> {
    let step = async || match next().await.context("the node has stopped")? {
        EventRow::Update { version, .. } if version <= floor => Ok(0),
        event => env.output.line(&event).map(|()| matches!(event, EventRow::Update { .. }).into()),
    };
    stream::repeat(until, step).await
}

/// Runs `job` until it ends or the user interrupts it, and then says goodbye to the node's peers.
async fn with_node(node: Node, job: impl AsyncFnOnce(&Node) -> Result<()>) -> Result<()> {
    let stop = signal::stop()?;
    let outcome = tokio::select! {
        outcome = job(&node) => outcome,
        () = stop => Ok(()),
    };
    node.shutdown().await;
    outcome
}

impl From<&FeedName> for MemberRow {
    fn from(feed: &FeedName) -> Self {
        Self { author: feed.author(), feed: feed.name().uri() }
    }
}

impl From<Update> for EventRow {
    fn from(update: Update) -> Self {
        Self::Update {
            member: (&update.feed).into(),
            version: update.version,
            value: Value(update.value),
        }
    }
}

impl From<TopicEvent> for EventRow {
    fn from(event: TopicEvent) -> Self {
        match event {
            TopicEvent::Joined(feed) => Self::Joined((&feed).into()),
            TopicEvent::Update(update) => update.into(),
            TopicEvent::Left(feed) => Self::Left((&feed).into()),
            TopicEvent::Synced { answered } => Self::Synced { answered },
        }
    }
}

impl Display for EventRow {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Joined(member) => write!(f, "{:.8} joined", member.author),
            Self::Update { member, version, value } => {
                write!(f, "{:.8} v{version}: {}", member.author, text::line(&value.0))
            }
            Self::Left(member) => write!(f, "{:.8} left", member.author),
            Self::Synced { answered: true } => f.write_str("caught up"),
            Self::Synced { answered: false } => {
                f.write_str("caught up; nobody else has answered yet")
            }
        }
    }
}
