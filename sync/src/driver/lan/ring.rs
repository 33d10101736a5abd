//! Which of the LAN's nodes to link to.
//!
//! Nodes stand in a ring by key. Each links to the next, which keeps the mesh connected, and to
//! two further round, which keeps paths short and bridges a crash. Three links out make three
//! links in, so no node has more than six.

use namecast_names::PublicKey;

/// The most nodes that one node dials, counting those that do not answer.
const MAX_DIALLED: usize = 16;

/// The nodes that `own` should have links to, given all the `others` in order of key.
///
/// One that `fails` keeps its place, since it may come back, and the next is chosen as well.
pub(super) fn neighbours(
    own: PublicKey,
    others: &[PublicKey],
    fails: impl Fn(PublicKey) -> bool,
) -> Vec<PublicKey> {
    let (before, after) = others.split_at(others.partition_point(|other| *other < own));
    let step = (others.len() as f64).cbrt().ceil().max(2.0) as usize;
    let distances = [1, step, step * step];
    let mut distance = 1;
    let is_chosen = |other: &PublicKey| {
        let chosen = distances.contains(&distance);
        distance += usize::from(!fails(*other));
        chosen
    };
    after.iter().chain(before).copied().filter(is_chosen).take(MAX_DIALLED).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;

    type Mesh = BTreeMap<PublicKey, BTreeSet<PublicKey>>;

    /// The links among `count` nodes, of which the `dead` are still announced.
    fn mesh(count: u8, dead: impl Fn(u8) -> bool) -> Mesh {
        let nodes: Vec<_> = (0..count).map(|n| PublicKey::from_bytes([n; 32])).collect();
        let fails = |node: PublicKey| dead(node.as_bytes()[0]);
        let mut mesh = Mesh::new();
        for &own in nodes.iter().filter(|node| !fails(**node)) {
            let others: Vec<_> = nodes.iter().copied().filter(|node| *node != own).collect();
            for other in neighbours(own, &others, fails).into_iter().filter(|node| !fails(*node)) {
                mesh.entry(own).or_default().insert(other);
                mesh.entry(other).or_default().insert(own);
            }
        }
        mesh
    }

    fn reached_within(mesh: &Mesh, hops: usize) -> usize {
        let mut reached: BTreeSet<_> = mesh.keys().take(1).copied().collect();
        for _ in 0..hops {
            reached.extend(reached.clone().iter().flat_map(|node| &mesh[node]));
        }
        reached.len()
    }

    #[test]
    fn any_number_of_nodes_is_connected_by_short_paths_with_six_links_each_at_most() {
        for count in 2..=100 {
            let mesh = mesh(count, |_| false);
            assert!(mesh.values().all(|links| links.len() <= 6), "{count}");
            assert_eq!(reached_within(&mesh, 6), usize::from(count));
        }
    }

    #[test]
    fn the_ring_closes_over_nodes_that_do_not_answer() {
        let mesh = mesh(60, |n| n % 6 != 0);
        assert!(mesh.values().all(|links| links.len() <= 6));
        assert_eq!(reached_within(&mesh, 10), 10);
    }
}
