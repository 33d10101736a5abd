//! `sub`.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use futures_util::StreamExt;
use futures_util::stream::{self, LocalBoxStream};
use namecast::{Collection, FeedName, Node, Pattern, TopicEvent};

use super::audience::Audience;
use super::rows::{EventRow, Place};
use crate::args::topic::SubArgs;
use crate::args::{Source, Until};
use crate::commands::environment::Environment;
use crate::commands::node::{linked, with_node};
use crate::commands::stream::repeat;
use crate::output::note;
use crate::private::while_readable;

/// How long `--once` waits for a link.
const LINK_WAIT: Duration = Duration::from_secs(10);

type Events = LocalBoxStream<'static, TopicEvent>;

enum Subject {
    Feed(FeedName),
    Topic(String),
    Matching(Pattern),
}

struct Printer<'a> {
    env: &'a Environment,
    subject: &'a Subject,
    floor: u64,
    raw: bool,
}

pub(super) async fn run(env: &Environment, args: SubArgs) -> Result<()> {
    let SubArgs { source, pattern, once, raw, audience, key, floor, mut until, links } = args;
    let subject = Subject::new(source, pattern)?;
    let audience = Audience::of(env, audience, &links).await?;
    let key = key.as_deref().or(audience.as_ref().filter(|it| it.is_private).and(Some("default")));
    with_node(env, links, key, async |node| {
        let (started, mut collection) = (Instant::now(), None);
        if let Some(audience) = &audience {
            collection = Some(audience.join(node, until.timeout).await?);
        } else if once {
            linked(node, until.timeout.or(Some(LINK_WAIT))).await?;
        }
        let taken = Duration::from_secs(started.elapsed().as_secs());
        until.timeout = until.timeout.map(|timeout| timeout.saturating_sub(taken));
        let mut events = subject.open(node, collection.as_ref(), floor).await?;
        if once {
            events = current(events, matches!(subject, Subject::Feed(_)));
        }
        let printer = Printer { env, subject: &subject, floor, raw };
        let printed = printer.print(events, until);
        match &collection {
            Some(collection) => while_readable(collection, printed).await,
            None => printed.await,
        }
    })
    .await
}

impl Subject {
    fn new(source: Option<Source<FeedName>>, pattern: Option<Pattern>) -> Result<Self> {
        Ok(match source {
            Some(Source::Named(feed)) => Self::Feed(feed),
            Some(Source::Plain(name)) => {
                if name.contains(['*', '+', '#']) {
                    let pattern = name.replace('+', "*").replace('#', "**");
                    note(format_args!(
                        "hint: {name} is taken as one topic's name; for wildcards, use --match '{pattern}'"
                    ));
                }
                Self::Topic(name)
            }
            None => Self::Matching(pattern.context("name a topic, or give --match")?),
        })
    }

    async fn open(&self, node: &Node, audience: Option<&Collection>, floor: u64) -> Result<Events> {
        let topic = match (self, audience) {
            (Self::Feed(feed), None) => {
                return Ok(node.follow(feed, floor)?.map(TopicEvent::Update).boxed_local());
            }
            (Self::Feed(_), Some(collection)) => {
                let flag = if collection.definition().is_private() { "private" } else { "writers" };
                bail!("--{flag} takes a topic, which has no leading /")
            }
            (Self::Topic(name), None) => node.listen_to(name).await,
            (Self::Topic(name), Some(collection)) => collection.listen_to(name).await,
            (Self::Matching(pattern), None) => node.subscribe(pattern).await,
            (Self::Matching(pattern), Some(collection)) => collection.subscribe(pattern).await,
        };
        Ok(topic?.boxed_local())
    }
}

/// Each member's latest update at the moment of catching up, by topic.
fn current(mut events: Events, is_feed: bool) -> Events {
    if is_feed {
        return events.take(1).boxed_local();
    }
    let latest = async move {
        let mut latest = BTreeMap::new();
        while let Some(event) = events.next().await {
            match event {
                TopicEvent::Update(it) => {
                    _ = latest.insert((it.topic.clone(), it.feed.clone()), it)
                }
                TopicEvent::Synced { .. } => break,
                TopicEvent::Joined(_) | TopicEvent::Left(_) => {}
            }
        }
        if latest.is_empty() {
            note("no member has a value, and none is retained");
        }
        stream::iter(latest.into_values().map(TopicEvent::Update))
    };
    stream::once(latest).flatten().boxed_local()
}

impl Printer<'_> {
    async fn print(&self, mut events: Events, until: Until) -> Result<()> {
        let step = async || match events.next().await {
            Some(event) => self.print_one(event),
            None => Err(Ended.into()),
        };
        repeat(until, step).await.or_else(|error| error.downcast().map(|Ended| ()))
    }

    /// Returns how many updates it printed.
    fn print_one(&self, event: TopicEvent) -> Result<u64> {
        let value = match &event {
            TopicEvent::Update(update) if update.version <= self.floor => return Ok(0),
            TopicEvent::Update(update) => Some(update.value.clone()),
            _ => None,
        };
        let place = match self.subject {
            Subject::Feed(_) => Place::Feed,
            Subject::Topic(name) => Place::Topic(name),
            Subject::Matching(_) => Place::AnyTopic,
        };
        let row = EventRow::new(event, place);
        match &value {
            _ if !self.raw => self.env.output.line(&row)?,
            Some(value) => self.env.output.content(&row, value)?,
            None => {}
        }
        Ok(value.is_some().into())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there are no more events")]
struct Ended;
