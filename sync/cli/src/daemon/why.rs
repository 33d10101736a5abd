//! `why`: asks for a name, and explains the outcome from the forwarder's tables.

use std::time::Duration;

use anyhow::Result;
use namecast::{Error, FeedName, Name, Node};
use namecast_forwarder::{Explanation, FaceInfo, FeedInfo, RouteInfo};
use namecast_names::NackReason;

use super::probe::{self, Probe};
use super::state;
use crate::report::{Diagnosis, Peer, Signature, Verdict};

/// All that is known of an Interest that failed.
#[derive(Default)]
struct FailedInterest {
    /// Why it came back, or nothing if it timed out.
    nack: Option<NackReason>,
    /// The faces that its routes lead to, each with whether it is up.
    hops: Vec<(String, bool)>,
    /// Links that are down and have taken their routes with them.
    lost_links: Vec<String>,
    stale: Option<Name>,
    /// The floor that it asked above, and the feed's newest version.
    versions: Option<(u64, u64)>,
}

pub(super) async fn diagnose(node: &Node, name: Name, lifetime: Duration) -> Result<Diagnosis> {
    let interest = Probe::fresh(name, lifetime).interest()?;
    let name = interest.name().clone();
    let (tables, faces) =
        node.inspect(|it| (it.forwarder.explain(it.now, &name), it.forwarder.faces()));
    let (verdict, explanation) = match probe::express(node, interest).await {
        Ok(data) => {
            let (size, signature) = (data.content().len(), Signature::of(&data));
            (Verdict::Answered, format!("answered by {}: {size} bytes, {signature}", data.name()))
        }
        Err(error) => FailedInterest {
            nack: nack(error)?,
            hops: tables.routes.iter().map(|route| (hop(route, &faces), route.up)).collect(),
            lost_links: lost_links(node, &name, &faces),
            stale: tables.cached.as_ref().filter(|it| !it.fresh).map(|it| it.name.clone()),
            versions: versions(node, &name, lifetime).await?,
        }
        .verdict(),
    };
    Ok(Diagnosis {
        name: name.to_string(),
        cache: cache(&tables),
        feed: tables.feed.as_ref().map(feed),
        routes: tables.routes.iter().map(|it| route(it, &faces)).collect(),
        verdict,
        explanation,
    })
}

impl FailedInterest {
    fn verdict(&self) -> (Verdict, String) {
        if let Some((floor, newest)) = self.versions.filter(|(floor, newest)| floor >= newest) {
            let text = format!(
                "floor too high: it asks for a version above {floor}, and the newest is {newest}; \
                 wait for the writer, or ask with a lower floor"
            );
            return (Verdict::FloorAboveNewest, text);
        }
        let (verdict, cause) = self.path_verdict();
        let Some(stale) = &self.stale else { return (verdict, cause) };
        let text = format!(
            "stale cache entry: {stale} is cached but no longer fresh, and nothing fresher came; \
             `namecast peek` without --fresh reads it. Behind the cache, {cause}"
        );
        (Verdict::StaleCache, text)
    }

    fn path_verdict(&self) -> (Verdict, String) {
        let link_down = |links: String| {
            (
                Verdict::LinkDown,
                format!("link down: {links}; check that node and the network to it"),
            )
        };
        let no_route = |place: String| {
            let advice = "start its producer, or link to a node that has it with --peer";
            (
                Verdict::NoRoute,
                format!("no route: {place} knows nobody who serves this name; {advice}"),
            )
        };
        let live_hop = self.hops.iter().find(|(_, up)| *up).map(|(hop, _)| hop);
        match (live_hop, self.hops.first(), self.nack) {
            (None, Some((hop, _)), _) => link_down(format!("{hop} has stopped answering")),
            (None, None, _) | (_, _, Some(NackReason::NoRoute)) if !self.lost_links.is_empty() => {
                link_down(self.lost_links.join("; "))
            }
            (None, None, _) => no_route("this daemon".to_owned()),
            (Some(hop), _, Some(NackReason::NoRoute)) => no_route(format!("the node behind {hop}")),
            (Some(hop), _, Some(reason)) => {
                (Verdict::Refused, format!("refused: {hop} sent it back ({reason}); try again"))
            }
            (Some(hop), _, None) => {
                let besides: String =
                    self.lost_links.iter().map(|it| format!(". Also, {it}")).collect();
                let text = format!(
                    "silent producer: it went out on {hop}, and timed out; check that the \
                     producer is running and has this exact name{besides}"
                );
                (Verdict::SilentProducer, text)
            }
        }
    }
}

fn nack(error: Error) -> Result<Option<NackReason>> {
    match error {
        Error::Nack { reason, .. } => Ok(Some(reason)),
        Error::Timeout(_) => Ok(None),
        other => Err(other.into()),
    }
}

/// A feed that nobody here follows has no newest version in the tables, so it is asked for one.
async fn versions(node: &Node, name: &Name, lifetime: Duration) -> Result<Option<(u64, u64)>> {
    let Some(request) = FeedName::parse_request(name).filter(|it| it.floor > 0) else {
        return Ok(None);
    };
    let newest =
        probe::express(node, Probe::fresh(request.feed.into(), lifetime).interest()?).await;
    let newest = newest.ok().and_then(|data| FeedName::parse_version(data.name()));
    Ok(newest.map(|(_, newest)| (request.floor, newest)))
}

/// Any dialled peer might have led to the name. Of the nodes that dialled us, only its own did.
fn lost_links(node: &Node, name: &Name, faces: &[FaceInfo]) -> Vec<String> {
    let silent = |face: &&FaceInfo| !face.up && (face.dialled || face.peer == name.author());
    let silent =
        faces.iter().filter(silent).map(|face| format!("{} has stopped answering", face.uri));
    let peers = state::peers(node);
    peers.iter().filter(|peer| !peer.up).map(Peer::describe).chain(silent).collect()
}

fn cache(tables: &Explanation) -> String {
    match &tables.cached {
        Some(cached) if cached.fresh => format!("holds {}, fresh", cached.name),
        Some(cached) => format!("holds {}, stale", cached.name),
        None => "holds nothing under this name".to_owned(),
    }
}

fn feed(feed: &FeedInfo) -> String {
    let newest = feed.newest.map_or("none".to_owned(), |version| version.to_string());
    format!("followed by {} here; newest version: {newest}", feed.followers)
}

fn route(route: &RouteInfo, faces: &[FaceInfo]) -> String {
    let state = if route.up { "" } else { ", down" };
    format!("{} by {}, cost {}{state}", route.prefix, hop(route, faces), route.cost)
}

fn hop(route: &RouteInfo, faces: &[FaceInfo]) -> String {
    let uri = faces.iter().find(|face| face.id == route.face).map_or("closed", |face| &face.uri);
    format!("face {} ({uri})", route.face)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn through(up: bool, nack: Option<NackReason>) -> FailedInterest {
        FailedInterest { hops: vec![("face 1".to_owned(), up)], nack, ..FailedInterest::default() }
    }

    #[test]
    fn each_cause_has_its_own_verdict() {
        let lost_links = vec!["relay is down".to_owned()];
        for (failure, verdict) in [
            (FailedInterest::default(), Verdict::NoRoute),
            (through(true, Some(NackReason::NoRoute)), Verdict::NoRoute),
            (through(true, Some(NackReason::Congestion)), Verdict::Refused),
            (through(true, None), Verdict::SilentProducer),
            (through(false, None), Verdict::LinkDown),
            (
                FailedInterest { lost_links: lost_links.clone(), ..FailedInterest::default() },
                Verdict::LinkDown,
            ),
            (FailedInterest { lost_links, ..through(true, None) }, Verdict::SilentProducer),
            (
                FailedInterest { stale: Some(Name::EMPTY), ..FailedInterest::default() },
                Verdict::StaleCache,
            ),
            (
                FailedInterest { versions: Some((5, 5)), ..through(true, None) },
                Verdict::FloorAboveNewest,
            ),
            (
                FailedInterest { versions: Some((4, 5)), ..through(true, None) },
                Verdict::SilentProducer,
            ),
        ] {
            let (judged, explanation) = failure.verdict();
            assert_eq!(judged, verdict, "{explanation}");
        }
    }
}
