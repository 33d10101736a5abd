//! The event queue that drives every node's core.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::{FaceId, FaceSpec, Instant, Transport};
use namecast_names::{Keypair, PublicKey, Verifier};

use super::clock::Clock;
use super::disk::Disk;
use super::link::{Link, MTU};
use crate::core::{Completion, Core, Job, Output, Settings};
use crate::direct::PUNCH_TIME;
use crate::storage::MemoryStorage;

/// How many passed signature checks all the nodes remember together.
const MEMO: NonZeroUsize = NonZeroUsize::new(1 << 16).unwrap();

/// How long a connection to a crashed node lasts, as QUIC's idle time-out would have it.
const IDLE: Duration = Duration::from_secs(10);

/// How long after a node closes a connection it is made again.
const REDIAL: Duration = Duration::from_secs(1);

/// The start of a range that is set aside for tests of networks.
const FIRST_ADDRESS: u32 = Ipv4Addr::new(198, 18, 0, 1).to_bits();

/// Names a node in a [`Simulator`](super::Simulator).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(usize);

impl NodeId {
    /// How many nodes were added before it.
    pub fn index(self) -> usize {
        self.0
    }
}

/// Names a link in a [`Simulator`](super::Simulator).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(usize);

/// One frame that a node sent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// When it was sent, in true time.
    pub sent: Instant,
    /// When it arrives, unless the link loses it.
    pub arrives: Option<Instant>,
    /// The link that it crosses.
    pub link: LinkId,
    /// Its sender.
    pub from: NodeId,
    /// The node at the link's other end.
    pub to: NodeId,
    /// An Interest, a Data or a link packet.
    pub bytes: Bytes,
}

pub(super) struct Scheduler {
    pub(super) now: Instant,
    pub(super) rng: fastrand::Rng,
    pub(super) wires: Vec<Wire>,
    pub(super) capture: Option<Vec<Frame>>,
    pub(super) trace: blake3::Hasher,
    hosts: Vec<SimNode>,
    /// By time, and then in the order of scheduling.
    steps: BTreeMap<(Instant, u64), Step>,
    scheduled: u64,
    verifier: Verifier,
}

pub(super) struct SimNode {
    pub(super) key: Keypair,
    pub(super) core: Option<Box<Core>>,
    /// Counts its boots, so that nothing meant for an earlier one reaches it.
    pub(super) life: u32,
    pub(super) clock: Clock,
    pub(super) stalled_until: Instant,
    pub(super) bytes: u64,
    /// Without one, its storage goes when it crashes.
    pub(super) disk: Option<Disk>,
    pub(super) storage: MemoryStorage,
    /// Where others see its packets come from.
    pub(super) address: SocketAddr,
    /// Each address that it has dialled for a direct link.
    pub(super) punches: Vec<SocketAddr>,
    settings: Settings,
    links: Vec<LinkId>,
    faces: BTreeMap<FaceId, LinkId>,
    /// The earliest wake-up in the queue.
    alarm: Option<Instant>,
}

pub(super) struct Wire {
    pub(super) link: Link,
    pub(super) cut: bool,
    /// The dialler's, and the listener's.
    pub(super) ends: [End; 2],
    /// Counts its connections, so that nothing meant for an earlier one affects it.
    connection: u32,
    /// Whether it connects only when both ends punch.
    punched: bool,
}

pub(super) struct End {
    pub(super) node: NodeId,
    face: Option<FaceId>,
    busy_until: Instant,
    /// Until when it dials the other end for a direct link.
    punching_until: Instant,
}

enum Step {
    Wake(NodeId),
    Arrive { node: NodeId, life: u32, face: FaceId, frame: Bytes },
    Reconnect { link: LinkId, connection: u32 },
    RunJob { node: NodeId, life: u32, job: Job },
    Complete { node: NodeId, life: u32, completion: Completion },
}

impl Scheduler {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            now: Instant::ZERO,
            rng: fastrand::Rng::with_seed(seed),
            wires: Vec::new(),
            capture: None,
            trace: blake3::Hasher::new(),
            hosts: Vec::new(),
            steps: BTreeMap::new(),
            scheduled: 0,
            verifier: Verifier::remembering(MEMO),
        }
    }

    pub(super) fn host(&self, node: NodeId) -> &SimNode {
        &self.hosts[node.0]
    }

    pub(super) fn host_mut(&mut self, node: NodeId) -> &mut SimNode {
        &mut self.hosts[node.0]
    }

    pub(super) fn wire_mut(&mut self, link: LinkId) -> &mut Wire {
        &mut self.wires[link.0]
    }

    pub(super) fn add_node(&mut self, key: Keypair, settings: Settings) -> NodeId {
        let node = NodeId(self.hosts.len());
        self.hosts.push(SimNode {
            key,
            core: None,
            life: 0,
            clock: Clock::TRUE,
            stalled_until: Instant::ZERO,
            bytes: 0,
            disk: None,
            storage: MemoryStorage::default(),
            address: (Ipv4Addr::from(FIRST_ADDRESS + node.0 as u32), 6367).into(),
            punches: Vec::new(),
            settings,
            links: Vec::new(),
            faces: BTreeMap::new(),
            alarm: None,
        });
        self.boot(node);
        node
    }

    pub(super) fn add_link(&mut self, nodes: [NodeId; 2], link: Link) -> LinkId {
        let id = self.add_wire(nodes, link, false);
        self.connect(id);
        id
    }

    pub(super) fn add_wire(&mut self, nodes: [NodeId; 2], link: Link, punched: bool) -> LinkId {
        assert_ne!(nodes[0], nodes[1], "a link needs two nodes");
        let id = LinkId(self.wires.len());
        let (busy_until, punching_until) = Default::default();
        let ends = nodes.map(|node| End { node, face: None, busy_until, punching_until });
        self.wires.push(Wire { link, cut: false, ends, connection: 0, punched });
        nodes.iter().for_each(|&node| self.hosts[node.0].links.push(id));
        id
    }

    pub(super) fn boot(&mut self, node: NodeId) {
        let host = &mut self.hosts[node.0];
        let (settings, key, now) =
            (host.settings.clone(), host.key.clone(), host.clock.read(self.now));
        let core = Core::new(now, settings, key, self.verifier.clone(), self.rng.u64(..));
        host.core = Some(Box::new(core));
        host.life += 1;
        if host.disk.is_none() {
            host.storage = MemoryStorage::default();
        }
        for link in host.links.clone() {
            self.connect(link);
        }
        let has_disk = self.host(node).disk.is_some();
        self.call(node, |core, now| has_disk.then(|| core.store(now)));
    }

    pub(super) fn crash(&mut self, node: NodeId) {
        self.host_mut(node).core = None;
        for link in std::mem::take(&mut self.host_mut(node).faces).into_values() {
            let wire = self.wire_mut(link);
            wire.ends.iter_mut().filter(|end| end.node == node).for_each(|end| end.face = None);
            self.reconnect_after(link, IDLE);
        }
    }

    /// Does the next step, if one is due by `end`. Otherwise the time becomes `end`.
    pub(super) fn step(&mut self, end: Instant) -> bool {
        let Some(entry) = self.steps.first_entry().filter(|entry| entry.key().0 <= end) else {
            self.now = end;
            return false;
        };
        let ((at, _), step) = entry.remove_entry();
        self.now = at;
        match step {
            Step::Wake(node) if self.host(node).alarm != Some(at) => {}
            Step::Wake(node) if self.host(node).stalled_until > at => {
                self.host_mut(node).alarm = None;
                self.call(node, |_, _| ());
            }
            Step::Wake(node) => {
                self.host_mut(node).alarm = None;
                self.call(node, Core::handle_timeout);
            }
            Step::Arrive { node, .. } | Step::Complete { node, .. }
                if self.host(node).stalled_until > at =>
            {
                self.schedule(self.host(node).stalled_until, step);
            }
            Step::Arrive { node, life, face, frame } if self.host(node).life == life => {
                self.host_mut(node).bytes += frame.len() as u64;
                self.call(node, |core, now| core.receive(now, face, frame));
            }
            Step::Reconnect { link, connection } if self.wires[link.0].connection == connection => {
                self.connect(link);
            }
            Step::RunJob { node, life, job } if self.is_alive(node, life) => {
                self.run_job(node, job)
            }
            Step::Complete { node, life, completion } if self.is_alive(node, life) => {
                self.call(node, |core, now| core.complete(now, completion));
            }
            // It was meant for a connection, or a run of a node, that has ended.
            _ => {}
        }
        true
    }

    /// Gives a running node an input, sends what results and sets its alarm.
    pub(super) fn call<R>(
        &mut self,
        node: NodeId,
        input: impl FnOnce(&mut Core, Instant) -> R,
    ) -> Option<R> {
        let clock = self.host(node).clock;
        let mut core = self.host_mut(node).core.take()?;
        let result = input(&mut core, clock.read(self.now));
        let mut closed = Vec::new();
        while let Some(output) = core.poll() {
            match output {
                Output::Frame { face, frame } => {
                    if let Some(&link) = self.host(node).faces.get(&face) {
                        self.transmit(link, node, frame);
                    }
                }
                Output::Close { face } => closed.extend(self.host(node).faces.get(&face).copied()),
                Output::Punch { node: far, addresses } => self.punch(node, far, addresses),
                Output::Job(job) => {
                    let step = Step::RunJob { node, life: self.host(node).life, job };
                    self.schedule_on_disk(node, step);
                }
                Output::Panic(panic) => std::panic::resume_unwind(panic),
            }
        }
        let deadline = core.next_deadline();
        self.host_mut(node).core = Some(core);
        if let Some(deadline) = deadline {
            self.set_alarm(node, clock.reaches(deadline));
        }
        for link in closed {
            self.disconnect(link);
            self.reconnect_after(link, REDIAL);
        }
        Some(result)
    }

    pub(super) fn transmit(&mut self, link: LinkId, from: NodeId, bytes: Bytes) {
        let (sent, wire) = (self.now, &mut self.wires[link.0]);
        let side = usize::from(wire.ends[0].node != from);
        let End { node: to, face, .. } = wire.ends[1 - side];
        let busy_until = &mut wire.ends[side].busy_until;
        let arrivals = wire.link.carry(sent, bytes.len(), busy_until, &mut self.rng);
        let arrivals = arrivals.map(|moment| moment.zip(face).filter(|_| !wire.cut));

        self.hosts[from.0].bytes += bytes.len() as u64;
        let stamp = [sent.as_micros(), link.0 as u64, side as u64].map(u64::to_le_bytes);
        self.trace.update(stamp.as_flattened()).update(&bytes);
        if let Some(capture) = &mut self.capture {
            let arrives = arrivals[0].map(|(moment, _)| moment);
            capture.push(Frame { sent, arrives, link, from, to, bytes: bytes.clone() });
        }
        for (moment, face) in arrivals.into_iter().flatten() {
            let life = self.host(to).life;
            self.schedule(moment, Step::Arrive { node: to, life, face, frame: bytes.clone() });
        }
    }

    /// The link is made after a handshake, if the far end punches too.
    fn punch(&mut self, node: NodeId, far: PublicKey, addresses: Vec<SocketAddr>) {
        for link in self.host(node).links.clone() {
            let wire = &mut self.wires[link.0];
            let side = usize::from(wire.ends[0].node != node);
            let other = &self.hosts[wire.ends[1 - side].node.0];
            if wire.punched && other.key.public() == far && addresses.contains(&other.address) {
                wire.ends[side].punching_until = self.now + PUNCH_TIME;
                let handshake = wire.link.delay * 3;
                self.reconnect_after(link, handshake);
            }
        }
        self.host_mut(node).punches.extend(addresses);
    }

    fn is_alive(&self, node: NodeId, life: u32) -> bool {
        self.host(node).life == life && self.host(node).core.is_some()
    }

    fn run_job(&mut self, node: NodeId, job: Job) {
        let SimNode { disk, storage, life, .. } = &self.hosts[node.0];
        storage.set_conditions(self.now, disk.is_some_and(|disk| disk.fails(&mut self.rng)));
        let step = Step::Complete { node, life: *life, completion: job.run(storage) };
        self.schedule_on_disk(node, step);
    }

    fn schedule_on_disk(&mut self, node: NodeId, step: Step) {
        let delay = self.host(node).disk.map(|disk| disk.half_delay(&mut self.rng));
        self.schedule(self.now + delay.unwrap_or_default(), step);
    }

    /// An alarm is only ever moved forward when it rings, which saves most queue operations.
    fn set_alarm(&mut self, node: NodeId, moment: Instant) {
        let host = &mut self.hosts[node.0];
        let moment = moment.max(self.now).max(host.stalled_until);
        if host.alarm.is_none_or(|alarm| moment < alarm) {
            host.alarm = Some(moment);
            self.schedule(moment, Step::Wake(node));
        }
    }

    fn schedule(&mut self, moment: Instant, step: Step) {
        self.scheduled += 1;
        self.steps.insert((moment, self.scheduled), step);
    }

    fn reconnect_after(&mut self, link: LinkId, span: Duration) {
        let connection = self.wires[link.0].connection;
        self.schedule(self.now + span, Step::Reconnect { link, connection });
    }

    /// Replaces a link's connection by a new one, if both of its nodes are up.
    fn connect(&mut self, link: LinkId) {
        self.disconnect(link);
        let wire = &self.wires[link.0];
        let (nodes, plain) = (wire.ends.each_ref().map(|end| end.node), wire.link.plain);
        let punched = wire.punched;
        let is_open =
            !punched || !wire.cut && wire.ends.iter().all(|it| self.now < it.punching_until);
        if !is_open || nodes.iter().any(|&node| self.host(node).core.is_none()) {
            return;
        }
        let addresses = nodes.map(|node| self.host(node).address);
        // Both faces must exist before either end speaks.
        for (side, node) in nodes.into_iter().enumerate() {
            let far = nodes[1 - side];
            let spec = FaceSpec {
                transport: if plain { Transport::Tcp } else { Transport::Quic },
                local: plain,
                dialled: side == 0,
                peer: (!plain).then(|| self.host(far).key.public()),
                mtu: if plain { usize::MAX } else { MTU },
                uri: format!("sim://{}", far.0),
            };
            let host = &mut self.hosts[node.0];
            let now = host.clock.read(self.now);
            let face = host.core.as_mut().and_then(|core| match punched {
                true => core.add_direct_face(now, spec, addresses[1 - side]),
                false => core.add_face(now, spec).ok(),
            });
            host.faces.extend(face.map(|face| (face, link)));
            let end = &mut self.wires[link.0].ends[side];
            (end.face, end.punching_until) = (face, Instant::ZERO);
        }
        for node in nodes {
            self.call(node, |_, _| ());
        }
        if let Some(face) = self.wires[link.0].ends[1].face.filter(|_| !plain) {
            self.call(nodes[1], |core, _| core.network().on_address(face, addresses[0]));
        }
    }

    fn disconnect(&mut self, link: LinkId) {
        let wire = self.wire_mut(link);
        wire.connection += 1;
        for (node, face) in wire.ends.each_mut().map(|end| (end.node, end.face.take())) {
            if let Some(face) = face {
                self.host_mut(node).faces.remove(&face);
                self.call(node, |core, now| core.remove_face(now, face));
            }
        }
    }
}
