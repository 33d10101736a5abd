//! Random revocations on two devices of an owner, with entries that arrive in any order or never.
//!
//! The removed pool their secrets, hold every entry that was ever made, and come back under new
//! keys with the invites that their removal retired.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use namecast_forwarder::Instant;
use namecast_names::Keypair;

use super::{all, key, offer_all, replica};
use crate::collection::entry::{Entry, Place};
use crate::collection::private::Keyring;
use crate::collection::{Invite, Permission, Replica, Write};
use crate::trie::Hash;

/// Replicas 0 and 1 are the owner's. Each other reads with the key of its number.
const DEVICES: usize = 2;
const REPLICAS: usize = 6;
const STEPS: usize = 90;

struct Run {
    rng: Rng,
    now: Instant,
    replicas: Vec<Replica>,
    ever: BTreeMap<Hash, Entry>,
    invites: Vec<Invite>,
    removals: BTreeMap<usize, Removal>,
    /// Each value, with the members whose removal its writer knew of.
    values: Vec<(Entry, Vec<usize>)>,
}

struct Removal {
    retired: Vec<Invite>,
    /// The member's key, the retired tickets, and the new keys that it tried them with.
    secrets: Vec<Keypair>,
    kept: BTreeSet<Hash>,
}

#[test]
fn nobody_who_was_removed_can_open_a_later_value_and_everyone_else_can() {
    check_seeds(12);
}

#[test]
#[ignore = "takes half a minute"]
fn removals_hold_in_two_hundred_runs() {
    check_seeds(200);
}

fn check_seeds(seeds: usize) {
    let (mut guarded, mut kept) = (0, 0);
    for seed in 0..seeds as u64 {
        let mut run = Run::new(seed);
        (0..STEPS).for_each(|_| run.step());
        run.settle();
        (2..REPLICAS).for_each(|writer| run.write(writer));
        run.write(0);
        run.settle();
        guarded += run.check_secrecy(seed);
        kept += run.check_agreement(seed);
    }
    assert!(guarded > 2 * seeds && kept > seeds / 4, "{guarded}, {kept}");
}

fn author(replica: usize) -> Keypair {
    key(if replica < DEVICES { 0 } else { replica })
}

impl Run {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let replicas =
            (0..REPLICAS).map(|at| replica(if at < DEVICES { 0 } else { at }, rng.u64(..)));
        let replicas = replicas.collect();
        let (ever, invites, removals, values) = Default::default();
        Self { rng, now: Instant::ZERO, replicas, ever, invites, removals, values }
    }

    fn step(&mut self) {
        let (device, member) = (self.rng.usize(..DEVICES), self.rng.usize(DEVICES..REPLICAS));
        let (from, to) = (self.rng.usize(..REPLICAS), self.rng.usize(..REPLICAS));
        match self.rng.u8(..30) {
            _ if self.removals.contains_key(&member) && self.rng.u8(..8) == 0 => {
                self.come_back(member, to);
            }
            0..3 if !self.removals.contains_key(&member) => self.admit(device, member),
            3 | 4 if self.replicas[device].set.may_read(key(member).public()) => {
                self.remove(device, member);
            }
            5..13 => self.write(to),
            13..16 => self.wait(),
            choice => {
                let mut entries = all(&self.replicas[from]);
                self.rng.shuffle(&mut entries);
                entries.retain(|_| choice < 24 || self.rng.bool());
                offer_all(&mut self.replicas[to], self.now, &entries);
            }
        }
        self.record();
    }

    fn admit(&mut self, device: usize, member: usize) {
        let (now, owner) = (self.now, &mut self.replicas[device]);
        if self.rng.u8(..3) == 0 {
            owner.write(now, &key(0), vec![Write::Grant(key(member).public())]).unwrap();
        } else {
            let permission =
                if self.rng.u8(..4) == 0 { Permission::Read } else { Permission::Write };
            let (invite, _) = owner.invite_with(now, &key(0), permission, Vec::new()).unwrap();
            self.replicas[member].accept(now, &key(member), &invite).unwrap();
            self.invites.push(invite);
        }
        for (from, to) in [(device, member), (member, device)] {
            let entries = all(&self.replicas[from]);
            offer_all(&mut self.replicas[to], now, &entries);
        }
    }

    fn remove(&mut self, device: usize, member: usize) {
        if self.removals.contains_key(&member) {
            return;
        }
        let (owner, removed) = (&mut self.replicas[device], key(member).public());
        owner.prepare(self.now, &key(0));
        let (open, mut kept) = (owner.invites(), BTreeSet::new());
        if self.rng.bool() {
            kept.extend(all(owner).iter().filter(|it| it.author() == removed).map(Entry::id));
            owner.revoke_keeping_entries(self.now, &key(0), removed).unwrap();
        } else {
            owner.write(self.now, &key(0), vec![Write::Revoke(removed)]).unwrap();
        }
        let still_open = owner.invites();
        let is_retired = |it: &&Invite| {
            it.ticket().is_some_and(|it| open.contains(&it) && !still_open.contains(&it))
        };
        let retired: Vec<_> = self.invites.iter().filter(is_retired).cloned().collect();
        let tickets = retired.iter().map(|invite| invite.grant().unwrap().0);
        let secrets = tickets.chain([key(member)]).collect();
        self.removals.insert(member, Removal { retired, secrets, kept });
    }

    /// Shows the replica `at` a new key that has accepted a retired invite.
    fn come_back(&mut self, member: usize, at: usize) {
        let (number, removal) = (self.rng.usize(100..200), self.removals.get_mut(&member).unwrap());
        let number = number / REPLICAS * REPLICAS + member;
        let Some(invite) = self.rng.choice(&removal.retired) else { return };
        let mut unaware = replica(number, self.rng.u64(..));
        unaware.accept(self.now, &key(number), invite).unwrap();
        removal.secrets.push(key(number));
        offer_all(&mut self.replicas[at], self.now, &all(&unaware));
    }

    fn write(&mut self, at: usize) {
        let (writer, key, path) =
            (&mut self.replicas[at], author(at), self.rng.u8(..4).to_string());
        if writer.put(self.now, &key, &path, self.values.len().to_string().into()).is_ok() {
            let entries = all(writer);
            let knows = |member: &usize| {
                let slot = Place::Grant(author(*member).public());
                entries.iter().any(|it| it.is_tombstone() && it.header().place() == slot)
            };
            let known = self.removals.keys().copied().filter(knows).collect();
            self.values.push((writer.get(key.public(), &path).unwrap().clone(), known));
        }
    }

    fn wait(&mut self) {
        self.now += Duration::from_millis(700);
        self.replicas.iter_mut().for_each(|replica| replica.handle_timeout(self.now));
    }

    fn record(&mut self) {
        for entry in self.replicas.iter().flat_map(super::all) {
            self.ever.entry(entry.id()).or_insert(entry);
        }
    }

    /// Lets every replica have everything, until the owner's devices write no more.
    fn settle(&mut self) {
        for _ in 0..10 {
            (0..3).for_each(|_| self.wait());
            self.record();
            let entries: Vec<_> = self.replicas.iter().flat_map(all).collect();
            let took = self.replicas.iter_mut().map(|it| offer_all(it, self.now, &entries));
            if took.filter(|&took| took).count() == 0 {
                return;
            }
        }
        panic!("the owner's devices keep writing");
    }

    /// Returns how many values had to be kept from someone.
    fn check_secrecy(&self, seed: u64) -> usize {
        let (slice, ever) = (self.replicas[0].slice(), Vec::from_iter(self.ever.values().cloned()));
        let mut keyrings = BTreeMap::new();
        let guarded = self.values.iter().filter(|(_, removed)| !removed.is_empty());
        for (value, removed) in guarded.clone() {
            let keyring = keyrings.entry(removed).or_insert_with(|| {
                let secrets =
                    removed.iter().flat_map(|member| self.removals[member].secrets.clone());
                Keyring::reachable(slice, &secrets.collect::<Vec<_>>(), &ever)
            });
            assert!(!keyring.is_empty(), "seed {seed}: they had keys once");
            assert!(keyring.get(value.epoch().unwrap()).is_none(), "seed {seed}: {removed:?}");
        }
        guarded.count()
    }

    /// Returns how many entries of removed members were kept.
    fn check_agreement(&mut self, seed: u64) -> usize {
        let (invite, _) = self.replicas[1].invite(self.now, &key(0), Vec::new()).unwrap();
        let mut late = replica(REPLICAS, seed);
        late.accept(self.now, &key(REPLICAS), &invite).unwrap();
        self.replicas.push(late);
        self.settle();

        let (root, held) = (self.replicas[0].root(), all(&self.replicas[0]));
        let values = held.iter().filter(|entry| !entry.header().governs()).count();
        for (at, replica) in self.replicas.iter().enumerate() {
            assert_eq!(replica.root(), root, "seed {seed}");
            let is_member = replica.set.may_read(author(at).public());
            assert_eq!(replica.is_readable(), is_member, "seed {seed}");
            if is_member {
                assert_eq!(replica.len(), values, "seed {seed}: replica {at}");
                assert!(replica.set.current_key().is_ok(), "seed {seed}: replica {at}");
            }
        }
        assert!(self.replicas[REPLICAS].is_readable(), "seed {seed}");
        for (&member, removal) in &self.removals {
            let by_member = held.iter().filter(|entry| entry.author() == key(member).public());
            assert_eq!(
                by_member.map(Entry::id).collect::<BTreeSet<_>>(),
                removal.kept,
                "seed {seed}"
            );
            let is_out = |key: &Keypair| self.replicas[0].set.member(key.public()).is_none();
            assert!(removal.secrets.iter().all(is_out), "seed {seed}");
        }
        self.removals.values().map(|removal| removal.kept.len()).sum()
    }
}
