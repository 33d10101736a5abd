//! Patterns, which stand for many topics.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::collection::MAX_NAME;

/// The most steps in a pattern that has wildcards, which bounds the cost of a match.
const MAX_STEPS: usize = 32;

/// Topic names with wildcards: `*` stands for one step, and `**` for any number, none included.
///
/// ```
/// let pattern: namecast::Pattern = "site/*/temp".parse()?;
/// assert!(pattern.matches("site/roof/temp"));
/// assert!(!pattern.matches("site/roof/east/temp"));
/// # Ok::<(), namecast::PatternError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pattern(Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Step {
    Literal(String),
    One,
    Any,
}

/// Text is not a [`Pattern`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PatternError {
    /// It is empty or too long.
    #[error("a pattern has 1 to {MAX_NAME} bytes, and with wildcards at most {MAX_STEPS} steps")]
    Size,
    /// It starts as an NDN name does.
    #[error("a pattern has no leading /, such as site/*/temp")]
    LeadingSlash,
    /// This step is another system's wildcard, or mixes one with text.
    #[error(
        "{0:?} is no wildcard: * stands for one whole step between slashes, and ** for any number"
    )]
    Wildcard(String),
}

impl Pattern {
    /// Whether `topic` is one of those that it stands for.
    pub fn matches(&self, topic: &str) -> bool {
        let (mut wanted, mut rest) = (&self.0[..], steps(topic));
        // Where to go on from if the last `**` has to take one more step.
        let mut retry = None;
        loop {
            if let [Step::Any, after @ ..] = wanted {
                (wanted, retry) = (after, Some((after, rest.clone())));
                continue;
            }
            match (wanted, rest.next()) {
                (_, None) => return wanted.is_empty(),
                ([Step::One, after @ ..], _) => wanted = after,
                ([Step::Literal(text), after @ ..], Some(step)) if text == step => wanted = after,
                _ => {
                    let Some((after, from)) = &mut retry else { return false };
                    from.next();
                    (wanted, rest) = (after, from.clone());
                }
            }
        }
    }

    /// The pattern for just `topic`, whatever characters that has.
    pub(crate) fn exact(topic: &str) -> Self {
        Self(steps(topic).map(|step| Step::Literal(step.to_owned())).collect())
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.0.iter().all(|step| matches!(step, Step::Literal(_)))
    }

    /// What every matching topic starts with.
    pub(crate) fn prefix(&self) -> String {
        let literals = self.0.iter().take_while(|step| matches!(step, Step::Literal(_)));
        literals.map(Step::text).collect::<Vec<_>>().join("/")
    }

    pub(crate) fn is_within_limits(&self) -> bool {
        (1..=MAX_NAME).contains(&self.to_string().len())
            && (self.0.len() <= MAX_STEPS || self.is_exact())
    }
}

impl Step {
    fn text(&self) -> &str {
        match self {
            Self::Literal(text) => text,
            Self::One => "*",
            Self::Any => "**",
        }
    }
}

impl FromStr for Pattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        if text.starts_with('/') {
            return Err(PatternError::LeadingSlash);
        }
        let step = |step: &str| match step {
            "*" => Ok(Step::One),
            "**" => Ok(Step::Any),
            _ if step.contains('*') || matches!(step, "+" | "#" | ">") => {
                Err(PatternError::Wildcard(step.to_owned()))
            }
            _ => Ok(Step::Literal(step.to_owned())),
        };
        let pattern = Self(steps(text).map(step).collect::<Result<_, _>>()?);
        pattern.is_within_limits().then_some(pattern).ok_or(PatternError::Size)
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Step::text).collect::<Vec<_>>().join("/"))
    }
}

pub(crate) fn steps(name: &str) -> impl Iterator<Item = &str> + Clone {
    name.split('/').filter(|step| !step.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn by_definition(pattern: &[&str], topic: &[&str]) -> bool {
        match (pattern, topic) {
            (["**", rest @ ..], _) => (0..=topic.len()).any(|n| by_definition(rest, &topic[n..])),
            ([wanted, rest @ ..], [step, more @ ..]) => {
                (*wanted == "*" || wanted == step) && by_definition(rest, more)
            }
            _ => pattern.is_empty() && topic.is_empty(),
        }
    }

    fn words(from: &'static [&'static str]) -> impl Strategy<Value = Vec<&'static str>> {
        proptest::collection::vec(proptest::sample::select(from), 1..6)
    }

    proptest! {
        #[test]
        fn matching_follows_the_definition(
            pattern in words(&["a", "ab", "*", "**"]),
            topic in words(&["a", "ab"]),
        ) {
            let (parsed, name) = (pattern.join("/").parse::<Pattern>().unwrap(), topic.join("/"));
            prop_assert_eq!(parsed.matches(&name), by_definition(&pattern, &topic));
            prop_assert!(!parsed.matches(&name) || name.starts_with(&parsed.prefix()));
        }
    }

    #[test]
    fn other_systems_wildcards_are_refused() {
        for step in ["+", "#", ">", "temp*", "***"] {
            let error = format!("site/{step}").parse::<Pattern>().unwrap_err();
            assert_eq!(error, PatternError::Wildcard(step.to_owned()));
        }
        assert_eq!("".parse::<Pattern>(), Err(PatternError::Size));
        assert_eq!("*/".repeat(33).parse::<Pattern>(), Err(PatternError::Size));
        assert!(!Pattern::exact("a/*").matches("a/b"));
    }
}
