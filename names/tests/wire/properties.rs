use std::time::Duration;

use bytes::Bytes;
use namecast_names::tlv::Writer;
use namecast_names::{Component, Data, FeedName, Interest, LinkPacket, Name, Packet, Verifier};
use proptest::collection::vec;
use proptest::option::of;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

fn names() -> impl Strategy<Value = Name> {
    let kind = prop_oneof![select(&[1, 8, 32, 50, 54, 200, 201, 202][..]), 3..=65535u64];
    let value = prop_oneof![vec(any::<u8>(), 0..6), vec(Just(b'.'), 0..5), vec(any::<u8>(), 32)];
    vec((kind, value), 0..6).prop_map(|parts| {
        parts.iter().filter_map(|(kind, value)| Component::new(*kind, value).ok()).collect()
    })
}

/// Well-nested elements of the types that packets use, which reach deeper than noise does.
fn elements() -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 0..9).prop_recursive(4, 24, 5, |inner| {
        let kinds = &[5, 6, 7, 8, 10, 12, 20, 21, 22, 23, 26, 27, 30, 36, 80, 83, 100, 800][..];
        vec((select(kinds), inner), 1..5).prop_map(|elements| {
            let mut writer = Writer::default();
            for (kind, value) in elements {
                writer.element(kind, &value);
            }
            writer.finish().into()
        })
    })
}

/// Decodes `frame` as far as it goes, and uses whatever comes out.
fn exercise(frame: Vec<u8>) -> Option<usize> {
    let frame = LinkPacket::decode(frame.into()).ok()?;
    let packet = Packet::decode(frame.fragment, frame.nack).ok()?;
    assert_eq!(packet.name().to_string().parse().as_ref(), Ok(packet.name()));
    FeedName::parse_request(packet.name());
    match packet {
        Packet::Data(data) => {
            data.final_segment();
            Some(Verifier::default().verify(data).ok()?.content().len())
        }
        Packet::Interest(interest) | Packet::Nack(interest, _) => {
            assert_eq!(interest.with_nonce(7).ok()?.nonce(), Some(7));
            Some(interest.forwarding_hint().len() + interest.parameters()?.len())
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn names_round_trip(name in names()) {
        prop_assert_eq!(&name.to_string().parse::<Name>()?, &name);
        prop_assert_eq!(&name.uri().parse::<Name>()?, &name);
        prop_assert_eq!(Name::from_bytes(Bytes::copy_from_slice(name.as_bytes()))?, name);
    }

    #[test]
    fn byte_order_is_canonical_order(a in names(), b in names()) {
        let canonical = |name: &Name| -> Vec<_> {
            name.components().map(|it| (it.kind(), it.value().len(), it.value().to_vec())).collect()
        };
        prop_assert_eq!(a.cmp(&b), canonical(&a).cmp(&canonical(&b)));
        prop_assert_eq!(a.starts_with(&b), canonical(&a).starts_with(&canonical(&b)));
    }

    #[test]
    fn interests_round_trip(
        name in names(),
        (prefix, fresh, nonce, millis) in any::<(bool, bool, u32, u32)>(),
    ) {
        let (name, lifetime) = (name.child("x"), Duration::from_millis(millis.into()));
        let builder = Interest::builder(&name).can_be_prefix(prefix).must_be_fresh(fresh);
        let read = Interest::decode(builder.lifetime(lifetime).build(nonce)?.wire().clone())?;
        prop_assert_eq!(
            (read.name(), read.can_be_prefix(), read.must_be_fresh(), read.nonce(), read.lifetime()),
            (&name, prefix, fresh, Some(nonce), lifetime)
        );
    }

    #[test]
    fn data_round_trips(
        name in names(),
        content in vec(any::<u8>(), 0..600),
        (millis, last) in any::<(u32, u64)>(),
    ) {
        let freshness = Duration::from_millis(millis.into());
        let builder = Data::builder(&name).content(&content).freshness(freshness);
        let read = Data::decode(builder.final_segment(last).seal()?.wire().clone())?;
        prop_assert_eq!(
            (read.name(), read.content(), read.freshness(), read.final_segment()),
            (&name, content.into(), freshness, Some(last))
        );
    }

    #[test]
    fn link_packets_round_trip(token in of(vec(any::<u8>(), 1..=32)), credit in of(any::<u64>())) {
        let data = Data::builder(&Name::EMPTY).seal()?;
        let pit_token = token.map(Bytes::from);
        let packet = LinkPacket { pit_token, credit, ..LinkPacket::bare(data.wire().clone()) };
        prop_assert_eq!(LinkPacket::decode(packet.clone().encode())?, packet);
    }

    #[test]
    fn arbitrary_bytes_never_panic_a_decoder(bytes in prop_oneof![any::<Vec<u8>>(), elements()]) {
        exercise(bytes);
    }

    #[test]
    fn a_damaged_packet_never_panics_a_decoder(name in names(), (at, byte) in any::<(Index, u8)>()) {
        let name = name.child("x");
        let hint = [name.clone()];
        let interest = Interest::builder(&name).forwarding_hint(&hint).parameters(b"p").build(1)?;
        for wire in [interest.wire(), Data::builder(&name).final_segment(3).seal()?.wire()] {
            let mut damaged = wire.to_vec();
            damaged[at.index(wire.len())] = byte;
            exercise(damaged);
        }
    }

    #[test]
    fn any_text_is_a_name_or_has_a_position(text in "(ndn:)?(/(v=|key=|8=)?[a0%.=é/]{0,5}){0,4}") {
        match text.parse::<Name>() {
            Ok(name) => prop_assert_eq!(name.to_string().parse::<Name>()?, name),
            Err(error) => prop_assert!(error.position <= text.chars().count() + 1),
        }
    }
}
