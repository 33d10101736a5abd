//! A client that speaks only standard NDN.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::UNIX_EPOCH;

use bytes::BytesMut;
use namecast_names::tlv::{self, Writer};
use namecast_names::{Component, Interest, Keypair, LinkPacket, Name, Packet};

use crate::waiting::PATIENCE;

const CONTROL_PARAMETERS: u64 = 104;
const STRATEGY: u64 = 107;

/// A blocking connection to a forwarder's Unix socket.
#[derive(Debug)]
pub struct PlainClient {
    stream: UnixStream,
    unread: BytesMut,
}

impl PlainClient {
    /// Connects to the socket at `path`.
    pub fn connect(path: &Path) -> Self {
        let stream = UnixStream::connect(path).expect("the forwarder listens");
        stream.set_read_timeout(Some(PATIENCE)).expect("it is not zero");
        stream.set_write_timeout(Some(PATIENCE)).expect("it is not zero");
        Self { stream, unread: BytesMut::new() }
    }

    /// Writes `bytes`, which may be any number of frames.
    pub fn send(&mut self, bytes: &[u8]) {
        self.stream.write_all(bytes).expect("the forwarder reads");
    }

    /// Waits for the next packet.
    pub fn receive(&mut self) -> Packet {
        loop {
            let len = tlv::frame_len(&self.unread).expect("a frame's header");
            if let Some(len) = len.filter(|len| *len <= self.unread.len()) {
                let link = LinkPacket::decode(self.unread.split_to(len).freeze()).expect("a frame");
                return Packet::decode(link.fragment, link.nack).expect("a packet");
            }
            let mut buffer = [0; 16 << 10];
            let count = self.stream.read(&mut buffer).expect("the forwarder sends in time");
            assert!(count > 0, "the forwarder hung up");
            self.unread.extend_from_slice(&buffer[..count]);
        }
    }

    /// Registers `prefix`, and waits for the answer.
    pub fn register(&mut self, prefix: &Name) {
        self.command(["rib", "register"], &prefix.encode());
    }

    /// Sets the multicast strategy on `prefix`, and waits for the answer.
    pub fn set_multicast(&mut self, prefix: &Name) {
        let strategy = Name::from_iter(["localhost", "nfd", "strategy", "multicast"]).encode();
        let fields = Writer::default().raw(&prefix.encode()).element(STRATEGY, &strategy).finish();
        self.command(["strategy-choice", "set"], &fields);
    }

    fn command(&mut self, [module, verb]: [&str; 2], fields: &[u8]) {
        let parameters = Writer::default().element(CONTROL_PARAMETERS, fields).finish();
        let command = Name::from_iter(["localhost", "nfd", module, verb]);
        let command = command.child(Component::generic(&parameters));
        // NFD wants the real time, and a later one for each use of a key.
        let key = Keypair::from_secret(std::array::from_fn(|_| fastrand::u8(..)));
        let now = UNIX_EPOCH.elapsed().expect("the clock is set").as_millis() as u64;
        let signed = Interest::builder(&command).build_signed(1, &key, now);
        self.send(signed.expect("it is small").wire());
        let reply = self.receive();
        assert!(matches!(reply, Packet::Data(_)), "{reply:?}");
    }
}
