use std::time::Duration;

use namecast_names::{
    Component, Data, DecodeError, Fragmentation, Interest, LinkPacket, MAX_PACKET, NackReason,
};

use crate::{hex, name};

#[test]
fn an_interest_has_the_specifications_bytes() {
    let (asked, hint) = (name("/a"), [name("/h")]);
    let interest = Interest::builder(&asked).can_be_prefix(true).must_be_fresh(true);
    let interest = interest.forwarding_hint(&hint).lifetime(Duration::from_secs(1)).hop_limit(9);
    let interest = interest.build(0x0102_0304).unwrap();
    let wire = "051d 0703080161 2100 1200 1e050703080168 0a0401020304 0c0203e8 220109";
    assert_eq!(interest.wire(), &hex(wire));
    assert_eq!(interest.forwarding_hint(), hint);
    assert_eq!((interest.lifetime().as_millis(), interest.hop_limit()), (1000, Some(9)));
}

#[test]
fn only_critical_elements_are_fatal_when_unknown_or_misplaced() {
    for (wire, outcome) in [
        ("0508 0703080161 800100", Ok(())),
        ("0508 0703080161 810100", Err(DecodeError::Unexpected(129))),
        ("0507 0703080161 1000", Err(DecodeError::Unexpected(16))),
        ("0509 0703080161 1200 2100", Err(DecodeError::Unexpected(33))),
        ("050b 0703080161 220101 220102", Ok(())),
        ("0507 2100 0703080161", Err(DecodeError::Unexpected(33))),
        ("0502 0700", Err(DecodeError::Invalid(7))),
        ("05fd0005 0703080161", Err(DecodeError::Overlong)),
        ("0505 0703080161 00", Err(DecodeError::Trailing)),
        ("0506 0703080161", Err(DecodeError::Truncated)),
        ("0507 0703080161 2400", Err(DecodeError::Invalid(7))),
    ] {
        assert_eq!(Interest::decode(hex(wire)).map(drop), outcome, "{wire}");
    }
}

#[test]
fn changing_one_field_keeps_the_unknown_ones() {
    let interest = Interest::decode(hex("050b 0703080161 800107 220109")).unwrap();
    let changed = interest.with_nonce(1).unwrap().with_hop_limit(8).unwrap();
    assert_eq!(changed.wire(), &hex("0511 0703080161 800107 0a0400000001 220108"));
}

#[test]
fn parameters_are_bound_to_the_name() {
    let interest = Interest::builder(&name("/a")).parameters(b"x").build(1).unwrap();
    assert_eq!(interest.name().last().unwrap().kind(), Component::PARAMETERS_DIGEST);
    assert_eq!(interest.parameters().unwrap(), "x");
    let mut altered = interest.wire().to_vec();
    *altered.last_mut().unwrap() = b'y';
    assert_eq!(Interest::decode(altered.into()), Err(DecodeError::Invalid(7)));
}

#[test]
fn data_matches_by_name_prefix_or_digest() {
    let data = Data::builder(&name("/a/b")).seal().unwrap();
    let exact = name("/a/b").child(Component::digest(&data.digest()));
    let other = name("/a/b").child(Component::digest(&[0; 32]));
    for (asked, prefix, matches) in [
        (name("/a/b"), false, true),
        (name("/a"), false, false),
        (name("/a"), true, true),
        (name("/a/b/c"), true, false),
        (exact, false, true),
        (other, true, false),
    ] {
        let interest = Interest::builder(&asked).can_be_prefix(prefix).build(1).unwrap();
        assert_eq!(interest.matches(&data), matches, "{asked}");
    }
}

#[test]
fn a_packet_is_at_most_8800_bytes() {
    let seal = |len| Data::builder(&name("/a")).content(&vec![0; len]).seal();
    assert_eq!(seal(8748).unwrap().wire().len(), MAX_PACKET);
    assert_eq!(seal(8749).unwrap_err().0, MAX_PACKET + 1);
}

#[test]
fn link_headers_have_the_specifications_bytes() {
    let packet = LinkPacket {
        fragmentation: Some(Fragmentation { sequence: 7, index: 0, count: 2 }),
        pit_token: Some(hex("ab")),
        nack: Some(NackReason::NoRoute),
        credit: Some(3),
        ..LinkPacket::bare(hex("05"))
    };
    let wire =
        "6424 51080000000000000007 520100 530102 6201ab fd032005fd03210196 fd03bc0103 500105";
    assert_eq!(packet.clone().encode(), hex(wire));
    assert_eq!(LinkPacket::decode(hex(wire)), Ok(packet));
}

#[test]
fn only_link_headers_marked_as_ignorable_are_ignored() {
    assert_eq!(LinkPacket::decode(hex("6405 fd03400101")), Ok(LinkPacket::default()));
    assert_eq!(LinkPacket::decode(hex("6404 fd03bd00")), Err(DecodeError::Unexpected(957)));
}
