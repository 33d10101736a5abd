use namecast_names::{Component, Keypair, Name};

use crate::{hex, name};

#[test]
fn an_empty_last_component_survives_printing() {
    let empty_last = name("/a").child("");
    assert_eq!(empty_last.to_string(), "/a/...");
    assert_eq!(name("/a/..."), empty_last);
    assert_eq!(name("/a/"), name("/a"));
    assert_eq!(name("/a").child(".").to_string(), "/a/....");
}

#[test]
fn a_bad_uri_is_refused_with_its_position_and_the_way_to_write_it() {
    for (uri, position, advice) in [
        ("/x=A", 2, "%3D"),
        ("/0=A", 2, "1 to 65535"),
        ("/65536=A", 2, "1 to 65535"),
        ("/%0Q", 2, "two hexadecimal digits"),
        ("/é/b%", 5, "%25"),
        ("/a//b", 4, "..."),
        ("/a/v=five", 6, "whole number"),
        ("/key=abc", 6, "52 base32 digits"),
        ("/1=short", 4, "32 bytes"),
        ("a/b", 1, "starts with /"),
        ("", 1, "starts with /"),
    ] {
        let error = uri.parse::<Name>().unwrap_err();
        assert!(error.position == position && error.advice.contains(advice), "{uri}: {error}");
    }
}

#[test]
fn names_sort_by_type_then_length_then_bytes() {
    for (first, second) in [("/z", "/aa"), ("/v=255", "/v=256"), ("/zz", "/32=a"), ("/a", "/a/a")] {
        assert!(name(first) < name(second), "{first} {second}");
    }
    assert!(Name::from_iter([&*"z".repeat(252)]) < Name::from_iter([&*"a".repeat(253)]));
}

#[test]
fn the_plain_uri_has_only_the_specifications_spellings() {
    let name = name("ndn://host/a b/v=5/seg=256/32=after");
    assert_eq!(name.uri(), "/a%20b/54=%05/50=%01%00/32=after");
    assert_eq!(name.to_string(), "/a%20b/v=5/seg=256/32=after");
    assert_eq!(name.encode(), hex("0713 0803612062 360105 32020100 20056166746572"));
}

#[test]
fn a_padded_number_is_another_component() {
    let padded = name("/54=%00%05");
    assert_eq!(padded.to_string(), "/54=%00%05");
    assert_eq!(padded.last().unwrap().as_number(Component::VERSION), None);
}

#[test]
fn the_author_is_the_first_key() {
    let [first, second] = [1, 2].map(|byte| Keypair::from_secret([byte; 32]).public());
    let signed = name(&format!("/nc/key={first}/about/key={}", second.to_string().to_uppercase()));
    assert_eq!(signed.author(), Some(first));
    assert_eq!(signed.last().unwrap().as_key(), Some(second));
    assert_eq!(name("/nc/200=short").author(), None);
}
