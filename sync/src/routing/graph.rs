//! The routers' links, and the shortest paths over them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use namecast_names::PublicKey;

/// One router's neighbours, each with the round trip that it measured, in microseconds.
pub(super) type Adjacencies = BTreeMap<PublicKey, u32>;

/// The best way to each other router that can be reached.
pub(super) type Paths = BTreeMap<PublicKey, ShortestPath>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ShortestPath {
    /// The round trip in microseconds.
    pub(super) cost: u64,
    /// The first hop.
    pub(super) via: PublicKey,
}

/// Dijkstra's algorithm. A link counts only if both ends list it, and costs the mean of what
/// they say, so that every router sees the same graph.
pub(super) fn shortest_paths(graph: &BTreeMap<PublicKey, Adjacencies>, from: PublicKey) -> Paths {
    let links_of = |router: PublicKey| {
        graph.get(&router).into_iter().flatten().filter_map(move |(&far, &there)| {
            let back = *graph.get(&far)?.get(&router)?;
            Some((far, u64::from(there.midpoint(back).max(1))))
        })
    };
    let mut frontier: BinaryHeap<_> =
        links_of(from).map(|(via, cost)| Reverse((ShortestPath { cost, via }, via))).collect();
    let mut paths = Paths::new();
    while let Some(Reverse((path, router))) = frontier.pop() {
        if router == from || paths.contains_key(&router) {
            continue;
        }
        paths.insert(router, path);
        let onward = links_of(router).filter(|(far, _)| !paths.contains_key(far));
        frontier
            .extend(onward.map(|(far, cost)| {
                Reverse((ShortestPath { cost: path.cost + cost, ..path }, far))
            }));
    }
    paths
}

/// The router that a ring position belongs to: the first at or after it, going round. A router
/// is placed at the first eight bytes of its key, so the order of keys is the order on the ring.
pub(super) fn rendezvous(paths: &Paths, own: PublicKey, position: u64) -> PublicKey {
    let mut start = [0; 32];
    start[..8].copy_from_slice(&position.to_be_bytes());
    let start = PublicKey::from_bytes(start);
    let other = paths.range(start..).chain(paths).next().map_or(own, |(&router, _)| router);
    std::cmp::min_by_key(own, other, |&router| (router < start, router))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(byte: u8) -> PublicKey {
        PublicKey::from_bytes([byte; 32])
    }

    fn paths(listed: &[(u8, u8, u32)]) -> Paths {
        let mut graph = BTreeMap::<_, Adjacencies>::new();
        for &(from, to, cost) in listed {
            graph.entry(key(from)).or_default().insert(key(to), cost);
        }
        shortest_paths(&graph, key(1))
    }

    #[test]
    fn two_quick_links_beat_a_slow_one() {
        let paths = paths(&[(1, 2, 4), (2, 1, 6), (2, 3, 5), (3, 2, 5), (1, 3, 11), (3, 1, 11)]);
        assert_eq!(paths[&key(3)], ShortestPath { cost: 10, via: key(2) });
    }

    #[test]
    fn a_link_that_only_one_end_lists_does_not_count() {
        let paths = paths(&[(1, 2, 5), (2, 1, 5), (2, 3, 5), (4, 2, 5), (3, 4, 5), (4, 3, 5)]);
        assert_eq!(paths.into_keys().collect::<Vec<_>>(), [key(2)]);
    }

    #[test]
    fn a_position_belongs_to_the_next_router_round_the_ring() {
        let paths = paths(&[(1, 3, 5), (3, 1, 5), (1, 5, 5), (5, 1, 5)]);
        for (position, router) in [(0, 1), (2, 3), (3, 3), (4, 5), (6, 1)] {
            let position = u64::from_be_bytes([position; 8]);
            assert_eq!(rendezvous(&paths, key(1), position), key(router));
        }
    }
}
