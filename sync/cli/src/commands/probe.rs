//! `peek`, `ping` and `why`: commands that have the daemon send an Interest.

use std::fmt::{self, Display, Formatter};
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail, ensure};
use namecast::{FeedName, Name};
use serde::Serialize;

use super::environment::Environment;
use super::members;
use crate::args::{PeekArgs, PingArgs, PingTarget, Source};
use crate::control::ControlRequest;
use crate::output::note;
use crate::report::{Content, Diagnosis, ProbeAnswer, Signature, Verdict};
use crate::text;

/// The outcome of one ping.
#[derive(Serialize)]
struct Pong {
    sequence: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    rtt_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub(super) async fn peek(env: &Environment, args: PeekArgs) -> Result<()> {
    let PeekArgs { name, exact, fresh, timeout: lifetime } = args;
    let fetch = async |name: Name| -> Result<Content> {
        let request = ControlRequest::Express { name: name.clone(), exact, fresh, lifetime };
        match env.daemon()?.one(&request).await? {
            ProbeAnswer::Failed { error } => bail!("{error}; `namecast why {name}` explains"),
            ProbeAnswer::Data(Content { signature: Signature::Invalid, .. }) => {
                bail!("the answer's signature is not its author's")
            }
            ProbeAnswer::Data(data) => Ok(data),
        }
    };
    let topic = match name {
        Source::Named(name) => {
            let data = fetch(name).await?;
            return env.output.content(&data, &data.value.0);
        }
        Source::Plain(topic) => topic,
    };
    let mut members = members::find(env, &topic, lifetime).await?;
    members.retain(|_, has_value| *has_value);
    ensure!(!members.is_empty(), "no member has a value; `namecast why {topic}` explains");
    for feed in members.into_keys() {
        let data = fetch(feed.into()).await?;
        env.output.lines(&data, [text::line(&data.value.0)])?;
    }
    Ok(())
}

pub(super) async fn ping(env: &Environment, args: PingArgs) -> Result<()> {
    let target = match args.name {
        PingTarget::Named(name) => name,
        PingTarget::Daemon(key) => env.status().await?.root.child(&key),
    };
    let mut round_trips = Vec::new();
    for sequence in 1..=args.count {
        if sequence > 1 {
            tokio::time::sleep(args.interval).await;
        }
        let name = ping_name(&target)?;
        let request =
            ControlRequest::Express { name, exact: true, fresh: true, lifetime: args.timeout };
        let pong = match env.daemon()?.one(&request).await? {
            ProbeAnswer::Data(data) => Pong { sequence, rtt_ms: Some(data.rtt_ms), error: None },
            ProbeAnswer::Failed { error } => Pong { sequence, rtt_ms: None, error: Some(error) },
        };
        env.output.line(&pong)?;
        round_trips.extend(pong.rtt_ms);
    }
    round_trips.sort_by(f64::total_cmp);
    let Some(median) = round_trips.get(round_trips.len() / 2) else {
        bail!("nothing answered; `namecast why {}` explains", ping_name(&target)?);
    };
    note(format_args!("{} of {} answered, median {median:.3} ms", round_trips.len(), args.count));
    Ok(())
}

/// A feed is asked for its newest version. Others get ndnping's name, with a number that no cache
/// has seen.
fn ping_name(target: &Name) -> Result<Name> {
    if FeedName::try_from(target.clone()).is_ok() {
        return Ok(target.clone());
    }
    let number = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos() as u64;
    Ok(target.child("ping").child(number.to_string().as_str()))
}

pub(super) async fn why(env: &Environment, name: Source, lifetime: Duration) -> Result<()> {
    let ask =
        async |name| env.daemon()?.one::<Diagnosis>(&ControlRequest::Why { name, lifetime }).await;
    let mut diagnoses = Vec::new();
    match name {
        Source::Named(name) => diagnoses.push(ask(name).await?),
        Source::Plain(topic) => {
            for (feed, has_value) in members::find(env, &topic, lifetime).await? {
                diagnoses.push(if has_value {
                    ask(feed.into()).await?
                } else {
                    members::explain_silent(&feed)
                });
            }
            if diagnoses.is_empty() {
                diagnoses.push(members::explain_none(env, &topic).await?);
            }
        }
    }
    diagnoses.iter().try_for_each(|diagnosis| env.output.fields(diagnosis, diagnosis.fields()))?;
    let answered = diagnoses.iter().any(|diagnosis| diagnosis.verdict == Verdict::Answered);
    ensure!(answered, "the Interest went unanswered");
    Ok(())
}

impl Display for Pong {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.sequence)?;
        match self.rtt_ms {
            Some(rtt_ms) => write!(f, "{rtt_ms:.3} ms"),
            None => f.write_str(self.error.as_deref().unwrap_or_default()),
        }
    }
}
