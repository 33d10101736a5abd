//! The PIT and content store against a model made of two lists.

use namecast_forwarder::{Config, Instant, Limits};
use namecast_names::{Component, Data, Interest, Name, Packet};

use crate::rig::{Rig, ms};

const CONSUMERS: usize = 4;
const CAPACITY: usize = 6;

#[derive(Default)]
struct Model {
    /// Each consumer's Interests, and when they expire.
    waiting: Vec<(usize, Interest, Instant)>,
    /// Each packet and when it goes stale, the least recently used first.
    cached: Vec<(Data, Instant)>,
}

/// What makes two Interests one entry.
fn entry(interest: &Interest) -> (Name, bool, bool) {
    (interest.name().clone(), interest.can_be_prefix(), interest.must_be_fresh())
}

impl Model {
    /// What the cache answers.
    fn ask(&mut self, now: Instant, consumer: usize, interest: &Interest) -> Option<Data> {
        let fits = |(data, stale_at): &(Data, Instant)| {
            interest.matches(data) && (!interest.must_be_fresh() || now < *stale_at)
        };
        let hits = self.cached.iter().enumerate().filter(|(_, cached)| fits(cached));
        if let Some((index, _)) = hits.min_by_key(|(_, (data, _))| data.name()) {
            self.cached[index..].rotate_left(1);
            return self.cached.last().map(|(data, _)| data.clone());
        }
        self.waiting.retain(|(who, other, _)| (*who, entry(other)) != (consumer, entry(interest)));
        self.waiting.push((consumer, interest.clone(), now + interest.lifetime()));
        None
    }

    /// The consumers that get it.
    fn answer(&mut self, now: Instant, data: &Data) -> Vec<usize> {
        let served = self.waiting.extract_if(.., |(_, interest, _)| interest.matches(data));
        let served: Vec<_> = served.map(|(consumer, ..)| consumer).collect();
        if !served.is_empty() {
            self.cached.retain(|(other, _)| other.name() != data.name());
            self.cached.push((data.clone(), now + data.freshness()));
            self.cached.drain(..self.cached.len().saturating_sub(CAPACITY));
        }
        served
    }

    fn pending_names(&self) -> Vec<Name> {
        let entries = self.waiting.iter().map(|(_, interest, _)| entry(interest));
        std::collections::BTreeSet::from_iter(entries).into_iter().map(|(name, ..)| name).collect()
    }

    fn cached_names(&self) -> Vec<Name> {
        let mut names: Vec<_> = self.cached.iter().map(|(data, _)| data.name().clone()).collect();
        names.sort();
        names
    }
}

/// One of few enough packets that names, prefixes and digests often meet.
fn some_data(rng: &mut fastrand::Rng) -> Data {
    let name: Name = (0..rng.usize(1..=3)).map(|_| ["a", "b"][rng.usize(..2)]).collect();
    Data::builder(&name).freshness(ms(rng.u64(..3) * 100)).seal().unwrap()
}

fn some_interest(rng: &mut fastrand::Rng) -> Interest {
    let data = some_data(rng);
    let full = data.name().child(Component::digest(&data.digest()));
    Interest::builder(if rng.u8(..5) == 0 { &full } else { data.name() })
        .can_be_prefix(rng.bool())
        .must_be_fresh(rng.bool())
        .lifetime(ms(rng.u64(1..400)))
        .build(rng.u32(..))
        .unwrap()
}

#[test]
fn the_pit_and_content_store_agree_with_a_naive_model() {
    for seed in 0..50 {
        let limits = Limits { cs_packets: CAPACITY, ..Limits::default() };
        let (mut rig, [producer, consumers @ ..]) =
            Rig::with_clients::<{ CONSUMERS + 1 }>(Config { limits, ..Config::default() });
        rig.route("/", &[producer]);
        let (mut model, mut rng) = (Model::default(), fastrand::Rng::with_seed(seed));
        for step in 0..1000 {
            let mut expected = [const { None }; CONSUMERS];
            match rng.u8(..10) {
                0..5 => {
                    let (consumer, interest) = (rng.usize(..CONSUMERS), some_interest(&mut rng));
                    expected[consumer] = model.ask(rig.now, consumer, &interest);
                    rig.ask(consumers[consumer], &interest);
                }
                5..8 => {
                    let data = some_data(&mut rng);
                    for consumer in model.answer(rig.now, &data) {
                        expected[consumer] = Some(data.clone());
                    }
                    rig.answer(producer, &data);
                }
                _ => {
                    rig.run(ms(rng.u64(..100)));
                    model.waiting.retain(|&(.., expires)| rig.now < expires);
                }
            }
            let place = format!("seed {seed}, step {step}");
            for (consumer, data) in consumers.into_iter().zip(expected) {
                assert_eq!(
                    rig.packets(consumer),
                    Vec::from_iter(data.map(Packet::Data)),
                    "{place}"
                );
            }
            let pending = rig.nodes[0].pending(&Name::EMPTY).into_iter().map(|it| it.name);
            assert_eq!(Vec::from_iter(pending), model.pending_names(), "{place}");
            let cached = rig.nodes[0].cached(rig.now, &Name::EMPTY).into_iter().map(|it| it.name);
            assert_eq!(Vec::from_iter(cached), model.cached_names(), "{place}");
        }
    }
}
