//! `collection invite`, `members` and `revoke`: who is in a collection.

use std::collections::HashSet;
use std::net::IpAddr;

use anyhow::{Result, ensure};
use namecast::{Address, Collection, Node, Permission, PublicKey, Receipt, collection};

use crate::report::{Invitation, Member, Revocation, Role};

pub(super) fn list(collection: &Collection) -> Result<Vec<Member>> {
    let (name, owner) = (collection.definition().name(), collection.definition().owner());
    ensure!(owner.is_some(), "{name} has no owner and no members: anyone may read and write it");
    let report = |collection::Member { key, permission, invite, .. }| {
        let role = match permission {
            _ if Some(key) == owner => Role::Owner,
            Permission::Write => Role::Writer,
            Permission::Read => Role::Reader,
            _ => Role::Blind,
        };
        Member { key, role, invite }
    };
    Ok(collection.members().into_iter().map(report).collect())
}

pub(super) async fn revoke(
    collection: &Collection,
    key: PublicKey,
    keep_entries: bool,
) -> Result<(Revocation, Receipt)> {
    let definition = collection.definition();
    ensure!(definition.owner() != Some(key), "that is the owner's key, which cannot be revoked");
    let (members, mut invites) = (collection.members(), collection.invites());
    let was_granted = invites.contains(&key)
        || members.iter().any(|member| member.key == key || member.invite == Some(key));
    // A slip would retire the invites, and leave in whoever was meant.
    ensure!(
        was_granted || !definition.is_private(),
        "that key is no member and no open invite here, so nothing has changed; \
         `namecast collection members` lists each member's author key, which is not its node key"
    );
    let all = collection.entries_relying_on(key);
    let (removed, receipt) = match (keep_entries, definition.is_private()) {
        (false, _) => (all, collection.revoke(key).await?),
        (true, true) => (0, collection.revoke_keeping_entries(key).await?),
        (true, false) => revoke_keeping_copies(collection, key).await?,
    };
    let open = collection.invites();
    invites.retain(|ticket| *ticket != key && !open.contains(ticket));
    let (kept, retired_invites) = (all.saturating_sub(removed), invites.len());
    Ok((Revocation { key, was_granted, removed, kept, retired_invites }, receipt))
}

/// The owner of a public collection copies only what readers see. Returns how much else goes.
async fn revoke_keeping_copies(
    collection: &Collection,
    key: PublicKey,
) -> Result<(usize, Receipt)> {
    let mut hidden = collection.entries();
    hidden.retain(|it| !it.is_line() && collection.entry(it.path()).as_ref() != Some(it));
    let receipt = collection.revoke_keeping_entries(key).await?;
    let remaining: HashSet<_> = collection.members().iter().map(|member| member.key).collect();
    Ok((hidden.iter().filter(|it| !remaining.contains(&it.author())).count(), receipt))
}

pub(super) async fn invite(
    node: &Node,
    collection: &Collection,
    addresses: Vec<Address>,
    permission: Permission,
) -> Result<Invitation> {
    let addresses = if addresses.is_empty() { reachable_addresses(node) } else { addresses };
    let addresses = addresses.iter().map(Address::to_string).collect();
    Ok(collection.invite_with(permission, addresses).await?.into())
}

/// The addresses that lead to this node's network: its peers, and its own listeners. The first
/// release refuses an invite with a WebSocket address, so those serve only if there is no other.
fn reachable_addresses(node: &Node) -> Vec<Address> {
    let reachable = |listener: Address| match listener.host().map(str::parse::<IpAddr>) {
        Some(Ok(ip)) if ip.is_unspecified() => {
            namecast::lan_addresses().into_iter().map(|ip| listener.clone().with_ip(ip)).collect()
        }
        _ => vec![listener],
    };
    let listeners = node.listeners().into_iter().flat_map(reachable);
    let peers = node.peers().into_iter().map(|peer| peer.address);
    let all = peers.chain(listeners.map(|address| address.pinned(node.key())));
    let (quic, others): (Vec<_>, Vec<_>) = all.partition(Address::is_quic);
    if quic.is_empty() { others.into_iter().filter(Address::is_websocket).collect() } else { quic }
}
