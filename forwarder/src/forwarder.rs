//! The forwarder: which part takes each call and each packet.

use std::time::Duration;

use bytes::Bytes;
use namecast_names::{Data, FeedName, Interest, Keypair, Name, Packet, Verified, Verifier};
use tracing::debug;

use crate::config::Config;
use crate::face::{FaceId, FaceRole, FaceSpec, TooManyFaces};
use crate::feed::{Feeds, Pace};
use crate::link::{Arrival, Face, Headers};
use crate::management::{self, Dataset, Datasets, ManagementClient, ManagementServer};
use crate::output::Output;
use crate::pipeline::Pipeline;
use crate::plane::{Plane, Scope};
use crate::report::Usage;
use crate::route::{NextHop, Origin, Strategy};
use crate::table::InRecord;
use crate::time::Instant;

/// The most bytes in one message to a neighbour.
pub const MAX_MESSAGE: usize = 8000;

/// A change of route means a scan of all pending Interests. The next scan waits this long for
/// each of them, so that a stream of changes cannot take all the forwarder's time.
const REROUTE_DELAY_PER_INTEREST: Duration = Duration::from_micros(2);

/// An NDN forwarder, as a state machine with no socket, task or clock.
///
/// A driver hands it frames and the time. After each call, the driver empties [`poll`] and sets
/// a timer for [`next_deadline`], at which it calls [`handle_timeout`]. The same seed and calls
/// give the same outputs.
///
/// ```
/// use namecast_forwarder::{Config, FaceSpec, Forwarder, Instant, NextHop, Origin, Output};
/// use namecast_names::{Interest, Keypair, Packet, Verifier};
///
/// let (now, node) = (Instant::ZERO, Keypair::from_secret([7; 32]));
/// let mut forwarder = Forwarder::new(Config::default(), node, Verifier::default(), 1);
/// let consumer = forwarder.add_face(now, FaceSpec::app())?;
/// let producer = forwarder.add_face(now, FaceSpec::app())?;
/// forwarder.set_routes(now, &"/a".parse()?, Origin::App, &[NextHop { face: producer, cost: 0 }]);
///
/// let packet = Packet::Interest(Interest::builder(&"/a/b".parse()?).build(42)?);
/// forwarder.submit(now, consumer, packet.clone());
/// assert_eq!(forwarder.poll(), Some(Output::Deliver { face: producer, from: consumer, packet }));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// [`poll`]: Self::poll
/// [`next_deadline`]: Self::next_deadline
/// [`handle_timeout`]: Self::handle_timeout
#[derive(Debug)]
pub struct Forwarder {
    pub(crate) plane: Plane,
    pub(crate) pipeline: Pipeline,
    pub(crate) feeds: Feeds,
    server: ManagementServer,
    datasets: Datasets,
    client: ManagementClient,
    /// The earliest time at which Interests are moved to new routes.
    next_reroute: Instant,
}

impl Forwarder {
    /// A forwarder with no faces. `node` is the key that it proves in a hello.
    pub fn new(config: Config, node: Keypair, verifier: Verifier, seed: u64) -> Self {
        #[cfg(feature = "socket")]
        let wall_clock = config.wall_clock.then_some(crate::socket::system_time as _);
        #[cfg(not(feature = "socket"))]
        let wall_clock = None;
        let mut plane = Plane::new(config, node.clone(), verifier, seed);
        Self {
            pipeline: Pipeline::new(&mut plane),
            feeds: Feeds::new(&mut plane),
            server: ManagementServer::new(&plane),
            datasets: Datasets::default(),
            client: ManagementClient::new(node, wall_clock),
            next_reroute: Instant::ZERO,
            plane,
        }
    }

    /// Gives it the time since the Unix epoch, which NFD requires in a signed command. Without
    /// this or [`Config::wall_clock`], commands carry the driver's [`Instant`].
    pub fn set_wall_clock(&mut self, since_epoch: fn() -> Duration) {
        self.client.wall_clock = Some(since_epoch);
    }

    /// The time since the Unix epoch, if the forwarder has been given a way to read it.
    pub fn wall_clock(&self) -> Option<Duration> {
        self.client.wall_clock.map(|read| read())
    }

    /// Opens a face. A dialled Unix or WebSocket face is sent a hello.
    pub fn add_face(&mut self, now: Instant, spec: FaceSpec) -> Result<FaceId, TooManyFaces> {
        self.plane.links.add(now, spec, &self.plane.config)
    }

    /// Gives applications' faces a limit of their own. [`Limits::faces`](crate::Limits::faces)
    /// then counts only the others.
    pub fn set_app_limit(&mut self, faces: usize) {
        self.plane.links.app_limit = Some(faces);
    }

    /// Changes the largest frame that a face carries.
    pub fn set_mtu(&mut self, face: FaceId, mtu: usize) {
        if let Some(face) = self.plane.links.get_mut(face) {
            face.spec.mtu = mtu;
        }
    }

    /// Says whether a face may use the forwarder, as it may at first. One that may not exchanges
    /// only the hello, probes and messages, and loses what it has asked for.
    pub fn set_admitted(&mut self, now: Instant, face: FaceId, admitted: bool) {
        let Some(state) = self.plane.links.get_mut(face) else { return };
        if std::mem::replace(&mut state.admitted, admitted) == admitted {
            return;
        }
        self.plane.note_change(&Name::EMPTY);
        if !admitted {
            self.pipeline.remove_face(now, face);
            self.feeds.remove_face(&mut self.plane, now, face);
        }
    }

    /// Says what lies beyond a face.
    pub fn set_role(&mut self, face: FaceId, role: FaceRole) {
        if let Some(face) = self.plane.links.get_mut(face)
            && std::mem::replace(&mut face.role, role) != role
            && role.is_direct()
        {
            self.plane.note_change(&Name::EMPTY);
        }
    }

    /// Reports from now on what comes through other nodes. The driver must then empty
    /// [`Self::poll_usage`] too after each call.
    pub fn report_usage(&mut self) {
        self.plane.usage.get_or_insert_default();
    }

    /// The next packet that came through other nodes.
    pub fn poll_usage(&mut self) -> Option<Usage> {
        self.plane.usage.as_mut()?.pop_front()
    }

    /// Forgets a face, with its routes, Interests and subscriptions. Later calls that name it do
    /// nothing.
    pub fn remove_face(&mut self, now: Instant, face: FaceId) {
        let plane = &mut self.plane;
        // Looking through every feed for each of a node's topics would take seconds.
        let is_unused = plane.links.get(face).is_some_and(Face::is_app)
            && !plane.fib.has_routed(face)
            && !self.feeds.has_subscribed(face);
        self.server.remove_face(plane, face);
        self.client.remove_face(face);
        plane.links.remove(face);
        for prefix in plane.fib.remove_face(face) {
            plane.note_change(&prefix);
        }
        self.pipeline.remove_face(now, face);
        if !is_unused {
            self.feeds.remove_face(plane, now, face);
        }
    }

    /// Takes one whole frame from a wire face. Tables may keep it, so it should not be a slice of
    /// a larger buffer.
    pub fn receive(&mut self, now: Instant, face: FaceId, frame: Bytes) {
        match self.plane.links.receive(now, face, frame, &self.plane.config) {
            Some(Arrival::Packet(packet, headers)) => self.on_packet(now, face, packet, headers),
            Some(Arrival::Receipt(it)) => self.feeds.on_receipt(&mut self.plane, now, face, it),
            Some(Arrival::Brief(brief, token)) => {
                let packet = self.feeds.expand(&mut self.plane, now, face, &brief, token.as_ref());
                if let Some(packet) = packet {
                    self.on_packet(now, face, packet, Headers::echoing(token));
                }
            }
            Some(Arrival::Withdrawal(tag, token)) => {
                self.feeds.on_withdrawal(&mut self.plane, now, face, tag, token.as_ref());
            }
            None => {}
        }
        self.note_link_changes();
    }

    /// Takes a packet from an application's face.
    pub fn submit(&mut self, now: Instant, face: FaceId, packet: Packet) {
        if self.plane.links.note_submission(face, &packet) {
            self.on_packet(now, face, packet, Headers::default());
        }
    }

    /// Sends an application's Interest on the face `to`, whatever the routes say.
    pub fn send_direct(&mut self, now: Instant, from: FaceId, to: FaceId, interest: Interest) {
        if self.plane.links.note_submission(from, &Packet::Interest(interest.clone()))
            && self.plane.permits(Scope::of(interest.name()), from, to)
            && let Some(interest) = self.enter(from, interest)
        {
            self.forward(now, from, interest, None, Some(to));
        }
    }

    /// Sends a message to the node at the far end of a native face. It may be lost, and always is
    /// if it is over [`MAX_MESSAGE`] or the face is plain.
    pub fn send_message(&mut self, _now: Instant, face: FaceId, message: Bytes) {
        if message.len() > MAX_MESSAGE {
            return debug!("dropped a message of {} bytes for face {face}", message.len());
        }
        self.plane.links.send_message(face, message);
    }

    /// The next thing that the driver must do or know.
    pub fn poll(&mut self) -> Option<Output> {
        self.plane.links.outbox.outputs.pop_front()
    }

    /// When to call [`Self::handle_timeout`]. This may be in the past.
    pub fn next_deadline(&self) -> Option<Instant> {
        let deadlines = [
            self.plane.links.next_deadline(),
            self.pipeline.pit().next_deadline(),
            self.feeds.next_deadline(),
            self.server.next_deadline(),
            self.client.next_deadline(),
            self.plane.has_changes().then_some(self.next_reroute),
        ];
        deadlines.into_iter().flatten().min()
    }

    /// Does all that is due. An early call does no harm.
    pub fn handle_timeout(&mut self, now: Instant) {
        self.plane.links.handle_timeout(now);
        self.note_link_changes();
        let plane = &mut self.plane;
        self.server.handle_timeout(plane, now);
        self.client.handle_timeout(plane, now);
        self.pipeline.handle_timeout(plane, now);
        if plane.has_changes() && self.next_reroute <= now {
            let changed = plane.take_changes();
            let affected = |name: &Name| changed.iter().any(|prefix| name.starts_with(prefix));
            self.pipeline.reroute(plane, now, affected);
            self.feeds.reroute(plane, now, affected);
            let interests = self.pipeline.pit().len() + self.feeds.len();
            self.next_reroute = now + REROUTE_DELAY_PER_INTEREST * interests as u32;
        }
        self.feeds.handle_timeout(plane, now);
    }

    /// Gives an application's face the versions of `feed` above `floor`, as [`Output::Version`].
    ///
    /// The subscription lasts even while there is no route. A second call changes the pace, and
    /// can raise the floor.
    pub fn follow(&mut self, now: Instant, face: FaceId, feed: &FeedName, floor: u64, pace: Pace) {
        if self.plane.links.get(face).is_some() {
            self.feeds.follow(&mut self.plane, now, face, feed, floor, pace);
        }
    }

    /// Undoes [`Self::follow`].
    pub fn unfollow(&mut self, now: Instant, face: FaceId, feed: &FeedName) {
        self.feeds.unfollow(&mut self.plane, now, face, feed);
    }

    /// Makes this forwarder the source of `feed`, which reports [`Output::Followed`] from now on.
    pub fn open_feed(&mut self, now: Instant, feed: &FeedName) {
        self.feeds.open(&mut self.plane, now, feed);
    }

    /// Makes `data`, named `<feed>/v=N`, the newest version of its feed, and opens the feed if
    /// need be. Any other name, or a version that is not the highest, is ignored.
    pub fn publish(&mut self, now: Instant, data: Verified) {
        self.feeds.publish(&mut self.plane, now, data);
    }

    /// Undoes [`Self::open_feed`]. The last version is kept for as long as anyone follows.
    pub fn close_feed(&mut self, now: Instant, feed: &FeedName) {
        self.feeds.close(&mut self.plane, now, feed);
    }

    /// Replaces the next hops that `origin` gives `prefix`. Pending Interests and feeds under it
    /// move at the next [`Self::handle_timeout`], which falls due for the purpose.
    pub fn set_routes(&mut self, now: Instant, prefix: &Name, origin: Origin, hops: &[NextHop]) {
        self.plane.set_routes(prefix, origin, hops);
        self.next_reroute = self.next_reroute.max(now);
    }

    /// Sets the strategy for the names under `prefix`.
    pub fn set_strategy(&mut self, prefix: &Name, strategy: Strategy) {
        self.plane.fib.set_strategy(prefix, Some(strategy));
    }

    /// Registers `prefix` with the forwarder at the far end of a plain face, trying until it
    /// agrees. Over UDP, the registration is then renewed for as long as the face is open.
    pub fn register_upstream(&mut self, now: Instant, face: FaceId, prefix: &Name) {
        self.client.register(&mut self.plane, now, face, prefix, true);
    }

    /// Undoes [`Self::register_upstream`].
    pub fn unregister_upstream(&mut self, now: Instant, face: FaceId, prefix: &Name) {
        self.client.register(&mut self.plane, now, face, prefix, false);
    }

    /// Has the forwarder at the far end of a plain face multicast the names under `prefix`. If it
    /// will not, or is on another machine, the command that its operator can run is logged.
    pub fn set_strategy_upstream(&mut self, now: Instant, face: FaceId, prefix: &Name) {
        self.client.set_multicast(&mut self.plane, now, face, prefix);
    }

    fn note_link_changes(&mut self) {
        if self.plane.links.take_changed() {
            self.plane.note_change(&Name::EMPTY);
        }
    }

    fn on_packet(&mut self, now: Instant, from: FaceId, packet: Packet, headers: Headers) {
        let Some(face) = self.plane.links.get(from) else { return };
        if !face.admitted {
            debug!("dropped {} from face {from}: not admitted", packet.name());
            self.plane.counters().unadmitted += 1;
            return;
        }
        if !face.spec.local && Scope::of(packet.name()) == Scope::Host {
            debug!("dropped {} from face {from}: the face is not local", packet.name());
            self.plane.counters().out_of_scope += 1;
            return;
        }
        self.plane.meter(from, &packet);
        match packet {
            Packet::Interest(interest) => self.on_interest(now, from, interest, headers),
            Packet::Data(data) => self.on_data(now, from, data, &headers),
            Packet::Nack(interest, reason) => {
                if management::is_command(interest.name())
                    && self.client.on_nack(from, &interest, reason)
                {
                    return;
                }
                let is_native = self.plane.links.get(from).is_some_and(Face::is_native);
                match self.our_request(from, interest.name(), headers.token.as_ref()) {
                    Some((key, _)) if is_native => {
                        self.feeds.on_refusal(&mut self.plane, now, key, from)
                    }
                    Some((key, floor)) => {
                        self.feeds.on_failure(&mut self.plane, now, key, floor, None)
                    }
                    None => self.pipeline.on_nack(&mut self.plane, now, from, &interest, reason),
                }
            }
        }
    }

    fn on_interest(&mut self, now: Instant, from: FaceId, interest: Interest, headers: Headers) {
        let Some(interest) = self.enter(from, interest) else { return };
        let (plane, name) = (&mut self.plane, interest.name());
        if plane.config.floors
            && interest.can_be_prefix()
            && let Some(request) = FeedName::parse_request(name)
        {
            return self.feeds.on_request(plane, now, from, request, interest, headers);
        }
        let answer = if let Some(dataset) = Dataset::of(plane, from, name) {
            let clock = self.client.wall_clock;
            self.datasets.answer(dataset, name, |dataset| {
                let unix = clock.map_or(now - Instant::ZERO, |read| read());
                dataset.encode(plane, self.pipeline.pit().len(), now - Instant::ZERO, unix)
            })
        } else if management::is_command(name) {
            self.server.on_command(plane, now, from, name)
        } else {
            self.feeds.answer(&interest)
        };
        match answer {
            Some(data) => plane.links.reply(from, Packet::Data(data), headers.token),
            None => self.forward(now, from, interest, headers.token, None),
        }
    }

    /// Spends one of an Interest's hops, and gives it a nonce if it has none. An application and
    /// its own forwarder count as one hop.
    fn enter(&mut self, from: FaceId, mut interest: Interest) -> Option<Interest> {
        if let Some(hops) = interest.hop_limit()
            && !self.plane.links.get(from)?.is_app()
        {
            if hops == 0 {
                debug!("dropped {} from face {from}: its hop limit is 0", interest.name());
                self.plane.counters().out_of_scope += 1;
                return None;
            }
            interest = interest.with_hop_limit(hops - 1).ok()?;
        }
        match interest.nonce() {
            Some(_) => Some(interest),
            None => interest.with_nonce(self.plane.rng.u32(..)).ok(),
        }
    }

    fn forward(
        &mut self,
        now: Instant,
        face: FaceId,
        interest: Interest,
        token: Option<Bytes>,
        direct: Option<FaceId>,
    ) {
        let expires = now + interest.lifetime();
        let asker = InRecord { face, interest, token, expires, direct };
        self.pipeline.on_interest(&mut self.plane, now, asker);
    }

    fn on_data(&mut self, now: Instant, from: FaceId, data: Data, headers: &Headers) {
        if let Some((feed, number)) = FeedName::parse_version(data.name())
            && self.plane.config.floors
        {
            self.on_version(now, from, &feed, number, data, headers);
        } else if let Some((key, floor)) =
            self.our_request(from, data.name(), headers.token.as_ref())
        {
            self.feeds.on_wrapper(&mut self.plane, now, key, floor, &data);
        } else if !(management::is_command(data.name())
            && self.client.on_reply(&mut self.plane, now, from, &data))
        {
            self.pipeline.on_data(&mut self.plane, now, from, data, headers.no_cache);
        }
    }

    /// A version is verified before it raises a floor or enters the cache. One that would do
    /// neither is dropped without the cost of that check.
    fn on_version(
        &mut self,
        now: Instant,
        from: FaceId,
        feed: &FeedName,
        number: u64,
        data: Data,
        headers: &Headers,
    ) {
        let (plane, token) = (&mut self.plane, headers.token.as_ref());
        let (followed, fetched) =
            (self.feeds.asked(from, feed, token), self.pipeline.expects(from, &data));
        if followed.is_none() && !fetched {
            return self.feeds.on_unsolicited(plane, now, from, feed.tag(), token);
        }
        let news = followed.filter(|&key| self.feeds.lacks(key, number));
        if (fetched || news.is_some())
            && let Some(data) = plane.verify(now, from, data)
        {
            if fetched {
                self.pipeline.on_data(plane, now, from, (*data).clone(), headers.no_cache);
            }
            if let Some(key) = news {
                self.feeds.on_version(plane, now, key, from, number, data);
            }
        }
    }

    /// The feed's key and the floor, if `name` starts with a request that `face` was sent.
    fn our_request(
        &self,
        face: FaceId,
        name: &Name,
        token: Option<&Bytes>,
    ) -> Option<(usize, u64)> {
        let request = (self.feeds.len() > 0).then(|| FeedName::parse_request(name))??;
        Some((self.feeds.asked(face, &request.feed, token)?, request.floor))
    }
}
