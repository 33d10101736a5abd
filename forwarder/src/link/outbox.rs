//! Everything on its way out of the forwarder, and the count of what has passed.

use std::collections::VecDeque;

use bytes::Bytes;
use namecast_names::{LinkPacket, MAX_PACKET, Packet};
use tracing::debug;

use super::control::Control;
use super::fragments;
use super::state::Face;
use crate::face::FaceId;
use crate::output::Output;
use crate::report::{Capture, Counters, Direction, Tapped, Traffic};

/// The most packets that the tap holds until it is emptied.
const TAP_PACKETS: usize = 4096;

/// The link headers that go with a packet.
#[derive(Clone, Debug, Default)]
pub(crate) struct Headers {
    pub(crate) token: Option<Bytes>,
    pub(crate) credit: Option<u64>,
    /// Whether the Data came with the CachePolicy NoCache. As in NFD, that is not passed on.
    pub(crate) no_cache: bool,
}

impl Headers {
    /// Those of an answer to an Interest that came with `token`.
    pub(crate) fn echoing(token: Option<Bytes>) -> Self {
        Self { token, ..Self::default() }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    pub(crate) outputs: VecDeque<Output>,
    pub(crate) counters: Counters,
    pub(crate) traffic: Traffic,
    pub(crate) tap: Option<Capture>,
}

impl Outbox {
    /// Counts a packet that crosses a face, and shows it to the tap.
    pub(super) fn count_packet(
        &mut self,
        id: FaceId,
        face: &mut Face,
        way: Direction,
        packet: &Packet,
        credit: Option<u64>,
    ) {
        let (counters, own) = (&mut self.counters, &mut face.packets);
        let (all, own) = match (packet, way) {
            (Packet::Interest(_), Direction::In) => {
                (&mut counters.interests_in, &mut own.interests_in)
            }
            (Packet::Interest(_), Direction::Out) => {
                (&mut counters.interests_out, &mut own.interests_out)
            }
            (Packet::Data(_), Direction::In) => (&mut counters.data_in, &mut own.data_in),
            (Packet::Data(_), Direction::Out) => (&mut counters.data_out, &mut own.data_out),
            (Packet::Nack(..), Direction::In) => (&mut counters.nacks_in, &mut own.nacks_in),
            (Packet::Nack(..), Direction::Out) => (&mut counters.nacks_out, &mut own.nacks_out),
        };
        (*all, *own) = (*all + 1, *own + 1);
        match &mut self.tap {
            Some(tap) if tap.packets.len() == TAP_PACKETS => tap.dropped += 1,
            Some(tap) => {
                tap.packets.push(Tapped {
                    face: id,
                    direction: way,
                    packet: packet.clone(),
                    credit,
                });
            }
            None => {}
        }
    }

    /// Counts the bytes of a frame, or of a packet on an application's face.
    pub(super) fn count_bytes(&mut self, face: &mut Face, way: Direction, len: usize) {
        let total = (!face.is_app()).then_some(&mut self.traffic);
        for traffic in total.into_iter().chain([&mut face.traffic]) {
            let (packets, bytes) = match way {
                Direction::In => (&mut traffic.packets_in, &mut traffic.bytes_in),
                Direction::Out => (&mut traffic.packets_out, &mut traffic.bytes_out),
            };
            *packets += 1;
            *bytes += len as u64;
        }
    }

    pub(super) fn packet(
        &mut self,
        id: FaceId,
        face: &mut Face,
        packet: &Packet,
        headers: Headers,
    ) {
        let Headers { token: pit_token, credit, .. } = headers;
        self.count_packet(id, face, Direction::Out, packet, credit);
        let nack = if let Packet::Nack(_, reason) = packet { Some(*reason) } else { None };
        let bare = LinkPacket::bare(packet.wire().clone());
        self.transmit(id, face, LinkPacket { pit_token, nack, credit, ..bare });
    }

    pub(super) fn control(&mut self, id: FaceId, face: &mut Face, control: Control, body: Bytes) {
        let control = Some(control.encode());
        self.transmit(id, face, LinkPacket { control, ..LinkPacket::bare(body) });
    }

    pub(super) fn transmit(&mut self, id: FaceId, face: &mut Face, packet: LinkPacket) {
        let (frame, mtu) = (packet.clone().encode(), face.mtu());
        if frame.len() <= mtu {
            return self.frame(id, face, frame);
        }
        if mtu == MAX_PACKET && !face.reassembles() {
            return self.strip(id, face, packet);
        }
        for frame in fragments::split(packet, mtu, &mut face.sequence) {
            self.frame(id, face, frame);
        }
    }

    /// Sends a packet without the headers that do not fit beside it. Its name still matches it to
    /// its Interest, but a Nack would become an Interest.
    fn strip(&mut self, id: FaceId, face: &mut Face, packet: LinkPacket) {
        if packet.nack.is_some() {
            debug!("dropped a Nack that is too large for face {id}");
            self.counters.over_limit += 1;
        } else {
            debug!("left out the link headers of a packet that fills a frame on face {id}");
            self.frame(id, face, packet.fragment);
        }
    }

    fn frame(&mut self, id: FaceId, face: &mut Face, frame: Bytes) {
        self.count_bytes(face, Direction::Out, frame.len());
        self.outputs.push_back(Output::Frame { face: id, frame });
    }
}
