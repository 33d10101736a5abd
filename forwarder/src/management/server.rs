//! Carries out the commands of local clients.

use std::collections::BTreeSet;
use std::time::Duration;

use namecast_names::{Data, Name};
use tracing::debug;

use super::codec::{ControlResponse, Parameters, Verb, strategy_name};
use crate::face::FaceId;
use crate::output::Output;
use crate::plane::Plane;
use crate::route::{NextHop, Origin, Strategy};
use crate::table::Quota;
use crate::time::Instant;
use crate::timers::Timers;

/// The most bytes in a prefix that a command names.
const MAX_PREFIX: usize = 2048;

/// The most prefixes with a strategy of their own.
const MAX_STRATEGIES: usize = 4096;

/// NFD's default flags: the route covers the names below its prefix.
pub(super) const CHILD_INHERIT: u64 = 1;

#[derive(Debug)]
pub(crate) struct ManagementServer {
    registrations: BTreeSet<(FaceId, Name)>,
    /// When those that have an expiration period end.
    timers: Timers<(FaceId, Name)>,
    quota: Quota,
}

impl ManagementServer {
    pub(crate) fn new(plane: &Plane) -> Self {
        let limits = plane.config.limits;
        let quota = Quota::new(limits.registrations, limits.registrations_per_face);
        Self { registrations: BTreeSet::new(), timers: Timers::default(), quota }
    }

    /// Carries out the command of this name, and returns the reply.
    pub(crate) fn on_command(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        from: FaceId,
        command: &Name,
    ) -> Option<Data> {
        let content = match self.carry_out(plane, now, from, command) {
            Ok(outcome) => ControlResponse::new(ControlResponse::OK, "OK").encode(Some(&outcome)),
            Err(status) => {
                debug!("refused a command on face {from}: {}", status.text);
                status.encode(None)
            }
        };
        Data::builder(command).content(&content).seal().ok()
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        self.timers.next_deadline()
    }

    pub(crate) fn handle_timeout(&mut self, plane: &mut Plane, now: Instant) {
        while let Some((face, prefix)) = self.timers.pop_due(now) {
            self.unregister(plane, face, prefix);
        }
    }

    pub(crate) fn remove_face(&mut self, plane: &mut Plane, face: FaceId) {
        let after = self.registrations.range((face, Name::EMPTY)..);
        for (_, prefix) in after.take_while(|key| key.0 == face).cloned().collect::<Vec<_>>() {
            self.unregister(plane, face, prefix);
        }
        self.quota.remove_face(face);
    }

    fn carry_out(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        from: FaceId,
        command: &Name,
    ) -> Result<Parameters, ControlResponse> {
        if !plane.links.get(from).is_some_and(|face| face.is_client()) {
            return Err(ControlResponse::not_local());
        }
        let verb =
            Verb::of(command).ok_or_else(|| ControlResponse::new(501, "unsupported command"))?;
        let asked = Parameters::of(command)
            .map_err(|error| ControlResponse::new(400, &error.to_string()))?;
        let prefix =
            asked.name.clone().ok_or_else(|| ControlResponse::new(400, "the name is missing"))?;
        if prefix.as_bytes().len() > MAX_PREFIX {
            return Err(ControlResponse::new(
                414,
                &format!("a prefix is at most {MAX_PREFIX} bytes"),
            ));
        }
        let face = asked.face.filter(|&id| id != 0).map_or(from, FaceId);
        let named = Parameters { name: asked.name, ..Parameters::default() };
        let route =
            Parameters { face: Some(face.0), origin: asked.origin.or(Some(0)), ..named.clone() };
        match verb {
            Verb::Register => {
                let Parameters { cost, flags, expiration_ms, .. } = asked;
                let expires = expiration_ms.map(|period| now + Duration::from_millis(period));
                self.register(plane, NextHop { face, cost: cost.unwrap_or(0) }, prefix, expires)?;
                let (cost, flags) = (cost.or(Some(0)), flags.or(Some(CHILD_INHERIT)));
                Ok(Parameters { cost, flags, expiration_ms, ..route })
            }
            Verb::Unregister => {
                self.unregister(plane, face, prefix);
                Ok(route)
            }
            Verb::SetStrategy => {
                let strategy = set_strategy(plane, &prefix, asked.strategy.unwrap_or_default())?;
                Ok(Parameters { strategy: Some(strategy_name(strategy)), ..named })
            }
            Verb::UnsetStrategy => {
                plane.fib.set_strategy(&prefix, None);
                Ok(named)
            }
        }
    }

    fn register(
        &mut self,
        plane: &mut Plane,
        hop: NextHop,
        prefix: Name,
        expires: Option<Instant>,
    ) -> Result<(), ControlResponse> {
        plane
            .links
            .get(hop.face)
            .ok_or_else(|| ControlResponse::new(410, "there is no such face"))?;
        let key = (hop.face, prefix.clone());
        let known = self.registrations.contains(&key);
        if !known && !self.quota.admit(hop.face, prefix.as_bytes().len()) {
            plane.counters().over_limit += 1;
            return Err(ControlResponse::new(503, "too many prefixes are registered"));
        }
        self.timers.set(key.clone(), expires);
        self.registrations.insert(key);
        if !known {
            debug!("registered {prefix} on face {}", hop.face);
        }
        set_hop(plane, prefix, hop.face, Some(hop));
        Ok(())
    }

    fn unregister(&mut self, plane: &mut Plane, face: FaceId, prefix: Name) {
        let key = (face, prefix.clone());
        if self.registrations.remove(&key) {
            self.timers.set(key, None);
            self.quota.release(face, prefix.as_bytes().len());
            debug!("unregistered {prefix} on face {face}");
            set_hop(plane, prefix, face, None);
        }
    }
}

/// Replaces the registered hop of `face`, and reports if it is the prefix's first or last.
fn set_hop(plane: &mut Plane, prefix: Name, face: FaceId, hop: Option<NextHop>) {
    let mut hops = plane.fib.hops(&prefix, Origin::Registered);
    let first = hops.is_empty();
    hops.retain(|other| other.face != face);
    hops.extend(hop);
    plane.set_routes(&prefix, Origin::Registered, &hops);
    if first {
        plane.links.emit(Output::Registered { prefix });
    } else if hops.is_empty() {
        plane.links.emit(Output::Unregistered { prefix });
    }
}

fn set_strategy(
    plane: &mut Plane,
    prefix: &Name,
    asked: Name,
) -> Result<Strategy, ControlResponse> {
    let strategy = [Strategy::BestRoute, Strategy::Multicast]
        .into_iter()
        .find(|&strategy| asked.starts_with(&strategy_name(strategy)))
        .ok_or_else(|| ControlResponse::new(404, "the strategies are best-route and multicast"))?;
    if plane.fib.strategies_besides(prefix) >= MAX_STRATEGIES {
        plane.counters().over_limit += 1;
        return Err(ControlResponse::new(503, "too many prefixes have a strategy"));
    }
    plane.fib.set_strategy(prefix, Some(strategy));
    Ok(strategy)
}
