//! Sends commands to a forwarder that this one has dialled, until it answers them.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use namecast_names::{Data, Interest, Keypair, Name, Packet};

use super::codec::{Parameters, Status, Verb, strategy_name};
use crate::face::FaceId;
use crate::link::Headers;
use crate::plane::Plane;
use crate::route::Strategy;
use crate::table::Timers;
use crate::time::Instant;

/// How long a command waits for its reply. The wait doubles with each try, up to the longest.
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(32);

/// A command is known by its face and its name before signing, which its reply starts with.
type Key = (FaceId, Name);

/// The components of a command's name up to and including its parameters.
const UNSIGNED_LEN: usize = 5;

#[derive(Debug)]
pub(crate) struct Client {
    /// NFD wants each signer's times to rise, so nodes cannot share the anonymous digest signature.
    key: Keypair,
    last_signed_ms: u64,
    unanswered: BTreeMap<Key, Command>,
    timers: Timers<Key>,
}

#[derive(Debug)]
struct Command {
    verb: Verb,
    prefix: Name,
    wait: Duration,
    deadline: Option<Instant>,
    reported: bool,
}

impl Client {
    pub(crate) fn new(key: Keypair) -> Self {
        Self { key, last_signed_ms: 0, unanswered: BTreeMap::new(), timers: Timers::default() }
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
        let parameters = Parameters { name: Some(prefix.clone()), ..Parameters::default() };
        let (verb, opposite) = if on {
            (Verb::Register, Verb::Unregister)
        } else {
            (Verb::Unregister, Verb::Register)
        };
        if let Some(overtaken) = key(plane, face, opposite, &parameters) {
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
        let (name, strategy) = (Some(prefix.clone()), Some(strategy_name(Strategy::Multicast)));
        let parameters = Parameters { name, strategy, ..Parameters::default() };
        self.start(plane, now, face, Verb::SetStrategy, parameters);
    }

    /// Says whether `reply` answers one of these commands. A refusal is reported once, and the
    /// command is tried again, because the operator may yet allow it.
    pub(crate) fn on_reply(&mut self, from: FaceId, reply: &Data) -> bool {
        let key = (from, reply.name().prefix(UNSIGNED_LEN));
        let Some(command) = self.unanswered.get_mut(&key) else { return false };
        match Status::decode(&reply.content()) {
            Some(Status { code: Status::OK, .. }) => self.forget(key),
            Some(Status { code, text }) => {
                command.report(&format!("{code} {}", text.escape_debug()))
            }
            None => command.report("its reply is malformed"),
        }
        true
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        self.timers.next()
    }

    pub(crate) fn handle_timeout(&mut self, plane: &mut Plane, now: Instant) {
        while let Some(key) = self.timers.due(now) {
            if let Some(command) =
                self.unanswered.get_mut(&key).filter(|it| it.wait > FIRST_WAIT * 2)
            {
                command.report("no reply");
            }
            self.send(plane, now, key);
        }
    }

    pub(crate) fn remove_face(&mut self, face: FaceId) {
        for key in self.unanswered.keys().filter(|key| key.0 == face).cloned().collect::<Vec<_>>() {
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
        let command = Command { verb, prefix, wait: FIRST_WAIT, deadline: None, reported: false };
        self.unanswered.entry(key.clone()).or_insert(command);
        self.send(plane, now, key);
    }

    fn send(&mut self, plane: &mut Plane, now: Instant, key: Key) {
        let clock = plane.config.wall_clock.then(|| UNIX_EPOCH.elapsed().unwrap_or_default());
        let now_ms = clock.unwrap_or(now - Instant::ZERO).as_millis() as u64;
        self.last_signed_ms = now_ms.max(self.last_signed_ms + 1);
        let command = Interest::builder(&key.1).must_be_fresh(true);
        let built = command.build_signed(plane.rng.u32(..), &self.key, self.last_signed_ms);
        let (Some(command), Ok(interest)) = (self.unanswered.get_mut(&key), built) else {
            return self.forget(key);
        };
        plane.links.send(key.0, key.0, Packet::Interest(interest), Headers::default());
        self.timers.set(key, &mut command.deadline, Some(now + command.wait));
        command.wait = (command.wait * 2).min(LONGEST_WAIT);
    }

    fn forget(&mut self, key: Key) {
        if let Some(mut command) = self.unanswered.remove(&key) {
            self.timers.set(key, &mut command.deadline, None);
        }
    }
}

impl Command {
    fn report(&mut self, why: &str) {
        if std::mem::replace(&mut self.reported, true) {
            return;
        }
        let prefix = self.prefix.uri();
        let remedy = match self.verb {
            Verb::Register => format!("nfdc route add {prefix} <this node's face>"),
            Verb::Unregister => format!("nfdc route remove {prefix} <this node's face>"),
            Verb::SetStrategy => {
                format!("nfdc strategy set {prefix} {}", strategy_name(Strategy::Multicast))
            }
            Verb::UnsetStrategy => format!("nfdc strategy unset {prefix}"),
        };
        tracing::warn!(
            "the forwarder did not take a command ({why}); its operator can run: {remedy}"
        );
    }
}

fn key(plane: &Plane, face: FaceId, verb: Verb, parameters: &Parameters) -> Option<Key> {
    Some((face, verb.command(plane.links.get(face)?.spec.local, parameters)))
}
