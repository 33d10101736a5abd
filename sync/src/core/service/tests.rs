//! Calls on simulated networks.

use std::time::Duration;

use bytes::Bytes;

use super::{Accepted, Call, CallError, CallOptions, Response, Server};
use crate::sim::{AppId, Link, LinkId, NodeId, Simulator};
use crate::{App, Context, Event, Interest, PublicKey};

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Replies with each request twice over, unless it holds them.
#[derive(Default)]
struct Doubler {
    server: Option<Server>,
    holds: bool,
    held: Vec<Accepted>,
    runs: usize,
    last_request: Option<Interest>,
}

struct Caller(Option<Call>);

struct World {
    sim: Simulator,
    router: NodeId,
    client: NodeId,
    client_link: LinkId,
}

impl App for Doubler {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        let Some(server) = &mut self.server else { return };
        if let Event::Interest(interest) = &event {
            self.last_request = Some(interest.clone());
        }
        server.handle(cx, event);
        while let Some(request) = server.poll(cx) {
            self.runs += 1;
            self.held.push(request);
        }
        while let Some(request) = self.held.pop_if(|_| !self.holds) {
            server.answer(cx, request.id, Ok(&request.value.repeat(2))).unwrap();
        }
    }
}

impl App for Caller {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        self.0.iter_mut().for_each(|call| call.handle(cx, event.clone()));
    }
}

impl World {
    fn new(seed: u64, link: Link) -> Self {
        let mut sim = Simulator::new(seed);
        let (router, client) = (sim.add_router(), sim.add_leaf());
        let client_link = sim.link(client, router, link);
        sim.run_for(ms(3000));
        Self { sim, router, client, client_link }
    }

    /// Starts a server on a router of its own, `delay` away.
    fn serve(
        &mut self,
        name: &str,
        delay: u64,
        allowed: Option<&[PublicKey]>,
    ) -> (AppId<Doubler>, PublicKey) {
        let node = self.sim.add_router();
        self.sim.link(node, self.router, Link::new(ms(delay)));
        let id = self.sim.spawn(node, Doubler::default());
        let key = self.sim.with_app(id, |app, cx| {
            let allowed = allowed.map(|keys| keys.iter().copied().collect());
            app.server = Some(Server::start(cx, name, allowed).unwrap());
            cx.key().public()
        });
        self.sim.run_for(ms(5000));
        (id, key)
    }

    fn start(&mut self, value: &[u8], options: &CallOptions) -> AppId<Caller> {
        let id = self.sim.spawn(self.client, Caller(None));
        self.sim.with_app(id, |app, cx| {
            app.0 = Some(Call::start(cx, ("a/b", value), options, true).unwrap())
        });
        id
    }

    #[track_caller]
    fn finish(&mut self, id: AppId<Caller>, limit: u64) -> Result<Response, CallError> {
        let outcome = |sim: &Simulator| sim.app(id).0.as_ref()?.outcome().cloned();
        assert!(self.sim.run_until(ms(limit), |sim| outcome(sim).is_some()), "no outcome");
        outcome(&self.sim).unwrap()
    }

    #[track_caller]
    fn call(&mut self, value: &[u8], limit: u64) -> Result<Response, CallError> {
        let id = self.start(value, &CallOptions::default());
        self.finish(id, limit)
    }

    fn hold(&mut self, server: AppId<Doubler>, holds: bool) {
        self.sim.with_app(server, |app, cx| {
            app.holds = holds;
            app.handle(cx, Event::Start);
        });
    }
}

#[test]
fn the_nearest_server_answers_and_another_takes_over() {
    let mut world = World::new(0, Link::new(ms(5)));
    let ((_, far), (near_app, near)) = (world.serve("a/b", 40, None), world.serve("a/b", 5, None));
    assert_eq!(world.call(b"x", 50), Ok(Response { server: near, value: "xx".into() }));
    world.sim.crash(near_app.node());
    assert_eq!(world.call(b"y", 3000).unwrap().server, far);
}

#[test]
fn nobody_serving_is_told_at_once_and_a_longer_or_shorter_name_does_not_count() {
    let mut world = World::new(0, Link::new(ms(5)));
    world.serve("a", 5, None);
    world.serve("a/b/c", 5, None);
    assert_eq!(world.call(b"", 400), Err(CallError::NoServer));
}

#[test]
fn no_link_a_slow_server_and_a_lost_one_are_told_apart() {
    let mut world = World::new(0, Link::new(ms(5)));
    let (server, _) = world.serve("a/b", 5, None);
    world.hold(server, true);
    assert_eq!(world.call(b"", 10_001), Err(CallError::Timeout));
    let call = world.start(b"", &CallOptions::default());
    world.sim.run_for(ms(100));
    world.sim.crash(server.node());
    assert_eq!(world.finish(call, 6000), Err(CallError::Lost));
    world.sim.cut(world.client_link);
    assert_eq!(world.call(b"", 10_001), Err(CallError::NoLink));
}

#[test]
fn each_request_runs_once_through_loss_and_duplication() {
    for seed in 0..3 {
        let mut world =
            World::new(seed, Link::new(ms(10)).loss(0.15).duplication(0.3).jitter(ms(20)));
        let (server, _) = world.serve("a/b", 5, None);
        for _ in 0..40 {
            assert_eq!(world.call(b"same", 10_001).unwrap().value, "samesame");
        }
        assert_eq!(world.sim.app(server).runs, 40);
    }
}

#[test]
fn a_request_that_takes_a_minute_runs_once() {
    let mut world = World::new(0, Link::new(ms(5)));
    let (server, _) = world.serve("a/b", 5, None);
    world.hold(server, true);
    let call = world.start(b"x", &CallOptions::default().timeout(Duration::MAX));
    world.sim.run_for(ms(60_000));
    world.hold(server, false);
    assert_eq!(world.finish(call, 20).unwrap().value, "xx");
    assert_eq!(world.sim.app(server).runs, 1);
}

#[test]
fn a_recorded_request_does_not_run_again_however_late_it_is_replayed() {
    let mut world = World::new(0, Link::new(ms(5)));
    let (server, _) = world.serve("a/b", 5, None);
    world.call(b"x", 50).unwrap();
    let request = world.sim.app(server).last_request.clone().unwrap();
    for pause in [1000, 9000, 11_000] {
        world.sim.run_for(ms(pause));
        world.sim.with_app(server, |app, cx| app.handle(cx, Event::Interest(request.clone())));
    }
    assert_eq!(world.sim.app(server).runs, 1);
}

#[test]
fn a_changed_request_does_not_run() {
    let mut world = World::new(0, Link::new(ms(5)));
    let (server, _) = world.serve("a/b", 5, None);
    world.call(b"off", 50).unwrap();
    let request = world.sim.app(server).last_request.clone().unwrap();
    let (name, parameters) =
        (request.name().split_last().unwrap().0, request.parameters().unwrap());
    for index in 0..parameters.len() {
        let mut changed = parameters.to_vec();
        changed[index] ^= 1;
        let forged = Interest::builder(&name).parameters(&changed).build(0).unwrap();
        world.sim.with_app(server, |app, cx| app.handle(cx, Event::Interest(forged)));
    }
    assert_eq!(world.sim.app(server).runs, 1);
}

#[test]
fn each_side_says_whom_it_trusts() {
    let mut world = World::new(0, Link::new(ms(5)));
    let stranger = world.sim.new_key().public();
    let ((_, far), (near, _)) =
        (world.serve("a/b", 40, None), world.serve("a/b", 5, Some(&[stranger])));
    assert!(matches!(world.call(b"", 50), Err(CallError::NotAllowed(_))));
    assert_eq!(world.sim.app(near).runs, 0);
    let call = world.start(b"", &CallOptions::default().from([stranger, far]));
    assert_eq!(world.finish(call, 400).unwrap().server, far);
    for keys in [vec![stranger], vec![]] {
        let call = world.start(b"", &CallOptions::default().from(keys));
        assert_eq!(world.finish(call, 400), Err(CallError::NoServer));
    }
}

#[test]
fn requests_and_replies_of_every_size_around_a_packet_arrive() {
    let mut world = World::new(0, Link::new(ms(5)).loss(0.01));
    world.serve("a/b", 5, None);
    for len in [0, 3500, 3501, 7000, 7001, 3_000_000] {
        let value: Bytes = (0..len).map(|index| (index % 251) as u8).collect();
        assert!(world.call(&value, 10_001).unwrap().value == value.repeat(2), "{len} bytes");
    }
}

#[test]
fn a_server_that_is_full_says_that_it_is_busy() {
    let mut world = World::new(0, Link::new(ms(5)));
    let (server, _) = world.serve("a/b", 5, None);
    world.hold(server, true);
    for _ in 0..1024 {
        world.start(b"", &CallOptions::default());
    }
    world.sim.run_for(ms(100));
    assert_eq!(world.call(b"", 100), Err(CallError::Busy));
    world.hold(server, false);
    assert!(world.call(b"", 100).is_ok());
    assert_eq!(world.sim.app(server).runs, 1025);
}
