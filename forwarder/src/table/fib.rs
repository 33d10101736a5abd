//! The forwarding information base: next hops and strategies by prefix.

use std::collections::BTreeSet;

use namecast_names::Name;
use smallvec::SmallVec;

use super::prefix_map::PrefixMap;
use crate::face::FaceId;
use crate::route::{NextHop, Origin, Strategy};

/// Faces to send on, best first.
pub(crate) type Faces = SmallVec<[FaceId; 4]>;

/// A next hop. The order is that of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hop {
    pub(crate) cost: u64,
    pub(crate) origin: Origin,
    pub(crate) face: FaceId,
}

type Hops = SmallVec<[Hop; 1]>;

#[derive(Debug)]
pub(crate) struct Fib {
    routes: PrefixMap<Hops>,
    strategies: PrefixMap<Strategy>,
    /// The faces that have had a route. Applications come and go by the thousand, mostly with none.
    routed: BTreeSet<FaceId>,
}

impl Fib {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            routes: PrefixMap::new(seed),
            strategies: PrefixMap::new(seed),
            routed: BTreeSet::new(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.routes.len()
    }

    /// The allowed hops of the longest prefix of `name` that has any.
    pub(crate) fn best(&self, name: &Name, allowed: impl Fn(FaceId) -> bool) -> Faces {
        let mut choices = self.routes.matches(name).map(|(_, hops)| faces(hops.iter(), &allowed));
        choices.find(|faces| !faces.is_empty()).unwrap_or_default()
    }

    /// The allowed hops of the longest prefix of `name`, and those that clients registered for
    /// shorter ones: in NFD, a registration covers everything below it.
    pub(crate) fn all(&self, name: &Name, allowed: impl Fn(FaceId) -> bool) -> Faces {
        let hops = self.routes.matches(name).enumerate().flat_map(|(above, (_, hops))| {
            hops.iter().filter(move |hop| above == 0 || hop.origin == Origin::Registered)
        });
        faces(hops, allowed)
    }

    /// The longest prefix of `name` that has a route, and its hops.
    pub(crate) fn longest<'a>(&'a self, name: &'a Name) -> Option<(&'a Name, &'a [Hop])> {
        self.routes.matches(name).next().map(|(prefix, hops)| (prefix, hops.as_slice()))
    }

    /// Every prefix with its hops, in order.
    pub(crate) fn entries(&self) -> Vec<(&Name, &[Hop])> {
        let mut entries: Vec<_> = self.routes.iter().map(|(name, hops)| (name, &**hops)).collect();
        entries.sort_unstable();
        entries
    }

    /// The hops that `origin` has given exactly `prefix`.
    pub(crate) fn hops(&self, prefix: &Name, origin: Origin) -> Vec<NextHop> {
        let hops = self.routes.get(prefix.as_bytes()).into_iter().flatten();
        hops.filter(|hop| hop.origin == origin)
            .map(|&Hop { face, cost, .. }| NextHop { face, cost })
            .collect()
    }

    /// Replaces the hops that `origin` has given `prefix`, and says whether that changed any.
    pub(crate) fn set(
        &mut self,
        prefix: &Name,
        origin: Origin,
        hops: impl Iterator<Item = NextHop>,
    ) -> bool {
        self.edit(prefix, |all| {
            all.retain(|hop| hop.origin != origin);
            all.extend(hops.map(|NextHop { face, cost }| Hop { cost, origin, face }));
        })
    }

    pub(crate) fn has_routed(&self, face: FaceId) -> bool {
        self.routed.contains(&face)
    }

    /// Removes every route through `face`, and returns their prefixes.
    pub(crate) fn remove_face(&mut self, face: FaceId) -> Vec<Name> {
        if !self.has_routed(face) {
            return Vec::new();
        }
        let through = self.routes.iter().filter(|(_, hops)| hops.iter().any(|it| it.face == face));
        let prefixes: Vec<_> = through.map(|(prefix, _)| prefix.clone()).collect();
        for prefix in &prefixes {
            self.edit(prefix, |hops| hops.retain(|hop| hop.face != face));
        }
        self.routed.remove(&face);
        prefixes
    }

    pub(crate) fn strategy(&self, name: &Name) -> Strategy {
        self.strategies.matches(name).next().map(|(_, &strategy)| strategy).unwrap_or_default()
    }

    /// The prefixes that have a strategy of their own, in order.
    pub(crate) fn strategies(&self) -> Vec<(&Name, Strategy)> {
        let mut all: Vec<_> = self.strategies.iter().map(|(name, &it)| (name, it)).collect();
        all.sort_unstable_by_key(|&(name, _)| name);
        all
    }

    /// How many prefixes other than `prefix` have a strategy of their own.
    pub(crate) fn strategies_besides(&self, prefix: &Name) -> usize {
        self.strategies.len() - usize::from(self.strategies.get(prefix.as_bytes()).is_some())
    }

    /// With `None`, the prefix follows its ancestors again.
    pub(crate) fn set_strategy(&mut self, prefix: &Name, strategy: Option<Strategy>) {
        match strategy {
            Some(strategy) => self.strategies.insert(prefix.detached(), strategy),
            None => self.strategies.remove(prefix.as_bytes()),
        }
    }

    fn edit(&mut self, prefix: &Name, change: impl FnOnce(&mut Hops)) -> bool {
        let before = self.routes.get(prefix.as_bytes()).cloned().unwrap_or_default();
        let mut hops = before.clone();
        change(&mut hops);
        hops.sort_unstable();
        let changed = hops != before;
        if hops.is_empty() {
            self.routes.remove(prefix.as_bytes());
        } else if changed {
            self.routed.extend(hops.iter().map(|hop| hop.face));
            self.routes.insert(prefix.detached(), hops);
        }
        changed
    }
}

fn faces<'a>(hops: impl Iterator<Item = &'a Hop>, allowed: impl Fn(FaceId) -> bool) -> Faces {
    let mut faces = Faces::new();
    for hop in hops {
        if !faces.contains(&hop.face) && allowed(hop.face) {
            faces.push(hop.face);
        }
    }
    faces
}
