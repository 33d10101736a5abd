//! Finds the collection that a name, slice hash or invite stands for.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use namecast::collection::CollectionError;
use namecast::collection::{Definition, Invite};
use namecast::{Collection, Node, NodeBuilder, PeerState, SliceHash};

/// The longest that a command waits for a replica to catch up. A large one may take longer.
const SYNC_TIMEOUT: Duration = Duration::from_secs(10);

/// The longest that a search waits for the first link of a daemon that has just started.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

/// How long a replica that is still empty waits for another to answer, and how often it looks.
const ANSWER_TIME: Duration = Duration::from_secs(5);
const RECHECK: Duration = Duration::from_millis(100);

const HASH_DIGITS: usize = 52;

/// The collection that a command names, before it is joined.
pub(crate) enum Named {
    Invite(Box<Invite>),
    Definition(Definition),
    /// No node is known to use the name, so it means a new, open collection.
    Unknown(Definition),
}

impl Named {
    /// What a name, slice hash or invite stands for on `node`.
    pub(crate) async fn resolve(node: &Node, name: &str) -> Result<Self> {
        if let Some(invite) = parse_invite(name)? {
            return Ok(Self::Invite(invite.into()));
        }
        let known = match kept(node, name)? {
            None => find(node, name).await?,
            kept => kept,
        };
        Ok(known.map_or_else(|| Self::Unknown(name.into()), Self::Definition))
    }

    pub(super) fn exists(&self) -> bool {
        !matches!(self, Self::Unknown(_))
    }

    pub(crate) fn definition(&self) -> &Definition {
        match self {
            Self::Invite(invite) => invite.definition(),
            Self::Definition(definition) | Self::Unknown(definition) => definition,
        }
    }

    pub(crate) async fn join(&self, node: &Node) -> Result<Collection> {
        match self {
            Self::Invite(invite) => accept(node, invite).await,
            Self::Definition(definition) | Self::Unknown(definition) => {
                Ok(caught_up(node, node.collection(definition.clone()).await?).await)
            }
        }
    }
}

/// Only catching up shows that a private invite is void. It then leaves no new replica behind.
async fn accept(node: &Node, invite: &Invite) -> Result<Collection> {
    let was_kept = node.stored_collections().contains(invite.definition());
    let collection = caught_up(node, node.accept(invite).await?).await;
    if invite.ticket().is_none() || !invite.definition().is_private() {
        return Ok(collection);
    }
    if node.peers().iter().any(|peer| matches!(peer.state, PeerState::Connected { .. })) {
        _ = tokio::time::timeout(ANSWER_TIME, is_answered(&collection)).await;
    }
    if collection.members().iter().any(|it| it.key == node.author().public()) {
        return Ok(collection);
    }
    if !was_kept {
        collection.forget().await?;
    }
    Err(CollectionError::NoGrant.into())
}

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
    let is_invite = name.trim_start_matches('\u{feff}').trim_start().starts_with(Invite::PREFIX);
    Ok(is_invite.then(|| Invite::parse(name)).transpose()?)
}

pub(super) async fn join(node: &Node, name: &str) -> Result<Collection> {
    Named::resolve(node, name).await?.join(node).await
}

/// As [`join`], for what only an owner can do. A mistyped name then leaves no collection behind.
pub(super) async fn join_owned(node: &Node, name: &str) -> Result<Collection> {
    let named = Named::resolve(node, name).await?;
    ensure!(
        named.definition().owner().is_some(),
        "no collection called {} has an owner, and only a collection's owner can grant or \
         revoke; see `namecast collection ls`",
        named.definition().name()
    );
    named.join(node).await
}

/// The one collection that the network knows by a name or slice hash, if any.
async fn find(node: &Node, name: &str) -> Result<Option<Definition>> {
    if node.peers().iter().any(|peer| matches!(peer.state, PeerState::Connecting)) {
        _ = tokio::time::timeout(CONNECT_TIMEOUT, node.connected()).await;
    }
    let describe = |definition: &Definition| {
        let owner = definition.owner().map_or("open".to_owned(), |key| format!("owned by {key}"));
        let retention = definition.retention().map(|span| format!(", retention {span:?}"));
        let trimmable = if definition.allows_trimming() { ", trimmable" } else { "" };
        format!("{} ({owner}{}{trimmable})", definition.slice(), retention.unwrap_or_default())
    };
    match &node.find_collections(name).await[..] {
        [] if name.parse::<SliceHash>().is_ok() => bail!(
            "nobody within reach has the collection with the slice hash {name}; check the peers \
             in `namecast status`, or use an invite"
        ),
        [] if Invite::parse(&format!("{}{name}", Invite::PREFIX)).is_ok() => {
            bail!("that is an invite without its start; put `{}` in front", Invite::PREFIX)
        }
        [] if resembles_hash(name) => bail!(
            "{name} looks like a slice hash, but a whole one has {HASH_DIGITS} digits; for a new \
             collection of that name, use `namecast collection create`"
        ),
        [] => Ok(None),
        [definition] => Ok(Some(definition.clone())),
        several => bail!(
            "several collections are called {name}; use the slice hash of one: {}",
            several.iter().map(describe).collect::<Vec<_>>().join(", ")
        ),
    }
}

fn resembles_hash(name: &str) -> bool {
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'v');
    // Without a letter past `f`, it is more likely a name in hexadecimal.
    let is_hex = name.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.len().abs_diff(HASH_DIGITS) <= 8 && name.bytes().all(is_digit) && !is_hex
}

/// Lets a new replica fetch what others hold, or reads would miss it and writes would lose to it.
pub(super) async fn caught_up(node: &Node, collection: Collection) -> Collection {
    let faces = node.inspect(|it| it.forwarder.faces());
    if !node.peers().is_empty() || faces.iter().any(|face| face.peer.is_some()) {
        _ = tokio::time::timeout(SYNC_TIMEOUT, collection.synced()).await;
    }
    collection
}

/// A new link may take longer to come up than a replica waits before it says that it is alone.
pub(super) async fn is_answered(collection: &Collection) -> bool {
    let end = Instant::now() + if collection.is_empty() { ANSWER_TIME } else { Duration::ZERO };
    while !collection.synced().await {
        if Instant::now() >= end {
            return false;
        }
        tokio::time::sleep(RECHECK).await;
    }
    true
}

/// A leaf of `node` that has no store, and its replica of the collection.
pub(super) async fn temporary_leaf(node: &Node, name: &str) -> Result<(Node, Collection)> {
    let named = Named::resolve(node, name).await?;
    let own_socket = node.listeners().into_iter().filter(|address| address.host().is_none());
    let mut leaf = own_socket.fold(Node::builder(), NodeBuilder::peer).root(node.root().clone());
    if named.definition().is_private() {
        leaf = leaf.author(node.author().clone());
    }
    let leaf = leaf.start().await?;
    leaf.connected().await;
    let collection = match named {
        // The grant is left out: accepting it is a write, which a read must not make.
        Named::Invite(invite) => {
            leaf.accept(&Invite::new(invite.definition().clone(), invite.addresses().to_vec()))
                .await?
        }
        Named::Definition(definition) | Named::Unknown(definition) => {
            leaf.collection(definition).await?
        }
    };
    Ok((leaf, collection))
}
