//! `status`, `faces` and `ls`: the node's tables as reports.

use std::collections::BTreeSet;
use std::time::Instant;

use namecast::collection::Definition;
use namecast::{FeedName, Inspection, Name, Node, PeerState};
use namecast_names::Component;

use crate::args::Source;
use crate::report::{Face, Item, Listing, Peer, Status};

pub(super) fn status(node: &Node, leaf: bool, started: Instant) -> Status {
    Status {
        node: node.key(),
        author: node.author().public(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        root: node.root().clone(),
        leaf,
        uptime_s: started.elapsed().as_secs(),
        listen: node.listeners(),
        peers: peers(node),
        collections: node.inspect(|it| it.overview().collections.len()),
        forwarder: node.inspect(|it| it.forwarder.status()),
    }
}

pub(super) fn peers(node: &Node) -> Vec<Peer> {
    let report = |peer: namecast::Peer| Peer {
        up: matches!(peer.state, PeerState::Connected { .. }),
        error: match peer.state {
            PeerState::Failed { reason } => Some(reason.to_string()),
            _ => None,
        },
        address: peer.address,
    };
    node.peers().into_iter().map(report).collect()
}

pub(super) fn faces(node: &Node) -> Vec<Face> {
    node.inspect(|it| it.forwarder.faces()).into_iter().map(Face::from).collect()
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

fn names(node: &Node, prefix: &Name) -> impl Iterator<Item = Listing> {
    let (feeds, cached, pending) = node.inspect(|Inspection { forwarder, now, .. }| {
        (forwarder.feeds(prefix), forwarder.cached(now, prefix), forwarder.pending(prefix))
    });
    let live: BTreeSet<_> = feeds.iter().map(|feed| feed.name.clone()).collect();
    let feeds = feeds.into_iter().map(|feed| {
        let (author, followers) = (feed.name.author(), feed.followers);
        Listing::named(feed.name.into(), Item::Feed { author, version: feed.newest, followers })
    });
    // A feed's own line stands for its versions.
    let cached = cached.into_iter().filter(move |packet| {
        FeedName::parse_version(&packet.name).is_none_or(|(feed, _)| !live.contains(&feed))
    });
    let cached =
        cached.map(|it| Listing::named(it.name, Item::Cached { bytes: it.bytes, fresh: it.fresh }));
    let pending = pending
        .into_iter()
        .map(|it| Listing::named(it.name, Item::Pending { waiting: it.downstream.len() }));
    feeds.chain(cached).chain(pending)
}
