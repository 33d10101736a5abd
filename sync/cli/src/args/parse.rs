//! Values on the command line.

use std::str::FromStr;
use std::time::Duration;

use namecast::{FeedName, Name, ObjectRef, PublicKey};
use namecast_names::UriError;
use serde::{Deserialize, Serialize};

/// Far enough off to mean never, and near enough to add to any clock.
const LONGEST: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// An NDN name, which starts with `/`, or the plain name of a topic or collection.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Source<N = Name> {
    Named(N),
    Plain(String),
}

impl FromStr for Source {
    type Err = UriError;

    fn from_str(text: &str) -> Result<Self, UriError> {
        Ok(if text.starts_with('/') {
            Self::Named(text.parse()?)
        } else {
            Self::Plain(text.into())
        })
    }
}

/// The target of a `ping`.
#[derive(Clone)]
pub(crate) enum PingTarget {
    Daemon(PublicKey),
    Named(Name),
}

impl FromStr for PingTarget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map(Self::Daemon).or_else(|_| text.parse().map(Self::Named)).map_err(|error| {
            format!("{error}; for a daemon, give the whole node key that its `status` prints")
        })
    }
}

pub(crate) fn topic(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || text.starts_with('/') {
        return Err("a topic is a plain name without a leading /, such as room/temperature");
    }
    Ok(text.to_owned())
}

pub(super) fn misplaced_value(_: &str) -> Result<String, &'static str> {
    Err("values come from standard input, as in `echo 21.5 | namecast pub room/temperature`")
}

pub(super) fn name_or_topic(text: &str) -> Result<Source, String> {
    match text.parse::<Name>() {
        Ok(name) => Ok(Source::Named(name)),
        Err(error) if text.starts_with('/') || text.starts_with("ndn:") => Err(error.to_string()),
        Err(_) => Ok(Source::Plain(topic(text)?)),
    }
}

pub(super) fn subscribable(text: &str) -> Result<Source<FeedName>, String> {
    match text.parse::<Source>().map_err(|error| error.to_string())? {
        Source::Plain(name) => Ok(Source::Plain(topic(&name)?)),
        Source::Named(name) => FeedName::try_from(name).map(Source::Named).map_err(|error| {
            format!("{error}; `namecast ls` lists feeds, and a topic has no leading /")
        }),
    }
}

pub(super) fn object(text: &str) -> anyhow::Result<ObjectRef> {
    Ok(ObjectRef::from_name(&text.parse()?)?)
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let span = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    span.map(|span| span.min(LONGEST)).ok_or("write a number of seconds, such as 5 or 0.5")
}

pub(super) fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|share| (0.0..=1.0).contains(share));
    share.ok_or("write a share from 0 to 1, such as 0.05 for 5%")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_outside_their_range_are_refused() {
        assert_eq!(seconds("0.25"), Ok(Duration::from_millis(250)));
        assert_eq!(seconds("1e18"), Ok(LONGEST));
        assert_eq!(share("0.05"), Ok(0.05));
        for text in ["-1", "nan", "inf", "5s", ""] {
            assert!(seconds(text).is_err() && share(text).is_err(), "{text}");
        }
        assert!(share("5").is_err());
    }
}
