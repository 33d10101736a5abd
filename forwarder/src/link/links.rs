//! All the faces, and the frames that cross them.

use std::fmt::Display;
use std::time::Duration;

use bytes::Bytes;
use namecast_names::{
    Brief, Data, FeedName, FeedTag, Keypair, LinkPacket, Packet, PublicKey, Signature, Verified,
    Verifier, tlv,
};
use tracing::debug;

use super::control::{Control, InterestReceipt};
use super::fragments::{Reassembly, Received};
use super::hello::{self, Greeter};
use super::liveness::Liveness;
use super::outbox::{Headers, Outbox};
use super::state::{Face, FarEnd};
use crate::config::Config;
use crate::face::{FaceId, FaceSpec, TooManyFaces, Transport, UplinkState};
use crate::hash::{Map, map};
use crate::output::Output;
use crate::report::{Direction, FaceInfo};
use crate::time::Instant;
use crate::timers::Timers;

/// A packet is copied out of a frame that has more than this many other bytes. As a slice, it
/// would keep memory alive that no table has counted.
const MAX_ENVELOPE: usize = 96;

/// How long a face with the wrong key stays open, for its dialler to read why it is of no use.
const REJECTED_LINGER: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct LinkLayer {
    pub(crate) outbox: Outbox,
    faces: Map<FaceId, Face>,
    /// How many faces are applications', and the most that may be if they have a limit of their own.
    apps: usize,
    pub(crate) app_limit: Option<usize>,
    last_id: u64,
    timers: Timers<FaceId>,
    reassembly: Reassembly,
    greeter: Greeter,
    rng: fastrand::Rng,
    changed: bool,
}

/// What a frame holds for the layers above.
#[derive(Debug)]
pub(crate) enum Arrival {
    Packet(Packet, Headers),
    Receipt(InterestReceipt),
    /// A version in brief, with its PitToken.
    Brief(Brief, Option<Bytes>),
    /// The end of a subscription, with its PitToken.
    Withdrawal(FeedTag, Option<Bytes>),
}

impl LinkLayer {
    pub(crate) fn new(node: Keypair, verifier: Verifier, seed: u64) -> Self {
        Self {
            outbox: Outbox::default(),
            faces: map(seed),
            apps: 0,
            app_limit: None,
            last_id: 0,
            timers: Timers::default(),
            reassembly: Reassembly::new(seed),
            greeter: Greeter::new(node, verifier),
            rng: fastrand::Rng::with_seed(seed),
            changed: false,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.faces.len()
    }

    pub(crate) fn get(&self, id: FaceId) -> Option<&Face> {
        self.faces.get(&id)
    }

    pub(crate) fn get_mut(&mut self, id: FaceId) -> Option<&mut Face> {
        self.faces.get_mut(&id)
    }

    pub(crate) fn infos(&self) -> Vec<FaceInfo> {
        let mut infos: Vec<_> = self.faces.iter().map(|(&id, face)| face.info(id)).collect();
        infos.sort_unstable_by_key(|info| info.id);
        infos
    }

    /// Whether a face in use has gone down, come back or turned native since the last call.
    pub(crate) fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }

    pub(crate) fn add(
        &mut self,
        now: Instant,
        spec: FaceSpec,
        config: &Config,
    ) -> Result<FaceId, TooManyFaces> {
        let is_app = spec.transport == Transport::App;
        let (open, limit) = match self.app_limit {
            Some(limit) if is_app => (self.apps, limit),
            Some(_) => (self.faces.len() - self.apps, config.limits.faces),
            None => (self.faces.len(), config.limits.faces),
        };
        if open >= limit {
            debug!("refused a face to {}: all {limit} are in use", spec.uri);
            self.outbox.counters.over_limit += 1;
            return Err(TooManyFaces(limit));
        }
        self.apps += usize::from(is_app);
        self.last_id += 1;
        let id = FaceId(self.last_id);
        debug!("opened face {id} to {}", spec.uri);
        let FaceSpec { peer, dialled, .. } = spec;
        let face = Face::new(spec, &config.limits, self.rng.u64(..));
        let face = self.faces.entry(id).or_insert(face);
        match peer.filter(|_| config.floors) {
            Some(key) => self.turn_native(now, id, key),
            None if dialled
                && config.floors
                && let Some(wait) = hello::timeout(&face.spec) =>
            {
                let (hello, ours) = self.greeter.greet(self.rng.u64(..), wait);
                let timeout = Some(now + wait);
                face.peer = FarEnd::HelloSent { ours: Box::new(ours), timeout };
                self.outbox.packet(id, face, &Packet::Interest(hello), Headers::default());
                self.timers.set(id, timeout);
            }
            None if face.lacks_key() => self.reject(now, id, UplinkState::NoKey),
            None if dialled => self.emit(Output::LinkUp { face: id, peer: None }),
            None => {}
        }
        Ok(id)
    }

    pub(crate) fn remove(&mut self, id: FaceId) {
        if let Some(face) = self.faces.remove(&id) {
            self.apps -= usize::from(face.is_app());
            debug!("closed face {id} to {}", face.spec.uri);
        }
        self.timers.set(id, None);
    }

    pub(crate) fn emit(&mut self, output: Output) {
        self.outbox.outputs.push_back(output);
    }

    /// Sends on `to` a packet that came in on `from`.
    pub(crate) fn send(&mut self, from: FaceId, to: FaceId, packet: Packet, headers: Headers) {
        let Some(face) = self.faces.get_mut(&to) else { return };
        if face.is_app() {
            self.outbox.count_packet(to, face, Direction::Out, &packet, None);
            self.outbox.count_bytes(face, Direction::Out, packet.wire().len());
            self.emit(Output::Deliver { face: to, from, packet });
        } else {
            self.outbox.packet(to, face, &packet, headers);
        }
    }

    /// Sends the forwarder's own answer to an Interest that came with `token`.
    pub(crate) fn reply(&mut self, to: FaceId, packet: Packet, token: Option<Bytes>) {
        self.send(to, to, packet, Headers::echoing(token));
    }

    /// Sends a version on a native face, as `wire`, which may be its brief form.
    pub(crate) fn send_version(
        &mut self,
        to: FaceId,
        data: &Data,
        wire: Bytes,
        pit_token: Option<Bytes>,
    ) {
        let Some(face) = self.faces.get_mut(&to) else { return };
        self.outbox.count_packet(to, face, Direction::Out, &Packet::Data(data.clone()), None);
        self.outbox.transmit(to, face, LinkPacket { pit_token, ..LinkPacket::bare(wire) });
    }

    /// Rebuilds the full Data of `brief`, and counts it as having come on `from`.
    pub(crate) fn expand(
        &mut self,
        from: FaceId,
        brief: &Brief,
        feed: &FeedName,
    ) -> Option<Packet> {
        let packet = Packet::Data(
            self.well_formed(from, brief.expand(feed).ok_or("the version is too large"))?,
        );
        self.outbox.count_packet(from, self.faces.get_mut(&from)?, Direction::In, &packet, None);
        Some(packet)
    }

    /// Tells a native face to stop sending a feed. A plain Interest just expires.
    pub(crate) fn withdraw(&mut self, to: FaceId, tag: FeedTag, pit_token: Option<Bytes>) {
        if let Some(face) = self.faces.get_mut(&to).filter(|face| face.is_native()) {
            let control = Some(Control::Withdrawal(tag).encode());
            self.outbox.transmit(to, face, LinkPacket { pit_token, control, ..Default::default() });
        }
    }

    /// Counts a version that goes to an application outside any [`Output::Deliver`].
    pub(crate) fn note_delivery(&mut self, to: FaceId, data: &Verified) {
        let Some(face) = self.faces.get_mut(&to) else { return };
        self.outbox.count_packet(to, face, Direction::Out, &Packet::Data((**data).clone()), None);
        self.outbox.count_bytes(face, Direction::Out, data.wire().len());
    }

    /// Counts a packet from an application, and says whether its face is open.
    pub(crate) fn note_submission(&mut self, from: FaceId, packet: &Packet) -> bool {
        let Some(face) = self.faces.get_mut(&from) else { return false };
        self.outbox.count_packet(from, face, Direction::In, packet, None);
        self.outbox.count_bytes(face, Direction::In, packet.wire().len());
        true
    }

    pub(crate) fn send_receipt(&mut self, to: FaceId, receipt: InterestReceipt) {
        self.send_control(to, Control::Receipt(receipt), Bytes::new());
    }

    pub(crate) fn send_message(&mut self, to: FaceId, message: Bytes) {
        self.send_control(to, Control::Message, message);
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        self.timers.next_deadline()
    }

    pub(crate) fn handle_timeout(&mut self, now: Instant) {
        while let Some(id) = self.timers.pop_due(now) {
            let face = self.faces.get_mut(&id).expect("a face's timer is removed with it");
            match &mut face.peer {
                FarEnd::HelloSent { .. } if face.pin.is_some() => {
                    self.reject(now, id, UplinkState::NoKey);
                    continue;
                }
                FarEnd::Rejected { .. } => {
                    self.emit(Output::Close { face: id });
                    continue;
                }
                // TCP would take many minutes to notice, and a browser cannot tune that.
                FarEnd::Native { liveness, .. }
                    if liveness.is_lost() && face.spec.is_websocket() =>
                {
                    debug!("closing face {id}: its WebSocket has been silent for too long");
                    self.emit(Output::Close { face: id });
                    continue;
                }
                FarEnd::HelloSent { timeout, .. } => {
                    debug!("face {id} has not answered the hello, and counts as plain");
                    *timeout = None;
                    self.outbox.outputs.push_back(Output::LinkUp { face: id, peer: None });
                }
                // A frame postpones the probe but does not move its timer, so this may be early.
                FarEnd::Native { liveness, .. } if liveness.next_probe() <= now => {
                    if liveness.probe(now) {
                        debug!("face {id} is down: its probes go unanswered");
                        self.changed = true;
                        self.outbox.outputs.push_back(Output::LinkDown { face: id });
                    }
                    self.outbox.control(
                        id,
                        face,
                        Control::Ping(Liveness::stamp(now)),
                        Bytes::new(),
                    );
                }
                _ => {}
            }
            self.timers.set(id, face.next_deadline());
        }
    }

    pub(crate) fn receive(
        &mut self,
        now: Instant,
        id: FaceId,
        frame: Bytes,
        config: &Config,
    ) -> Option<Arrival> {
        let face = self.faces.get_mut(&id)?;
        self.outbox.count_bytes(face, Direction::In, frame.len());
        face.commanded = None;
        if let FarEnd::Native { key, liveness } = &mut face.peer
            && liveness.on_frame(now)
        {
            debug!("face {id} is up again");
            self.outbox.outputs.push_back(Output::LinkUp { face: id, peer: Some(*key) });
            face.epoch += 1;
            self.changed = true;
        }
        let (is_native, lacks_key) = (face.is_native(), face.lacks_key());
        let Received { packet, no_cache } = self.unframe(now, id, frame)?;
        let LinkPacket { pit_token: token, nack, control, credit, fragment, .. } = packet;
        if let Some(control) = control {
            return self.on_control(now, id, Control::decode(&control)?, fragment, token);
        }
        if fragment.is_empty() {
            return None;
        }
        if is_native && fragment.starts_with(&[tlv::kind::BRIEF as u8]) {
            return Some(Arrival::Brief(self.well_formed(id, Brief::decode(&fragment))?, token));
        }
        let packet = self.well_formed(id, Packet::decode(fragment, nack))?;
        self.outbox.count_packet(id, self.faces.get_mut(&id)?, Direction::In, &packet, credit);
        if config.floors
            && hello::is_hello(packet.name())
            && self.on_hello(now, id, &packet, &token)
        {
            return None;
        }
        if lacks_key {
            debug!("dropped {} from face {id}: it has not proved the right key", packet.name());
            self.outbox.counters.unadmitted += 1;
            return None;
        }
        Some(Arrival::Packet(packet, Headers { token, credit, no_cache }))
    }

    /// The link packet that `frame` holds or completes.
    fn unframe(&mut self, now: Instant, id: FaceId, frame: Bytes) -> Option<Received> {
        let (len, no_cache) = (frame.len(), LinkPacket::forbids_caching(&frame));
        let mut packet = self.well_formed(id, LinkPacket::decode(frame))?;
        if len > packet.fragment.len() + MAX_ENVELOPE {
            packet = self.well_formed(id, LinkPacket::decode(packet.encode().to_vec().into()))?;
        }
        let received = Received { packet, no_cache };
        let Some(place) = received.packet.fragmentation else { return Some(received) };
        self.outbox.counters.incomplete += self.reassembly.sweep(now);
        let joined = self.reassembly.add(now, id, place, received);
        self.well_formed(id, joined)?
    }

    fn well_formed<T>(&mut self, from: FaceId, decoded: Result<T, impl Display>) -> Option<T> {
        if let Err(error) = &decoded {
            debug!("dropped a malformed frame from face {from}: {error}");
            self.outbox.counters.malformed += 1;
        }
        decoded.ok()
    }

    fn on_control(
        &mut self,
        now: Instant,
        id: FaceId,
        word: Control,
        body: Bytes,
        token: Option<Bytes>,
    ) -> Option<Arrival> {
        match (&mut self.faces.get_mut(&id)?.peer, word) {
            (FarEnd::Native { .. }, Control::Receipt(receipt)) => {
                return Some(Arrival::Receipt(receipt));
            }
            (FarEnd::Native { .. }, Control::Withdrawal(tag)) => {
                return Some(Arrival::Withdrawal(tag, token));
            }
            (FarEnd::Native { .. }, Control::Ping(stamp)) => {
                self.send_control(id, Control::Pong(stamp), Bytes::new());
            }
            (FarEnd::Native { liveness, .. }, Control::Pong(stamp)) => {
                let rtt = liveness.measure(now, stamp)?;
                self.emit(Output::Delay { face: id, rtt });
            }
            (FarEnd::Native { .. }, Control::Message) => {
                self.emit(Output::Message { face: id, message: body });
            }
            (FarEnd::AwaitingProof(transcript), Control::Proof(proof)) => {
                let key = self.greeter.confirm(transcript, &proof);
                self.end_hello(now, id, key.map(|key| (key, None)));
            }
            _ => debug!("dropped a control word that face {id} may not send"),
        }
        None
    }

    /// Says whether `packet` was a step of this face's hello.
    fn on_hello(
        &mut self,
        now: Instant,
        id: FaceId,
        packet: &Packet,
        token: &Option<Bytes>,
    ) -> bool {
        let Some(face) = self.faces.get_mut(&id) else { return false };
        let listening = hello::timeout(&face.spec).is_some() && !face.spec.dialled;
        match (&mut face.peer, packet) {
            (FarEnd::Plain, Packet::Interest(hello)) if listening => {
                let Some((answer, transcript)) = self.greeter.answer(hello, self.rng.u64(..))
                else {
                    return false;
                };
                face.peer = FarEnd::AwaitingProof(Box::new(transcript));
                self.reply(id, Packet::Data(answer), token.clone());
            }
            (FarEnd::HelloSent { ours, .. }, Packet::Data(answer)) => {
                let accepted = self.greeter.accept(**ours, answer);
                self.end_hello(now, id, accepted.map(|(key, proof)| (key, Some(proof))));
            }
            (FarEnd::HelloSent { .. }, Packet::Nack(..)) if face.pin.is_some() => {
                self.reject(now, id, UplinkState::NoKey);
            }
            (FarEnd::HelloSent { timeout, .. }, Packet::Nack(..)) => {
                debug!("face {id} has Nacked the hello, and is plain");
                // After the time-out it has been reported as plain already.
                if timeout.is_some() {
                    self.outbox.outputs.push_back(Output::LinkUp { face: id, peer: None });
                }
                face.peer = FarEnd::Plain;
                self.timers.set(id, None);
            }
            _ => return false,
        }
        true
    }

    /// `proved` is the far end's key, and the dialler's own proof if that is still to be sent.
    fn end_hello(
        &mut self,
        now: Instant,
        id: FaceId,
        proved: Option<(PublicKey, Option<Signature>)>,
    ) {
        let Some(face) = self.faces.get_mut(&id) else { return };
        let Some((key, proof)) = proved else {
            debug!("closing face {id}: its far end failed to prove its key");
            face.peer = FarEnd::Plain;
            return self.emit(Output::Close { face: id });
        };
        if let Some(proof) = proof {
            // The proof is withheld, or the far end could pass it on to the key's real holder.
            if face.pin.is_some_and(|pin| pin != key) {
                return self.reject(now, id, UplinkState::WrongKey(key));
            }
            if face.spec.is_websocket() && key == self.greeter.key() {
                return self.reject(now, id, UplinkState::OwnKey);
            }
            self.outbox.control(id, face, Control::Proof(proof), Bytes::new());
        }
        self.changed = true;
        self.turn_native(now, id, key);
    }

    fn reject(&mut self, now: Instant, id: FaceId, why: UplinkState) {
        let Some(face) = self.faces.get_mut(&id) else { return };
        debug!("rejected the far end of face {id}: {why:?}");
        face.peer = FarEnd::Rejected { why, closes: now + REJECTED_LINGER };
        self.timers.set(id, face.next_deadline());
    }

    fn turn_native(&mut self, now: Instant, id: FaceId, key: PublicKey) {
        let Some(face) = self.faces.get_mut(&id) else { return };
        debug!("face {id} is native, and leads to {key}");
        let liveness = Liveness::new(now);
        self.timers.set(id, Some(liveness.next_probe()));
        face.peer = FarEnd::Native { key, liveness };
        face.epoch += 1;
        self.emit(Output::LinkUp { face: id, peer: Some(key) });
        self.send_control(id, Control::Ping(Liveness::stamp(now)), Bytes::new());
    }

    fn send_control(&mut self, to: FaceId, control: Control, body: Bytes) {
        if let Some(face) = self.faces.get_mut(&to).filter(|face| face.is_native()) {
            self.outbox.control(to, face, control, body);
        }
    }
}
