//! One key on several devices that sleep, stop, lose their disks and come back from backups,
//! against a plain model of what was written last.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;
use namecast::collection::{Action, Definition, Replica, Write};
use namecast_forwarder::Instant;

use crate::collections::swarm::{Swarm, SwarmNode, key};

/// The members after these have keys of their own, and are always on.
const DEVICES: usize = 3;
const SHARED_KEY: usize = 9;

/// The last path stands for a grant, which can be undone as a value can.
const PATHS: usize = 3;
const GRANT: usize = PATHS - 1;

/// What a path holds: a number that no other write has, or nothing.
type PathValue = Option<u32>;

#[derive(Clone, Default)]
struct Backup {
    disk: BTreeMap<Bytes, (Bytes, Instant)>,
    unseen: Vec<Unseen>,
}

/// A write that was made on a device that was cut off.
#[derive(Clone, Copy)]
struct Unseen {
    number: u32,
    path: usize,
    state: PathValue,
    claim: Claim,
}

/// What an unseen write may do to the value that others hold.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    Wins,
    /// It is concurrent with what others wrote meanwhile.
    MayWin,
    /// It came from a backup, and counts for nothing once others have had it.
    Copied,
}

#[derive(Clone, Default)]
struct Device {
    unseen: Vec<Unseen>,
    backup: Backup,
    /// Nothing has left it since it started, not even in a backup.
    is_isolated: bool,
}

struct DeviceRun {
    swarm: Swarm,
    devices: [Device; DEVICES],
    /// What each path may hold.
    model: [BTreeSet<PathValue>; PATHS],
    delivered: BTreeSet<u32>,
    writes: u32,
}

#[test]
fn devices_with_one_key_undo_nothing() {
    converge(0..25);
}

#[test]
#[ignore = "takes a minute"]
fn a_thousand_runs_of_devices_with_one_key_undo_nothing() {
    converge(0..1000);
}

#[test]
fn a_write_that_another_replica_has_confirmed_is_not_defended() {
    let mut swarm = Swarm::new(1, "notes".into(), 2);
    let put = |swarm: &mut Swarm, device, value: &'static str| {
        swarm.write_as(device, SHARED_KEY, [Write::put("note", value)]).unwrap()
    };
    swarm.write(1, (0..5000).map(|path| Write::put(path.to_string(), "filler"))).unwrap();
    swarm.run_for(Duration::from_secs(2));
    let laptop = swarm.join();
    let write = put(&mut swarm, laptop, "first");
    swarm.call(laptop, |replica, now, _| replica.confirm(now, write));
    let has =
        |swarm: &Swarm, event: fn(&Action) -> bool| swarm.members[laptop].events.iter().any(event);
    let confirmed = |swarm: &Swarm| has(swarm, |it| matches!(it, Action::Replicated(_)));
    swarm.run_until(Duration::from_secs(5), confirmed).unwrap();
    assert!(!has(&swarm, |it| matches!(it, Action::Synced { .. })), "it is still catching up");

    swarm.members[laptop].side = 1;
    for value in ["second", "third"] {
        swarm.restart(0);
        swarm.run_for(Duration::from_secs(2));
        put(&mut swarm, 0, value);
    }
    swarm.run_for(Duration::from_secs(2));
    swarm.restart(laptop);
    swarm.call(laptop, |replica, now, _| replica.adopt(now, &key(SHARED_KEY)));
    swarm.settle();
    assert_eq!(swarm.members[1].replica.merged("note").unwrap().value().unwrap(), "third");
}

fn converge(seeds: Range<u64>) {
    for seed in seeds {
        let mut run = DeviceRun::new(seed);
        for step in 0..60 {
            run.act();
            run.check(&format!("seed {seed}, step {step}"));
        }
    }
}

impl DeviceRun {
    fn new(seed: u64) -> Self {
        let definition = Definition::new("model").with_owner(key(SHARED_KEY).public());
        let mut swarm = Swarm::new(seed, definition, DEVICES + 2);
        (swarm.loss, swarm.duplication, swarm.jitter) = (0.2, 0.1, Duration::from_millis(80));
        let (devices, delivered) = Default::default();
        let model = [(); PATHS].map(|()| [None].into());
        let mut run = Self { swarm, devices, model, delivered, writes: 0 };
        run.check("the start");
        run
    }

    fn act(&mut self) {
        let (device, choice) = (self.swarm.rng.usize(..DEVICES), self.swarm.rng.u8(..20));
        println!("device {device} takes choice {choice}; the model is {:?}", self.model);
        match choice {
            0..8 => self.write(device),
            8..11 => self.restart(device),
            11..13 => {
                self.swarm.members[device].side = 1 + device as u8;
                self.swarm.run_for(Duration::from_secs(2));
                self.swarm.call(device, |replica, _, _| replica.disconnected());
            }
            13..16 => self.connect(device),
            16..18 => {
                let disk = self.swarm.members[device].disk.clone();
                let unseen = self.devices[device].unseen.clone();
                self.devices[device].backup = Backup { disk, unseen };
                self.devices[device].is_isolated = false;
            }
            18 => {
                let from = self.swarm.rng.usize(..DEVICES);
                self.restore(device, self.devices[from].backup.clone());
            }
            _ => self.restore(device, Backup::default()),
        }
    }

    fn write(&mut self, device: usize) {
        self.writes += 1;
        let (number, path) = (self.writes, self.swarm.rng.usize(..PATHS));
        let (write, state) = match (path, self.swarm.rng.u8(..3)) {
            (GRANT, 0) => (Write::Revoke(key(DEVICES).public()), None),
            (GRANT, _) => (Write::Grant(key(DEVICES).public()), Some(0)),
            (_, 0) => (Write::remove(path.to_string()), None),
            _ => (Write::put(path.to_string(), number.to_string()), Some(number)),
        };
        println!("{write:?}");
        self.swarm.write_as(device, SHARED_KEY, [write]).unwrap();
        if is_on(&self.swarm.members[device]) {
            self.model[path] = [state].into();
        } else {
            let Device { unseen, is_isolated, .. } = &mut self.devices[device];
            let claim = if *is_isolated { Claim::Wins } else { Claim::MayWin };
            unseen.push(Unseen { number, path, state, claim });
        }
    }

    fn restart(&mut self, device: usize) {
        self.swarm.restart(device);
        self.swarm.call(device, |replica, now, _| replica.adopt(now, &key(SHARED_KEY)));
        self.devices[device].is_isolated = true;
        if is_on(&self.swarm.members[device]) {
            self.connect(device);
        }
    }

    fn connect(&mut self, device: usize) {
        self.swarm.members[device].side = 0;
        self.swarm.members[device].events.clear();
        self.swarm.call(device, |replica, now, _| replica.reconnected(now));
        self.devices[device].is_isolated = false;
        for Unseen { number, path, state, claim } in
            std::mem::take(&mut self.devices[device].unseen)
        {
            let is_new = self.delivered.insert(number);
            if is_new && claim == Claim::Wins {
                self.model[path].clear();
            }
            if is_new || claim != Claim::Copied {
                self.model[path].insert(state);
            }
        }
    }

    /// As a real store does, a copy forgets which of its writes were unseen.
    fn restore(&mut self, device: usize, Backup { mut disk, mut unseen }: Backup) {
        disk.remove(&Bytes::new());
        unseen.iter_mut().for_each(|write| write.claim = Claim::Copied);
        (self.swarm.members[device].disk, self.devices[device].unseen) = (disk, unseen);
        self.restart(device);
    }

    /// Waits for all who are on to agree, which settles any concurrent writes.
    fn check(&mut self, when: &str) {
        let settled = |swarm: &Swarm| {
            let root = swarm.members[DEVICES].replica.root();
            let answered = |event: &Action| matches!(event, Action::Synced { answered: true });
            let mut on = swarm.members.iter().filter(|member| is_on(member));
            on.all(|it| it.replica.root() == root && it.events.iter().any(answered))
        };
        for _ in 0..2 {
            self.swarm.run_for(Duration::from_secs(5));
            assert!(self.swarm.run_until(Duration::from_secs(300), settled).is_some(), "{when}");
        }
        for (path, allowed) in self.model.iter_mut().enumerate() {
            let state = state(&self.swarm.members[DEVICES].replica, path);
            assert!(allowed.contains(&state), "{when}: {path} holds {state:?}, not {allowed:?}");
            *allowed = [state].into();
        }
    }
}

fn is_on(member: &SwarmNode) -> bool {
    member.side == 0
}

fn state(replica: &Replica, path: usize) -> PathValue {
    if path == GRANT {
        return replica.may_write(key(DEVICES).public()).then_some(0);
    }
    let value = replica.merged(&path.to_string())?.value().unwrap();
    Some(str::from_utf8(value).unwrap().parse().unwrap())
}
