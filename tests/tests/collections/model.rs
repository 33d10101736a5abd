//! Replicas under every fault at once, against a plain model of what was written.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;
use namecast::collection::{Action, Definition, Entry, Write};
use namecast_names::PublicKey;

use crate::collections::swarm::{Swarm, SwarmNode, key};

const MEMBERS: usize = 5;
const RETENTION: Duration = Duration::from_secs(40);

/// What readers should see. Every value is a number that no other write has.
#[derive(Clone, Debug, Default, PartialEq)]
struct Model {
    values: BTreeMap<(PublicKey, String), Bytes>,
    lines: BTreeSet<(PublicKey, Bytes)>,
}

struct FaultRun {
    swarm: Swarm,
    definition: Definition,
    model: Model,
    revoked: BTreeSet<PublicKey>,
    writes: u32,
}

#[test]
fn faulty_runs_converge_to_the_model() {
    converge(0..40);
}

#[test]
#[ignore = "takes a minute"]
fn a_thousand_faulty_runs_converge_to_the_model() {
    converge(0..1000);
}

fn converge(seeds: Range<u64>) {
    for seed in seeds {
        let mut run = FaultRun::new(seed);
        for _ in 0..3 {
            run.wipe_a_disk();
            (0..40).for_each(|_| run.act());
            run.check(seed);
        }
    }
}

impl FaultRun {
    /// The seed's lowest bits choose whether there is an owner, and a retention or trimming.
    fn new(seed: u64) -> Self {
        let mut definition = Definition::new("model").with_witnesses();
        if seed & 1 == 1 {
            definition = definition.with_owner(key(0).public());
        }
        if seed & 2 == 2 {
            definition = definition.with_retention(RETENTION);
        } else if seed & 4 == 4 {
            definition = definition.with_trimming();
        }
        let mut swarm = Swarm::new(seed, definition.clone(), MEMBERS);
        (swarm.loss, swarm.duplication, swarm.jitter) = (0.2, 0.1, Duration::from_millis(80));
        if definition.owner().is_some() {
            swarm.write(0, [1, 2].map(|number| Write::Grant(key(number).public()))).unwrap();
            let invite = swarm.call(0, |replica, now, key| replica.invite(now, key, Vec::new()));
            let (invite, _) = invite.unwrap();
            for bearer in 3..MEMBERS {
                swarm.call(bearer, |replica, now, key| replica.accept(now, key, &invite)).unwrap();
            }
            swarm.settle();
        }
        Self { swarm, definition, model: Model::default(), revoked: BTreeSet::new(), writes: 0 }
    }

    /// The member comes back cut off, so that it writes before it has seen its old entries.
    fn wipe_a_disk(&mut self) {
        let number = self.swarm.rng.usize(..MEMBERS);
        self.swarm.members[number].disk.clear();
        self.swarm.members[number].side = 9;
        self.swarm.restart(number);
        if self.definition.retention().is_some() {
            // Nobody renews what it wrote before.
            self.model.forget(key(number).public());
        }
    }

    fn act(&mut self) {
        let rng = &mut self.swarm.rng;
        let (number, other) = (rng.usize(..MEMBERS), key(rng.usize(1..MEMBERS)).public());
        let (choice, pause, side) = (rng.u8(..40), rng.u64(..600), rng.u8(..2));
        let (author, path) = (key(number).public(), format!("path/{}", rng.u8(..3)));
        self.writes += 1;
        let value = Bytes::copy_from_slice(&self.writes.to_be_bytes());
        let mut made = |write| self.swarm.write(number, [write]).is_ok();
        match choice {
            0..4 if self.definition.allows_trimming() => self.trim(number, choice.into()),
            0..16 if made(Write::put(&path, value.clone())) => {
                self.model.values.insert((author, path), value);
            }
            16..22 if made(Write::append("log", value.clone())) => {
                self.model.lines.insert((author, value));
            }
            22..28 if made(Write::remove(&path)) => drop(self.model.values.remove(&(author, path))),
            28 if self.swarm.write(0, [Write::Revoke(other)]).is_ok() => {
                self.revoked.insert(other);
            }
            29..32 => self.swarm.restart(number),
            32.. => self.swarm.members[number].side = side,
            _ => {}
        }
        self.swarm.run_for(Duration::from_millis(pause));
    }

    /// Exactly the lines that the trimmer sees and does not keep go, whatever is on its way.
    fn trim(&mut self, number: usize, keep: usize) {
        let number = if self.definition.owner().is_some() { 0 } else { number };
        let doomed = Model::of(self.swarm.members[number].replica.log("log").rev().skip(keep));
        let trimmed =
            self.swarm.call(number, |replica, now, key| replica.trim(now, key, "log", keep));
        assert_eq!(trimmed, Ok(doomed.lines.len()));
        self.model.lines.retain(|line| !doomed.lines.contains(line));
    }

    fn check(&mut self, seed: u64) {
        self.revoked.iter().for_each(|&author| self.model.forget(author));
        self.swarm.members.iter_mut().for_each(|member| member.side = 0);
        if self.definition.retention().is_some() {
            self.swarm.run_for(RETENTION * 3 / 2);
        }
        self.swarm.settle();
        for member in &self.swarm.members {
            assert_eq!(Model::of(member.replica.entries()), self.model, "seed {seed}");
            assert_eq!(Model::watched_by(member), self.model, "changes, seed {seed}");
            assert_eq!(member.replica.len(), member.replica.entries().count(), "seed {seed}");
        }
    }
}

impl Model {
    fn of<'a>(entries: impl Iterator<Item = &'a Entry>) -> Self {
        let mut model = Self::default();
        entries.for_each(|entry| model.add(entry));
        model
    }

    /// What an application knows that only ever read the changes.
    fn watched_by(member: &SwarmNode) -> Self {
        let mut model = Self::default();
        for event in &member.events {
            let Action::Changed(change) = event else { continue };
            match &change.entry {
                Some(entry) => model.add(entry),
                // A change does not say which line went, so a reader looks again.
                None if change.path == "log" => {
                    model.lines = Self::of(member.replica.entries()).lines
                }
                None => drop(model.values.remove(&(change.author, change.path.clone()))),
            }
        }
        model
    }

    fn add(&mut self, entry: &Entry) {
        let (author, value) = (entry.author(), entry.value().unwrap().clone());
        if entry.is_line() {
            self.lines.insert((author, value));
        } else {
            self.values.insert((author, entry.path().to_owned()), value);
        }
    }

    fn forget(&mut self, author: PublicKey) {
        self.values.retain(|(by, _), _| *by != author);
        self.lines.retain(|(by, _)| *by != author);
    }
}
