//! A node from a later version, played by hand from the bytes in `docs/protocol/`.

use bytes::Bytes;
use namecast::collection::advert_prefix;
use namecast::sim::{Link, LinkId, NodeId, Simulator};
use namecast::{Component, Data, Definition, Interest, Keypair, Name, SliceHash, payload};
use namecast_names::LinkPacket;

use crate::network::{ms, secs};

/// One extension of each kind. Their types are 128 and 129.
pub(super) const SKIPPABLE: &[u8] = b"\x80\x02hi";
pub(super) const CRITICAL: &[u8] = b"\x81\x02hi";

const MESSAGE: &[u8] = &[4];

/// A leaf that met its relay as any node does, and now says only what the test has it say.
pub(super) struct FuturePeer {
    key: Keypair,
    node: NodeId,
    link: LinkId,
    batches: u64,
    nonce: u32,
}

/// An entry's bytes, and its id.
#[derive(Clone)]
pub(super) struct RawEntry {
    bytes: Vec<u8>,
    id: [u8; 32],
}

/// The bytes of a structure's last, optional field when that is absent, with `extensions`.
pub(super) fn none_with(extensions: &[u8]) -> Vec<u8> {
    if extensions.is_empty() { vec![0] } else { payload::encode(&(2u8, 0u8, extensions)).into() }
}

pub(super) fn definition(name: &str, extensions: &[u8]) -> Definition {
    let bytes = [&payload::encode(name)[..], &[0; 3], &none_with(extensions)].concat();
    let definition: Definition = payload::decode(&bytes).unwrap();
    let slice = blake3::hash(&[b"namecast slice\0", &bytes[..]].concat());
    assert_eq!(definition.slice().as_bytes(), slice.as_bytes(), "it is hashed as received");
    definition
}

pub(super) fn join(definition: &Definition) -> Vec<u8> {
    payload::encode(&(5u8, definition)).into()
}

pub(super) fn extended(notice: &[u8], extensions: &[u8]) -> Vec<u8> {
    payload::encode(&(9u8, notice, extensions)).into()
}

impl FuturePeer {
    pub(super) fn new(sim: &mut Simulator, relay: NodeId) -> Self {
        let key = sim.new_key();
        let node = sim.add_node(key.clone(), Default::default());
        sim.capture(true);
        let link = sim.link(node, relay, Link::new(ms(1)));
        sim.run_for(ms(200));
        sim.stall(node, secs(3600));
        let mut peer = Self { key, node, link, batches: 0, nonce: 0 };
        peer.batches = peer.acknowledged(sim).expect("the relay has answered");
        peer
    }

    pub(super) fn send(&self, sim: &mut Simulator, frame: Bytes) {
        sim.inject(self.link, self.node, frame);
    }

    /// Sends a batch of notices, which the relay must acknowledge.
    #[track_caller]
    pub(super) fn send_notices(&mut self, sim: &mut Simulator, notices: &[Vec<u8>]) {
        self.batches += 1;
        let numbers = payload::encode(&(0u8, Some((self.batches, notices.len()))));
        let message = LinkPacket::bare([&numbers[..], &notices.concat()].concat().into());
        self.send(sim, LinkPacket { control: Some(MESSAGE.into()), ..message }.encode());
        sim.run_for(ms(50));
        assert_eq!(self.acknowledged(sim), Some(self.batches), "the link is jammed");
    }

    pub(super) fn entry(&self, slice: SliceHash, path: &str, extensions: &[u8]) -> RawEntry {
        let fields = payload::encode(&(self.key.public(), path, 0u8, (1u8, [7u8; 4]), 0u8));
        let header = [&fields[..], &none_with(extensions)].concat();
        let body = payload::encode(&(0u8, "value"));
        let signed = [slice.as_bytes(), &header[..], blake3::hash(&body).as_bytes()].concat();
        let signature = self.key.sign("namecast entry", &signed);
        let bytes = [&header[..], &body, signature.as_bytes()].concat();
        RawEntry { id: blake3::keyed_hash(slice.as_bytes(), &bytes).into(), bytes }
    }

    /// Advertises `held`, with `piggybacked` inside. Extensions follow the name and parameters.
    pub(super) fn advertise(
        &mut self,
        sim: &mut Simulator,
        slice: SliceHash,
        held: &[RawEntry],
        piggybacked: &[RawEntry],
        [in_name, in_parameters]: [&[u8]; 2],
    ) {
        let name = advert_prefix(&root(), slice).child(Component::generic(&root_hash(held)));
        let parts = Name::from_bytes(Bytes::copy_from_slice(in_name)).unwrap();
        let name = name.child(&self.key.public()).join(&parts);
        let wire: Vec<u8> = piggybacked.iter().flat_map(RawEntry::to_wire).collect();
        let parameters = [&[piggybacked.len() as u8][..], &wire, &[0, 0], in_parameters].concat();
        self.express(sim, Interest::builder(&name).parameters(&parameters));
        self.serve(sim, held);
    }

    /// Asks `holder` for a kind of part that it has never heard of.
    pub(super) fn fetch_unknown(&mut self, sim: &mut Simulator, holder: NodeId, slice: SliceHash) {
        let name = root().child(&sim.key(holder)).child(Component::keyword("fetch"));
        let name = name.child(Component::slice(slice.as_bytes())).child("symbols");
        self.express(sim, Interest::builder(&name));
        sim.run_for(ms(50));
        assert!(self.heard(sim).iter().any(|packet| packet.nack.is_some()), "it is told at once");
    }

    fn express(&mut self, sim: &mut Simulator, interest: namecast_names::InterestBuilder<'_>) {
        self.nonce += 1;
        self.send(sim, interest.build(self.nonce).unwrap().wire().clone());
    }

    /// Answers fetches of a trie of one leaf, for a second.
    fn serve(&self, sim: &mut Simulator, held: &[RawEntry]) {
        let sorted = sorted(held);
        let own = root().child(&self.key.public());
        for _ in 0..100 {
            sim.run_for(ms(10));
            let heard = self.heard(sim).into_iter();
            let interests = heard.filter_map(|packet| Interest::decode(packet.fragment).ok());
            for fetch in interests.filter(|interest| interest.name().starts_with(&own)) {
                let parts = match fetch.name().last().unwrap().value() {
                    [1, 0, 1] => {
                        let ids: Vec<_> = sorted.iter().map(|entry| entry.id).collect();
                        vec![payload::encode(&(0u8, 0u8, ids)).to_vec()]
                    }
                    wants => (wants[1..].chunks(3))
                        .map(|want| [vec![1], sorted[usize::from(want[2])].to_wire()].concat())
                        .collect(),
                };
                let answer = [vec![1, parts.len() as u8], parts.concat()].concat();
                let data = Data::builder(fetch.name()).content(&answer).seal().unwrap();
                self.send(sim, data.wire().clone());
            }
        }
    }

    /// The number of the last batch that the relay has acknowledged since we last listened.
    fn acknowledged(&self, sim: &mut Simulator) -> Option<u64> {
        let is_message = |packet: &&LinkPacket| packet.control.as_deref() == Some(MESSAGE);
        self.heard(sim).iter().filter(is_message).map(|it| it.fragment[0].into()).max()
    }

    fn heard(&self, sim: &mut Simulator) -> Vec<LinkPacket> {
        let frames = sim.captured().into_iter().filter(|frame| frame.to == self.node);
        frames.map(|frame| LinkPacket::decode(frame.bytes).unwrap()).collect()
    }
}

impl RawEntry {
    fn to_wire(&self) -> Vec<u8> {
        [&self.bytes[..], &[0]].concat()
    }
}

pub(super) fn root_hash(held: &[RawEntry]) -> [u8; 32] {
    let ids: Vec<u8> = sorted(held).iter().flat_map(|entry| entry.id).collect();
    blake3::hash(&[b"namecast leaf\0", &ids[..]].concat()).into()
}

fn sorted(held: &[RawEntry]) -> Vec<&RawEntry> {
    let mut sorted: Vec<_> = held.iter().collect();
    sorted.sort_by_key(|entry| entry.id);
    sorted
}

fn root() -> Name {
    Name::from_iter(["nc"])
}
