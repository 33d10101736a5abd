//! Replicas on one multicast medium, each with its own clock and disk, in virtual time.
//!
//! There are no forwarders or caches in between, so a thousand runs take seconds.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::time::Duration;

use bytes::Bytes;
use namecast::collection::{
    Action, Advert, Channel, CollectionError, Definition, Limits, Replica, Write, WriteId,
};
use namecast_forwarder::Instant;
use namecast_names::{Data, Interest, Keypair, Name, Verifier};

/// The delay between any two members, before jitter.
pub(crate) const DELAY: Duration = Duration::from_millis(20);

pub(crate) struct Swarm {
    pub(crate) members: Vec<SwarmNode>,
    pub(crate) now: Instant,
    pub(crate) rng: fastrand::Rng,
    pub(crate) loss: f64,
    pub(crate) duplication: f64,
    pub(crate) jitter: Duration,
    /// What members get when they start.
    pub(crate) limits: Limits,
    definition: Definition,
    verifier: Verifier,
    /// Packets with their sender and receiver, by arrival and order of sending.
    in_flight: BTreeMap<(Instant, u64), (usize, usize, SwarmPacket)>,
    sent: u64,
}

pub(crate) struct SwarmNode {
    pub(crate) replica: Replica,
    /// Both its author key and its node key.
    pub(crate) key: Keypair,
    /// Members hear each other only on the same side.
    pub(crate) side: u8,
    /// Each record, with the time at which it was stored.
    pub(crate) disk: BTreeMap<Bytes, (Bytes, Instant)>,
    /// Its disk says nothing is durable.
    pub(crate) disk_stalled: bool,
    /// What it has told its application since it started.
    pub(crate) events: Vec<Action>,
    pub(crate) traffic: SentCounts,
    clock_ahead: Duration,
}

/// What a member has sent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SentCounts {
    pub(crate) adverts: usize,
    pub(crate) fetches: usize,
    /// The bytes of its fetches, and of the answers that reached it.
    pub(crate) fetch_bytes: usize,
}

#[derive(Clone)]
enum SwarmPacket {
    Advert(Interest),
    Fetch(Interest),
    Answer(Data),
}

pub(crate) fn key(number: usize) -> Keypair {
    Keypair::from_secret(std::array::from_fn(|place| number.to_le_bytes()[place % 8]))
}

pub(crate) fn base() -> Name {
    Name::EMPTY.child("nc")
}

impl Swarm {
    /// Member `n` has `key(n)`.
    pub(crate) fn new(seed: u64, definition: Definition, members: usize) -> Self {
        let mut swarm = Self {
            members: Vec::new(),
            now: Instant::ZERO,
            rng: fastrand::Rng::with_seed(seed),
            loss: 0.0,
            duplication: 0.0,
            jitter: Duration::ZERO,
            limits: Limits::default(),
            definition,
            verifier: Verifier::remembering(NonZeroUsize::new(1 << 16).unwrap()),
            in_flight: BTreeMap::new(),
            sent: 0,
        };
        for _ in 0..members {
            swarm.join();
        }
        swarm
    }

    pub(crate) fn join(&mut self) -> usize {
        let number = self.members.len();
        let member = SwarmNode {
            replica: self.new_replica(number, Duration::ZERO),
            key: key(number),
            side: 0,
            disk: BTreeMap::new(),
            disk_stalled: false,
            events: Vec::new(),
            traffic: SentCounts::default(),
            clock_ahead: Duration::ZERO,
        };
        self.members.push(member);
        self.restart(number);
        number
    }

    /// Starts a member again from its disk, with a clock up to an hour ahead.
    pub(crate) fn restart(&mut self, number: usize) {
        let clock_ahead = Duration::from_secs(self.rng.u64(..=3600));
        let (replica, now) = (self.new_replica(number, clock_ahead), self.now);
        let member = &mut self.members[number];
        (member.replica, member.clock_ahead, member.events) = (replica, clock_ahead, Vec::new());
        let records: Vec<_> = member.disk.values().map(|(v, at)| (v.clone(), now - *at)).collect();
        self.call(number, |replica, now, key| {
            replica.restore(now, records).unwrap();
            replica.adopt(now, key);
            replica.add_channel(now, Channel(0));
        });
    }

    /// Makes a member act, and carries out what its replica then asks for.
    pub(crate) fn call<R>(
        &mut self,
        number: usize,
        call: impl FnOnce(&mut Replica, Instant, &Keypair) -> R,
    ) -> R {
        let member = &mut self.members[number];
        let clock = self.now + member.clock_ahead;
        let result = call(&mut member.replica, clock, &member.key);
        while let Some(action) = self.members[number].replica.poll() {
            let member = &mut self.members[number];
            match action {
                Action::Send { interest, .. } => self.express(number, interest),
                Action::Store(record) => {
                    match record.value {
                        Some(value) => member.disk.insert(record.key, (value, self.now)),
                        None => member.disk.remove(&record.key),
                    };
                    if !member.disk_stalled {
                        member.replica.stored(clock, record.serial);
                    }
                }
                event => member.events.push(event),
            }
        }
        result
    }

    pub(crate) fn write(
        &mut self,
        number: usize,
        writes: impl IntoIterator<Item = Write>,
    ) -> Result<WriteId, CollectionError> {
        self.write_as(number, number, writes)
    }

    /// Writes on one member with `key(author)`.
    pub(crate) fn write_as(
        &mut self,
        number: usize,
        author: usize,
        writes: impl IntoIterator<Item = Write>,
    ) -> Result<WriteId, CollectionError> {
        self.call(number, |replica, now, _| {
            replica.write(now, &key(author), Vec::from_iter(writes))
        })
    }

    /// Whether all members have one root.
    pub(crate) fn agrees(&self) -> bool {
        self.members.iter().all(|member| member.replica.root() == self.members[0].replica.root())
    }

    /// Runs until `done`, for at most `limit`. Returns how long it took.
    #[must_use]
    pub(crate) fn run_until(
        &mut self,
        limit: Duration,
        done: impl Fn(&Self) -> bool,
    ) -> Option<Duration> {
        let start = self.now;
        while !done(self) {
            if !self.step(start + limit) {
                self.now = start + limit;
                return None;
            }
        }
        Some(self.now - start)
    }

    pub(crate) fn run_for(&mut self, span: Duration) {
        let _ = self.run_until(span, |_| false);
    }

    /// Ends any split, and runs until the members agree.
    #[track_caller]
    pub(crate) fn settle(&mut self) -> Duration {
        self.members.iter_mut().for_each(|member| member.side = 0);
        self.run_until(Duration::from_secs(300), Self::agrees).expect("the roots never agreed")
    }

    fn step(&mut self, end: Instant) -> bool {
        let timers = self.members.iter().enumerate().filter_map(|(number, member)| {
            let wait = member.replica.next_deadline()? - (self.now + member.clock_ahead);
            Some((self.now + wait, Some(number)))
        });
        let arrival = self.in_flight.first_key_value().map(|(&(at, _), _)| (at, None));
        let Some((at, timer)) = timers.chain(arrival).min().filter(|&(at, _)| at <= end) else {
            return false;
        };
        self.now = at;
        if let Some(number) = timer {
            self.call(number, |replica, now, _| replica.handle_timeout(now));
        } else if let Some((_, (from, to, packet))) = self.in_flight.pop_first() {
            self.deliver(from, to, packet);
        }
        true
    }

    fn deliver(&mut self, from: usize, to: usize, packet: SwarmPacket) {
        match packet {
            SwarmPacket::Advert(advert) => {
                self.call(to, |replica, now, _| replica.on_advert(now, Channel(0), &advert));
            }
            SwarmPacket::Fetch(fetch) => {
                if let Some(data) = self.call(to, |replica, now, _| replica.on_fetch(now, &fetch)) {
                    self.send(to, from, SwarmPacket::Answer(data));
                }
            }
            SwarmPacket::Answer(data) => {
                self.members[to].traffic.fetch_bytes += data.wire().len();
                self.call(to, |replica, now, _| replica.on_data(now, &data));
            }
        }
    }

    fn express(&mut self, from: usize, interest: Interest) {
        let traffic = &mut self.members[from].traffic;
        if Advert::parse(&base(), &interest).is_some() {
            traffic.adverts += 1;
            for to in (0..self.members.len()).filter(|&to| to != from) {
                self.send(from, to, SwarmPacket::Advert(interest.clone()));
            }
        } else {
            traffic.fetches += 1;
            traffic.fetch_bytes += interest.wire().len();
            let holder = interest.name().author();
            let to = self.members.iter().position(|member| Some(member.key.public()) == holder);
            self.send(from, to.expect("a fetch names a member"), SwarmPacket::Fetch(interest));
        }
    }

    fn send(&mut self, from: usize, to: usize, packet: SwarmPacket) {
        if self.members[from].side != self.members[to].side || self.rng.f64() < self.loss {
            return;
        }
        for _ in 0..=usize::from(self.rng.f64() < self.duplication) {
            let arrives = self.now + DELAY + self.jitter.mul_f64(self.rng.f64());
            self.sent += 1;
            self.in_flight.insert((arrives, self.sent), (from, to, packet.clone()));
        }
    }

    fn new_replica(&mut self, number: usize, clock_ahead: Duration) -> Replica {
        let (definition, holder) = (self.definition.clone(), key(number).public());
        let (now, verifier, seed) =
            (self.now + clock_ahead, self.verifier.clone(), self.rng.u64(..));
        Replica::new(now, definition, base(), holder, verifier, self.limits, seed)
    }
}
