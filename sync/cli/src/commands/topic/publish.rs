//! `pub`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use namecast::{Collection, Node, Topic};
use tokio::sync::mpsc;

use super::audience::Audience;
use super::retain;
use crate::args::topic::{PubArgs, topic_name};
use crate::commands::environment::Environment;
use crate::commands::node::{VALUE_LIMIT, linked, with_node};
use crate::input::{self, Limit, LineLimits, Lines};
use crate::output::note;

/// Each line replaces the last, so the input may go on for ever.
const LIMITS: LineLimits = LineLimits { line: VALUE_LIMIT, lines: u64::MAX, file: Limit(u64::MAX) };
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// A little under what a relay takes from one neighbour.
const MAX_TOPICS: usize = 16_000;

/// The topics that this command is a member of.
struct Publisher<'a> {
    node: &'a Node,
    audience: Option<Collection>,
    topics: BTreeMap<String, Topic>,
    retainer: Option<mpsc::Sender<(String, Bytes)>>,
}

pub(super) async fn run(env: &Environment, args: PubArgs) -> Result<()> {
    let PubArgs { topic, value: _, many: _, file, retain, audience, key, timeout, links } = args;
    if let Some(topic) = topic.as_ref().filter(|topic| topic.contains('*')) {
        note(format_args!("hint: {topic} is taken as one topic's name; for several, use --many"));
    }
    let dials = !links.peer.is_empty() && links.listen.is_empty();
    let audience = Audience::of(env, audience, &links).await?;
    // A fresh key is nobody's writer, and each would leave a value of its own with the relay.
    let key = key.as_deref().or((retain || audience.is_some()).then_some("default"));
    with_node(env, links, key, async |node| {
        let mut publisher =
            Publisher { node, audience: None, topics: BTreeMap::new(), retainer: None };
        if let Some(audience) = audience {
            publisher.audience = Some(audience.join(node, timeout).await?);
        }
        let (retainer, values) = mpsc::channel(1);
        publisher.retainer = retain.then_some(retainer);
        let first_link =
            async { if timeout.is_some() { linked(node, timeout).await } else { Ok(()) } };
        let input = async {
            let published = publisher.publish_input(topic.as_deref(), file.as_deref()).await;
            publisher.retainer = None;
            Ok(published)
        };
        let (published, (), ()) = tokio::try_join!(input, first_link, retain::run(node, values))?;
        if published.is_ok() && dials {
            linked(node, timeout).await?;
        }
        let leaving: FuturesUnordered<_> =
            publisher.topics.into_values().map(Topic::leave).collect();
        leaving.count().await;
        published
    })
    .await
}

impl Publisher<'_> {
    /// Without a `topic`, each line names its own.
    async fn publish_input(&mut self, topic: Option<&str>, file: Option<&Path>) -> Result<()> {
        if let Some((topic, file)) = topic.zip(file) {
            return self.set(topic, input::read_within(file, VALUE_LIMIT).await?.into()).await;
        }
        if let Some(topic) = topic {
            self.member_of(topic).await?;
        }
        let mut lines = Lines::new(Box::new(tokio::io::stdin()), LIMITS);
        while let Some(line) = lines.next().await.context("cannot publish standard input")? {
            let mut line = Bytes::from(line);
            if lines.number() == 1 && line.starts_with(BYTE_ORDER_MARK) {
                line = line.slice(BYTE_ORDER_MARK.len()..);
            }
            let published = match topic {
                Some(topic) => self.set(topic, line).await,
                None => self.set_named(line).await,
            };
            published.with_context(|| format!("cannot publish line {}", lines.number()))?;
        }
        Ok(())
    }

    async fn set_named(&mut self, line: Bytes) -> Result<()> {
        let text = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line).trim_ascii_start();
        if text.is_empty() {
            return Ok(());
        }
        ensure!(!text.contains(&b'\r'), "it holds a CR alone; end each line with LF or CRLF");
        let end = text.iter().position(|byte| b" \t".contains(byte));
        let end =
            end.context("write a topic, a space and a value, such as `site/roof/temp 21.5`")?;
        let topic = str::from_utf8(&text[..end]).ok().filter(|topic| !topic.contains('\0'));
        let topic = topic_name(topic.context("the topic is not UTF-8; save the file as UTF-8")?);
        self.set(&topic.map_err(|reason| anyhow!(reason))?, line.slice_ref(&text[end + 1..])).await
    }

    async fn set(&mut self, topic: &str, value: Bytes) -> Result<()> {
        self.member_of(topic).await?.set(&value)?;
        if let Some(retainer) = &self.retainer {
            retainer.send((topic.to_owned(), value)).await?;
        }
        Ok(())
    }

    async fn member_of(&mut self, name: &str) -> Result<&Topic> {
        if !self.topics.contains_key(name) {
            ensure!(self.topics.len() < MAX_TOPICS, "one `pub` takes at most {MAX_TOPICS} topics");
            let topic = match &self.audience {
                Some(collection) => collection.join_topic(name).await?,
                None => self.node.join(name).await?,
            };
            self.topics.insert(name.to_owned(), topic);
            // The node's sockets share this thread, and thousands of joins take a while.
            tokio::task::yield_now().await;
        }
        Ok(&self.topics[name])
    }
}
