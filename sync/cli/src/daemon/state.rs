//! `status`, `faces` and `ls`: the node's tables as reports.

use std::collections::BTreeMap;

use namecast::collection::Definition;
use namecast::{Component, FeedName, Inspection, Name, Node, Overview, PeerState, PunchError};
use namecast_forwarder::{CachedInfo, FaceInfo};

use super::DaemonState;
use crate::args::Source;
use crate::report::{Face, Item, Link, Listing, Peer, Punch, Status};

/// The most callers that `status` names. `faces` lists them all.
const MAX_CALLERS: usize = 32;

pub(super) fn status(daemon: &DaemonState) -> Status {
    status_with(daemon, &daemon.node.inspect(|it| it.overview()))
}

pub(super) fn status_with(daemon: &DaemonState, overview: &Overview) -> Status {
    let DaemonState { ref node, leaf, direct, started, metrics, .. } = *daemon;
    let (links, callers) = (overview.direct.clone(), callers(node, overview));
    let conflict = overview.key_conflict.as_ref().map(ToString::to_string);
    let failed = |(peer, error): (_, PunchError)| Punch { peer, error: error.to_string() };
    Status {
        node: node.key(),
        author: node.author().public(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        root: node.root().clone(),
        leaf,
        uptime_s: started.elapsed().as_secs(),
        locked_s: node.time_locked().as_secs_f64(),
        listen: node.listeners(),
        metrics,
        peers: peers(node),
        callers: callers.len(),
        newest_callers: callers.into_iter().take(MAX_CALLERS).collect(),
        refused: overview.refused.iter().cloned().map(Into::into).collect(),
        direct,
        observed: links.observed,
        direct_links: links.faces.len(),
        mesh: links.mesh,
        failed_punches: links.failures.into_iter().map(failed).collect(),
        collections: node.stored_collections().len(),
        warnings: conflict.into_iter().chain(daemon.reloader.warning()).collect(),
        forwarder: node.inspect(|it| it.forwarder.status()),
    }
}

pub(super) fn peers(node: &Node) -> Vec<Peer> {
    let report = |peer: namecast::Peer| {
        let error = match &peer.state {
            PeerState::Failed { reason } => Some(reason.to_string()),
            _ => node.refusal(&peer).map(|refusal| refusal.to_string()),
        };
        let up = error.is_none() && matches!(peer.state, PeerState::Connected { .. });
        Peer { up, error, address: peer.address }
    };
    node.peers().into_iter().map(report).collect()
}

/// The links that others have dialled over the network, and that are in use, the newest first.
fn callers(node: &Node, overview: &Overview) -> Vec<Link> {
    let is_served = |face: &FaceInfo| face.up && !overview.refusals.contains_key(&face.id);
    let faces = node.inspect(|it| it.forwarder.faces()).into_iter().rev();
    let faces = faces.filter(|face| !face.dialled && !face.local && is_served(face));
    faces.map(|FaceInfo { peer, uri, .. }| Link { peer, uri }).collect()
}

pub(super) fn faces(node: &Node) -> Vec<Face> {
    let (faces, Overview { mut features, direct, mut refusals, .. }) =
        node.inspect(|it| (it.forwarder.faces(), it.overview()));
    let report = |face: FaceInfo| {
        let features = features.remove(&face.id).unwrap_or_default();
        let (direct, refusal) = (direct.faces.contains(&face.id), refusals.remove(&face.id));
        Face::new(face, features, direct, refusal)
    };
    faces.into_iter().map(report).collect()
}

pub(super) fn namespace(node: &Node, prefix: &Source) -> Vec<Listing> {
    let collections = node.inspect(|it| it.overview().collections).into_iter().map(|info| {
        let slice = info.definition.slice().to_string();
        Listing {
            name: info.definition.name().to_owned(),
            place: place(node.root(), &info.definition),
            item: Item::Collection { slice, entries: info.root.map(|_| info.entries) },
        }
    });
    match prefix {
        Source::Plain(start) => collections.filter(|it| it.name.starts_with(start)).collect(),
        Source::Named(prefix) => {
            let collections = collections.filter(|it| it.place.starts_with(prefix));
            collections.chain(names(node, prefix)).collect()
        }
    }
}

/// Packets name a collection by its hash, so the tree files it by its plain name instead.
fn place(root: &Name, definition: &Definition) -> Name {
    root.child(Component::keyword("sync")).join(&definition.name().split('/').collect())
}

fn names(node: &Node, prefix: &Name) -> Vec<Listing> {
    let (routes, followed, cached, pending) =
        node.inspect(|Inspection { forwarder: it, now, .. }| {
            (it.routes(), it.feeds(prefix), it.cached(now, prefix), it.pending(prefix))
        });
    // A feed that nobody follows shows only in the route to its writer.
    let routed = routes.into_iter().filter(|route| route.prefix.starts_with(prefix));
    let routed = routed.filter_map(|route| Some((route.prefix.try_into().ok()?, (None, 0))));
    let followed = followed.into_iter().map(|feed| (feed.name, (feed.newest, feed.followers)));
    let mut feeds: BTreeMap<FeedName, (Option<u64>, usize)> = routed.chain(followed).collect();

    let mut listings = Vec::new();
    for CachedInfo { name, bytes, fresh, .. } in cached {
        let known = FeedName::parse_version(&name);
        match known.and_then(|(feed, version)| Some((feeds.get_mut(&feed)?, version))) {
            Some(((newest, _), version)) => *newest = Some(version).max(*newest),
            None => listings.push(Listing::named(name, Item::Cached { bytes, fresh })),
        }
    }
    listings.extend(feeds.into_iter().map(|(feed, (version, followers))| {
        let item = Item::Feed { author: feed.author(), version, followers };
        Listing::named(feed.into(), item)
    }));
    listings.extend(pending.into_iter().map(|interest| {
        Listing::named(interest.name, Item::Pending { waiting: interest.downstream.len() })
    }));
    listings
}
