//! Finds the collection that a name, slice hash or invite stands for.

use std::time::Duration;

use anyhow::{Result, bail};
use namecast::collection::{Definition, Invite};
use namecast::{Collection, Node, NodeBuilder};

/// The longest that a command waits for a replica to catch up, which a large one may not have.
const CATCHING_UP: Duration = Duration::from_secs(10);

/// The kept collection that a name, slice hash or invite stands for.
pub(super) fn kept(node: &Node, name: &str) -> Result<Option<Definition>> {
    let slice = match parse_invite(name)? {
        Some(invite) => Some(invite.definition().slice()),
        None => name.parse().ok(),
    };
    let mut kept = node.stored_collections();
    kept.retain(|it| it.name() == name || Some(it.slice()) == slice);
    if kept.len() > 1 {
        bail!(
            "several collections are called {name}; use a slice hash from `namecast collection ls`"
        );
    }
    Ok(kept.pop())
}

fn parse_invite(name: &str) -> Result<Option<Invite>> {
    Ok(name.trim_start().starts_with(Invite::PREFIX).then(|| Invite::parse(name)).transpose()?)
}

pub(super) async fn join(node: &Node, name: &str) -> Result<Collection> {
    let collection = match parse_invite(name)? {
        Some(invite) => node.accept(&invite).await?,
        None => node.collection(kept(node, name)?.unwrap_or_else(|| name.into())).await?,
    };
    Ok(caught_up(node, collection).await)
}

/// Lets a new replica fetch what others hold, or reads would miss it and writes would lose to it.
pub(super) async fn caught_up(node: &Node, collection: Collection) -> Collection {
    let faces = node.inspect(|it| it.forwarder.faces());
    if !node.peers().is_empty() || faces.iter().any(|face| face.peer.is_some()) {
        _ = tokio::time::timeout(CATCHING_UP, collection.synced()).await;
    }
    collection
}

/// A leaf of `node` that has no store, and its replica of the collection.
pub(super) async fn visitor(node: &Node, name: &str) -> Result<(Node, Collection)> {
    let own_socket = node.listeners().into_iter().filter(|address| address.host().is_none());
    let visitor = own_socket.fold(Node::builder(), NodeBuilder::peer).root(node.root().clone());
    let visitor = visitor.start().await?;
    visitor.connected().await;
    let collection = match parse_invite(name)? {
        // Taking up a grant is a write, and a visitor's key is thrown away.
        Some(invite) => {
            visitor
                .accept(&Invite::new(invite.definition().clone(), invite.addresses().to_vec()))
                .await?
        }
        None => visitor.collection(name).await?,
    };
    Ok((visitor, collection))
}
