//! `dump` and `top`: the packets that cross the forwarder, one by one or as rates.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use namecast::{FeedName, Name, Node};
use namecast_forwarder::Tapped;
use namecast_names::Packet;

use crate::control::Caller;
use crate::flow::flow;
use crate::report::{PacketKind, PacketRow, Rate, Rates, Signature};

const SAMPLE: Duration = Duration::from_secs(1);

/// The most prefixes in one sample. Further ones are counted under `/`.
const MAX_PREFIXES: usize = 2000;

pub(super) async fn dump(node: &Node, prefix: &Name, caller: &mut Caller) -> Result<()> {
    let (mut tap, start) = (node.tap(), Instant::now());
    let mut missed = 0;
    while let Some(capture) = caller.unless_gone(tap.next()).await? {
        for tapped in capture.packets.iter().filter(|it| it.packet.name().starts_with(prefix)) {
            let mut row = packet_row(tapped, start.elapsed());
            if missed > 0 {
                row.notes.push(format!("{} packets missed before it", std::mem::take(&mut missed)));
            }
            caller.send(row).await?;
            // Checking signatures is slow, and forwarding shares this thread.
            tokio::task::yield_now().await;
        }
        missed += capture.dropped;
    }
    Ok(())
}

pub(super) async fn top(node: &Node, prefix: &Name, caller: &mut Caller) -> Result<()> {
    let mut tap = node.tap();
    loop {
        let mut meter = Meter::default();
        let end = tokio::time::Instant::now() + SAMPLE;
        while let Ok(capture) = tokio::time::timeout_at(end, tap.next()).await {
            let Some(capture) = capture else { return Ok(()) };
            let packets = capture.packets.iter().map(|tapped| &tapped.packet);
            packets.filter(|it| it.name().starts_with(prefix)).for_each(|it| meter.count(it));
            meter.missed += capture.dropped;
        }
        caller.send(meter.rates()).await?;
    }
}

fn packet_row(tapped: &Tapped, at: Duration) -> PacketRow {
    let name = tapped.packet.name();
    let mut notes = Vec::new();
    notes.extend(FeedName::parse_request(name).map(|request| format!("floor {}", request.floor)));
    notes.extend(tapped.credit.map(|credit| format!("credit {credit}")));
    let mut signature = None;
    match &tapped.packet {
        Packet::Interest(interest) => {
            notes.extend(interest.can_be_prefix().then(|| "prefix".to_owned()));
            notes.extend(interest.must_be_fresh().then(|| "fresh".to_owned()));
            notes.push(format!("lives {:?}", interest.lifetime()));
        }
        Packet::Data(data) => signature = Some(Signature::of(data)),
        Packet::Nack(_, reason) => notes.push(reason.to_string()),
    }
    PacketRow {
        at_ms: at.as_secs_f64() * 1000.0,
        face: tapped.face,
        direction: tapped.direction,
        packet: kind(&tapped.packet),
        name: name.to_string(),
        bytes: tapped.packet.wire().len(),
        notes,
        signature,
    }
}

fn kind(packet: &Packet) -> PacketKind {
    match packet {
        Packet::Interest(_) => PacketKind::Interest,
        Packet::Data(_) => PacketKind::Data,
        Packet::Nack(..) => PacketKind::Nack,
    }
}

/// One sample being counted.
#[derive(Default)]
struct Meter {
    rates: BTreeMap<Name, Rate>,
    missed: u64,
}

impl Meter {
    fn count(&mut self, packet: &Packet) {
        let mut prefix = flow(packet.name());
        if self.rates.len() >= MAX_PREFIXES && !self.rates.contains_key(&prefix) {
            prefix = Name::EMPTY;
        }
        let rate = self.rates.entry(prefix).or_default();
        rate.bytes_per_s += packet.wire().len() as u64;
        *match kind(packet) {
            PacketKind::Interest => &mut rate.interests_per_s,
            PacketKind::Data => &mut rate.data_per_s,
            PacketKind::Nack => &mut rate.nacks_per_s,
        } += 1;
    }

    fn rates(self) -> Rates {
        let named = |(prefix, rate): (Name, Rate)| Rate { prefix: prefix.to_string(), ..rate };
        let mut rates: Vec<_> = self.rates.into_iter().map(named).collect();
        rates.sort_by_key(|rate| std::cmp::Reverse(rate.bytes_per_s));
        Rates { rates, missed: self.missed }
    }
}

#[cfg(test)]
mod tests {
    use namecast_names::Interest;

    use super::*;

    #[test]
    fn a_flood_of_names_makes_a_sample_of_bounded_size() {
        let mut meter = Meter::default();
        for number in 0..2 * MAX_PREFIXES {
            let name = Name::from_iter([number.to_string().as_str()]);
            meter.count(&Packet::Interest(Interest::builder(&name).build(1).unwrap()));
        }
        let rates = meter.rates().rates;
        assert_eq!(rates.len(), MAX_PREFIXES + 1);
        assert_eq!(
            (rates[0].prefix.as_str(), rates[0].interests_per_s),
            ("/", MAX_PREFIXES as u64)
        );
    }
}
