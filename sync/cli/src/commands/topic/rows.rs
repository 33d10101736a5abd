//! What `sub` and `topics` print.

use std::fmt::{self, Display, Formatter};

use namecast::{FeedName, PublicKey, TopicEvent, TopicInfo};
use serde::Serialize;

use crate::output::Row;
use crate::text;
use crate::value::Value;

/// Where an event was heard.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Feed,
    Topic(&'a str),
    /// In one of many, so text has to say which.
    AnyTopic,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(super) enum EventRow {
    Joined(MemberRow),
    Update {
        #[serde(flatten)]
        member: MemberRow,
        version: u64,
        skipped: u64,
        retained: bool,
        #[serde(flatten)]
        value: Value,
    },
    Left(MemberRow),
    Synced {
        answered: bool,
    },
}

#[derive(Serialize)]
pub(super) struct MemberRow {
    #[serde(skip_serializing_if = "Option::is_none")]
    topic: Option<String>,
    author: PublicKey,
    feed: String,
    #[serde(skip)]
    shows_topic: bool,
}

#[derive(Serialize)]
pub(super) struct TopicRow {
    topic: String,
    members: usize,
    retained: bool,
}

impl EventRow {
    pub(super) fn new(event: TopicEvent, place: Place<'_>) -> Self {
        let member = |feed: &FeedName| MemberRow {
            topic: match place {
                Place::Feed => None,
                Place::Topic(name) => Some(name.to_owned()),
                Place::AnyTopic => Some(feed.topic()),
            },
            author: feed.author(),
            feed: feed.name().uri(),
            shows_topic: matches!(place, Place::AnyTopic),
        };
        match event {
            TopicEvent::Joined(feed) => Self::Joined(member(&feed)),
            TopicEvent::Update(update) => Self::Update {
                member: member(&update.feed),
                version: update.version,
                skipped: update.skipped,
                retained: update.retained,
                value: Value(update.value),
            },
            TopicEvent::Left(feed) => Self::Left(member(&feed)),
            TopicEvent::Synced { answered } => Self::Synced { answered },
        }
    }
}

impl Display for EventRow {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Joined(member) => write!(f, "{member} joined"),
            Self::Update { member, retained: true, value, .. } => {
                write!(f, "{member} retained: {}", text::line(&value.0))
            }
            Self::Update { member, version, value, .. } => {
                write!(f, "{member} v{version}: {}", text::line(&value.0))
            }
            Self::Left(member) => write!(f, "{member} left"),
            Self::Synced { answered: true } => f.write_str("caught up"),
            Self::Synced { answered: false } => {
                f.write_str("caught up; nobody else has answered yet")
            }
        }
    }
}

impl Display for MemberRow {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(topic) = self.topic.as_ref().filter(|_| self.shows_topic) {
            write!(f, "{topic} ")?;
        }
        write!(f, "{:.8}", self.author)
    }
}

impl From<TopicInfo> for TopicRow {
    fn from(topic: TopicInfo) -> Self {
        Self { topic: topic.name, members: topic.members, retained: topic.retained }
    }
}

impl Row<3> for TopicRow {
    const HEADINGS: [&'static str; 3] = ["TOPIC", "MEMBERS", "RETAINED"];

    fn cells(&self) -> [String; 3] {
        let retained = if self.retained { "yes" } else { "no" };
        [self.topic.clone(), self.members.to_string(), retained.to_owned()]
    }
}
