//! Private collections and topics on whole nodes, around a relay that has no key.

mod members;
mod revocations;
mod topics;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use namecast::collection::{Change, Replica, Write};
use namecast::sim::{AppId, Disk, Link, LinkId, NodeId, Simulator};
use namecast::{
    App, Context, Definition, Error, Event, Invite, Keypair, OperationId, Outcome, Permission,
    PublicKey, SliceHash, TopicEvent,
};

const LONG: Duration = Duration::from_secs(120);
const RELAY: usize = 0;
const OWNER: usize = 1;

/// Hosts around a relay. Each has a disk, and has joined the collection through its store.
struct Team {
    sim: Simulator,
    definition: Definition,
    link: Link,
    hosts: Vec<Host>,
}

struct Host {
    app: AppId<User>,
    key: Keypair,
    uplink: Option<LinkId>,
}

/// Notes all that it is told.
#[derive(Default)]
struct User {
    results: BTreeMap<OperationId, Result<Outcome, Arc<Error>>>,
    changes: Vec<Change>,
    topic: Vec<TopicEvent>,
}

impl App for User {
    fn handle(&mut self, _: &mut Context<'_>, event: Event) {
        match event {
            Event::Completed { operation, result, .. } => {
                _ = self.results.insert(operation, result)
            }
            Event::Changed { change, .. } => self.changes.push(change),
            Event::Topic { event, .. } => self.topic.push(event),
            _ => {}
        }
    }
}

impl Team {
    fn private(seed: u64) -> Self {
        Self::new(seed, Link::new(Duration::from_millis(5)), Definition::with_privacy)
    }

    fn new(seed: u64, link: Link, rules: impl FnOnce(Definition) -> Definition) -> Self {
        let mut sim = Simulator::new(seed);
        let (relay, owner) = (sim.new_key(), sim.new_key());
        let definition = rules(Definition::new("team").with_owner(owner.public()));
        let mut team = Self { sim, definition, link, hosts: Vec::new() };
        team.add_host(relay);
        team.add_host(owner);
        team
    }

    fn add_host(&mut self, key: Keypair) -> usize {
        let relay = self.hosts.first().map(|relay| relay.app.node());
        let node = if relay.is_some() { self.sim.add_leaf() } else { self.sim.add_router() };
        self.sim.set_disk(node, Disk::new(Duration::from_millis(2)));
        let uplink = relay.map(|relay| self.sim.link(node, relay, self.link));
        let app = self.sim.spawn_as(node, key.clone(), User::default());
        self.hosts.push(Host { app, key, uplink });
        self.join(self.hosts.len() - 1)
    }

    fn stranger(&mut self) -> usize {
        let key = self.sim.new_key();
        self.add_host(key)
    }

    fn invite(&mut self, permission: Permission) -> Invite {
        self.call(OWNER, |cx, slice| cx.invite_with(slice, permission, Vec::new())).unwrap()
    }

    fn guest(&mut self, invite: &Invite) -> usize {
        let guest = self.stranger();
        self.call(guest, |cx, _| cx.accept(invite)).unwrap();
        guest
    }

    fn member(&mut self, permission: Permission) -> usize {
        let invite = self.invite(permission);
        self.guest(&invite)
    }

    fn join(&mut self, host: usize) -> usize {
        let definition = self.definition.clone();
        self.complete(host, |cx, _| cx.join_stored(definition)).unwrap();
        host
    }

    fn restart(&mut self, host: usize) {
        let (node, key) = (self.node(host), self.hosts[host].key.clone());
        self.sim.restart(node);
        self.hosts[host].app = self.sim.spawn_as(node, key, User::default());
        self.join(host);
    }

    fn node(&self, host: usize) -> NodeId {
        self.hosts[host].app.node()
    }

    fn key(&self, host: usize) -> PublicKey {
        self.hosts[host].key.public()
    }

    fn user(&self, host: usize) -> &User {
        self.sim.app(self.hosts[host].app)
    }

    fn cut(&mut self, host: usize) {
        self.sim.cut(self.hosts[host].uplink.unwrap());
    }

    fn mend(&mut self, host: usize) {
        self.sim.mend(self.hosts[host].uplink.unwrap());
    }

    fn call<T>(&mut self, host: usize, call: impl FnOnce(&mut Context<'_>, SliceHash) -> T) -> T {
        let slice = self.definition.slice();
        self.sim.with_app(self.hosts[host].app, |_, cx| call(cx, slice))
    }

    fn read<T>(&mut self, host: usize, look: impl FnOnce(&Replica) -> T) -> T {
        self.call(host, |cx, slice| look(cx.collection(slice).unwrap()))
    }

    fn complete(
        &mut self,
        host: usize,
        begin: impl FnOnce(&mut Context<'_>, SliceHash) -> OperationId,
    ) -> Result<Outcome, String> {
        let (operation, app) = (self.call(host, begin), self.hosts[host].app);
        assert!(self.sim.run_until(LONG, |sim| sim.app(app).results.contains_key(&operation)));
        self.user(host).results[&operation].clone().map_err(|error| error.to_string())
    }

    fn commit(&mut self, host: usize, write: Write) -> Result<(), String> {
        self.complete(host, |cx, slice| cx.commit(slice, vec![write])).map(drop)
    }

    #[track_caller]
    fn put(&mut self, host: usize, path: &str, value: impl Into<Bytes>) {
        self.commit(host, Write::put(path, value)).unwrap();
    }

    fn get(&mut self, host: usize, path: &str) -> Option<Bytes> {
        let entry = self.read(host, |replica| replica.merged(path).cloned())?;
        let Some(object) = entry.object() else { return entry.value().cloned() };
        match self.complete(host, |cx, _| cx.get_object(&object)) {
            Ok(Outcome::Fetched(bytes)) => Some(bytes),
            other => panic!("{other:?}"),
        }
    }

    fn paths(&mut self, host: usize) -> Vec<String> {
        self.read(host, |it| it.merged_entries().map(|entry| entry.path().to_owned()).collect())
    }

    /// Revokes `removed`, and runs just until `writer` knows. With this many members, their new keys
    /// take several packets, so in some runs the writer's has yet to come.
    fn revoke_ahead_of_keys(&mut self, removed: usize, writer: usize) {
        let crowd = (0..80).map(|_| Write::Grant(self.sim.new_key().public())).collect();
        self.call(OWNER, |cx, slice| cx.write(slice, crowd)).unwrap();
        self.settle();
        let removed = self.key(removed);
        self.call(OWNER, |cx, slice| cx.write(slice, vec![Write::Revoke(removed)])).unwrap();
        while self.read(writer, |replica| replica.may_write(removed)) {
            self.sim.step(LONG);
        }
    }

    /// Runs until `hosts` agree, and still do when an owner among them has had time to rekey.
    #[track_caller]
    fn settle_among(&mut self, hosts: &[usize]) {
        let (slice, nodes) =
            (self.definition.slice(), Vec::from_iter(hosts.iter().map(|&it| self.node(it))));
        let root = |sim: &Simulator, node| {
            sim.overview(node)
                .collections
                .iter()
                .find(|it| it.definition.slice() == slice)
                .unwrap()
                .root
        };
        let agree = |sim: &Simulator| nodes.iter().all(|&it| root(sim, it) == root(sim, nodes[0]));
        let (end, mut last) = (self.sim.now() + LONG, None);
        loop {
            self.sim.run_for(Duration::from_millis(2100));
            let agreed = agree(&self.sim).then(|| root(&self.sim, nodes[0]));
            if agreed.is_some() && agreed == last {
                return;
            }
            last = agreed;
            assert!(self.sim.now() < end, "the roots never agreed");
        }
    }

    #[track_caller]
    fn settle(&mut self) {
        self.sim.heal();
        self.settle_among(&Vec::from_iter(0..self.hosts.len()));
    }
}

fn contains(bytes: &[u8], mark: &str) -> bool {
    bytes.windows(mark.len()).any(|window| window == mark.as_bytes())
}
