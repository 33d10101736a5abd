//! Sends commands to a forwarder that this one has dialled, until it answers them, and renews
//! the registrations that it may lose.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use namecast_names::{Data, Interest, Keypair, NackReason, Name, Packet};
use tracing::{debug, warn};

use super::codec::{ControlResponse, Parameters, Verb, strategy_name};
use crate::backoff::Backoff;
use crate::face::{FaceId, Transport, UplinkState};
use crate::link::{Face, Headers};
use crate::plane::Plane;
use crate::route::Strategy;
use crate::time::Instant;
use crate::timers::Timers;

/// How long a command waits for its reply.
const RETRY: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(32));

/// Over UDP nothing tells us that NFD has restarted, or has closed our face for being idle.
const RENEWAL: Duration = Duration::from_secs(15);
/// Nor does anything tell NFD that we have gone, so a route over UDP expires unless renewed.
const LEASE: Duration = Duration::from_secs(60);

/// A command is known by its face and its name before signing, which its reply starts with.
type CommandKey = (FaceId, Name);

/// The components of a command's name up to and including its parameters.
const UNSIGNED_LEN: usize = 5;

#[derive(Debug)]
pub(crate) struct ManagementClient {
    /// NFD wants each signer's times to rise, so nodes cannot share the anonymous digest signature.
    key: Keypair,
    /// The driver's time since the Unix epoch. NFD refuses a command that is signed far from it.
    pub(crate) wall_clock: Option<fn() -> Duration>,
    last_signed_ms: u64,
    /// The commands that await a reply or their renewal.
    commands: BTreeMap<CommandKey, PendingCommand>,
    timers: Timers<CommandKey>,
    /// The prefixes that only a remote forwarder's operator can make multicast. They are logged
    /// once it has answered, and so is known to be there.
    advice: BTreeSet<(FaceId, Name)>,
}

#[derive(Debug)]
struct PendingCommand {
    verb: Verb,
    prefix: Name,
    leased: bool,
    /// How often it has been sent since it last succeeded.
    tries: u32,
    reported: bool,
}

impl ManagementClient {
    pub(crate) fn new(key: Keypair, wall_clock: Option<fn() -> Duration>) -> Self {
        Self {
            key,
            wall_clock,
            last_signed_ms: 0,
            commands: BTreeMap::new(),
            timers: Timers::default(),
            advice: BTreeSet::new(),
        }
    }

    /// Registers `prefix` on `face`, or unregisters it.
    pub(crate) fn register(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        face: FaceId,
        prefix: &Name,
        on: bool,
    ) {
        let leased = plane.links.get(face).is_some_and(|it| it.spec.transport == Transport::Udp);
        let named = Parameters { name: Some(prefix.clone()), ..Parameters::default() };
        let expiration_ms = leased.then_some(LEASE.as_millis() as u64);
        let register = (Verb::Register, Parameters { expiration_ms, ..named.clone() });
        let unregister = (Verb::Unregister, named);
        let ((verb, parameters), opposite) =
            if on { (register, unregister) } else { (unregister, register) };
        if let Some(overtaken) = key(plane, face, opposite.0, &opposite.1) {
            self.forget(overtaken);
        }
        self.start(plane, now, face, verb, parameters);
    }

    pub(crate) fn set_multicast(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        face: FaceId,
        prefix: &Name,
    ) {
        // Under `/localhop`, NFD takes only commands about routes.
        if plane.links.get(face).is_some_and(|it| !it.spec.local) {
            self.advice.insert((face, prefix.clone()));
            return;
        }
        let (name, strategy) = (Some(prefix.clone()), Some(strategy_name(Strategy::Multicast)));
        let parameters = Parameters { name, strategy, ..Parameters::default() };
        self.start(plane, now, face, Verb::SetStrategy, parameters);
    }

    /// Says whether `reply` answers one of these commands. A refusal is reported once, and the
    /// command is tried again, because the operator may yet allow it.
    pub(crate) fn on_reply(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        from: FaceId,
        reply: &Data,
    ) -> bool {
        let key = (from, reply.name().prefix(UNSIGNED_LEN));
        let (Some(command), Some(face)) = (self.commands.get_mut(&key), plane.links.get_mut(from))
        else {
            return false;
        };
        let status = ControlResponse::decode(&reply.content());
        face.needs_quic = status == Some(ControlResponse::not_local());
        if face.needs_quic {
            debug!("the node on face {from} takes no route to {} from us", command.prefix);
            return true;
        }
        match status {
            Some(ControlResponse { code: ControlResponse::OK, .. }) if command.leased => {
                (command.tries, command.reported) = (0, false);
                self.timers.set(key, Some(now + RENEWAL));
            }
            Some(ControlResponse { code: ControlResponse::OK, .. }) => self.forget(key),
            Some(ControlResponse { code, text }) => {
                command.report(&format!("{code} {}", text.escape_debug()))
            }
            None => command.report("its reply is malformed"),
        }
        self.advise(from);
        true
    }

    /// Says whether `interest` is one of these commands. NFD Nacks those from other machines
    /// unless it is set up to take them.
    pub(crate) fn on_nack(&mut self, from: FaceId, interest: &Interest, why: NackReason) -> bool {
        let key = (from, interest.name().prefix(UNSIGNED_LEN));
        let Some(command) = self.commands.get_mut(&key) else { return false };
        command.report(&why.to_string());
        self.advise(from);
        true
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        self.timers.next_deadline()
    }

    pub(crate) fn handle_timeout(&mut self, plane: &mut Plane, now: Instant) {
        while let Some(key) = self.timers.pop_due(now) {
            let command = self.commands.get_mut(&key).expect("its timer is removed with it");
            // A link that is wholly silent or of the wrong kind is reported as such.
            let link_works = |face: &Face| face.uplink_state(now) == UplinkState::Up;
            if command.tries >= 2 && plane.links.get(key.0).is_some_and(link_works) {
                command.report("no reply");
            }
            if command.verb == Verb::Unregister && RETRY.delay(command.tries) == RETRY.max {
                // Otherwise a command would stay for each prefix that was ever registered.
                debug!("gave up unregistering {} on face {}", command.prefix, key.0);
                self.forget(key);
            } else {
                self.send(plane, now, key);
            }
        }
    }

    pub(crate) fn remove_face(&mut self, face: FaceId) {
        self.advice.retain(|(of, _)| *of != face);
        for key in self.commands.keys().filter(|key| key.0 == face).cloned().collect::<Vec<_>>() {
            self.forget(key);
        }
    }

    fn start(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        face: FaceId,
        verb: Verb,
        what: Parameters,
    ) {
        let Some((key, prefix)) = key(plane, face, verb, &what).zip(what.name) else { return };
        let leased = what.expiration_ms.is_some();
        let command = PendingCommand { verb, prefix, leased, tries: 0, reported: false };
        self.commands.entry(key.clone()).or_insert(command);
        self.send(plane, now, key);
    }

    fn send(&mut self, plane: &mut Plane, now: Instant, key: CommandKey) {
        let now_ms = self.wall_clock.map_or(now - Instant::ZERO, |read| read()).as_millis() as u64;
        self.last_signed_ms = now_ms.max(self.last_signed_ms + 1);
        let command = Interest::builder(&key.1).must_be_fresh(true);
        let built = command.build_signed(plane.rng.u32(..), &self.key, self.last_signed_ms);
        let (Some(command), Ok(interest)) = (self.commands.get_mut(&key), built) else {
            return self.forget(key);
        };
        if let Some(face) = plane.links.get_mut(key.0) {
            face.commanded.get_or_insert(now);
        }
        plane.links.send(key.0, key.0, Packet::Interest(interest), Headers::default());
        self.timers.set(key, Some(now + RETRY.delay(command.tries)));
        command.tries = command.tries.saturating_add(1);
    }

    fn advise(&mut self, face: FaceId) {
        for (_, prefix) in self.advice.extract_if(.., |(of, _)| *of == face) {
            warn!(
                "a forwarder on another machine cannot be asked to multicast; unless it does \
                 already, its operator must run: {}",
                nfdc(Verb::SetStrategy, &prefix)
            );
        }
    }

    fn forget(&mut self, key: CommandKey) {
        self.commands.remove(&key);
        self.timers.set(key, None);
    }
}

impl PendingCommand {
    fn report(&mut self, why: &str) {
        if !std::mem::replace(&mut self.reported, true) {
            let remedy = nfdc(self.verb, &self.prefix);
            warn!("the forwarder did not take a command ({why}); its operator can run: {remedy}");
        }
    }
}

/// What NFD's operator types to do the same as a command.
fn nfdc(verb: Verb, prefix: &Name) -> String {
    let prefix = prefix.uri();
    match verb {
        Verb::Register => format!("nfdc route add {prefix} <this node's face>"),
        Verb::Unregister => format!("nfdc route remove {prefix} <this node's face>"),
        Verb::SetStrategy => {
            format!("nfdc strategy set {prefix} {}", strategy_name(Strategy::Multicast))
        }
        Verb::UnsetStrategy => format!("nfdc strategy unset {prefix}"),
    }
}

fn key(plane: &Plane, face: FaceId, verb: Verb, parameters: &Parameters) -> Option<CommandKey> {
    Some((face, verb.command(plane.links.get(face)?.spec.local, parameters)))
}
