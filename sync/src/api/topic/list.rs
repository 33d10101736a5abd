//! Listing the live topics.

use std::collections::{BTreeMap, BTreeSet};
use std::future::poll_fn;

use crate::api::Node;
use crate::core::{App, Context, Event, Search};
use crate::driver::News;
use crate::error::Error;
use crate::topic::{Pattern, Source};

/// A topic that has a member, or a retained value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TopicInfo {
    /// Its name.
    pub name: String,
    /// How many members it has. Listeners are unseen.
    pub members: usize,
    /// Whether a node keeps its last value.
    pub retained: bool,
}

struct Lister {
    search: Option<Search>,
    sources: BTreeMap<String, BTreeSet<Source>>,
    news: News,
}

pub(in crate::api) async fn list(node: &Node, pattern: &Pattern) -> Result<Vec<TopicInfo>, Error> {
    let news = node.runtime.news();
    let lister = Lister { search: None, sources: BTreeMap::new(), news: news.clone() };
    let app = node.spawn(node.author().clone(), lister)?;
    app.with(|lister, cx| {
        lister.search = Some(Search::start(cx, pattern.clone()));
        lister.handle(cx, Event::Start);
    });
    let take = |lister: &mut Lister, _: &mut Context<'_>| {
        lister.search.as_ref()?.outcome().map(|_| std::mem::take(&mut lister.sources))
    };
    let sources = poll_fn(|task| app.poll((&news, task), take)).await.ok_or(Error::Stopped)?;
    let describe = |(name, sources): (_, BTreeSet<_>)| {
        let members = sources.iter().filter(|it| matches!(it, Source::Member(_))).count();
        TopicInfo { name, members, retained: members < sources.len() }
    };
    Ok(sources.into_iter().map(describe).collect())
}

impl App for Lister {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        let Some(search) = &mut self.search else { return };
        if let Some((topic, source, is_live)) = search.handle(cx, event)
            && !matches!(source, Source::Keeper(keeper) if keeper.is_cleared)
        {
            let mut sources = self.sources.remove(&topic).unwrap_or_default();
            _ = if is_live { sources.insert(source) } else { sources.remove(&source) };
            self.sources.extend((!sources.is_empty()).then_some((topic, sources)));
        }
        if search.outcome().is_some() {
            self.news.wake();
        }
    }
}
