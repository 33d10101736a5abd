use std::num::NonZeroUsize;
use std::time::Duration;

use namecast_names::{Data, FeedName, Keypair, PublicKey, Signature, Verifier, VerifyError};

use crate::{hex, name};

/// The first test key of RFC 8032.
fn author() -> Keypair {
    let secret = hex("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60");
    Keypair::from_secret(secret[..].try_into().unwrap())
}

fn feed() -> FeedName {
    FeedName::new(&name("/nc"), &author().public(), &name("/a"), 0x0102_0304)
}

fn signed_by(key: &Keypair) -> Data {
    let version = feed().version(5);
    Data::builder(&version).freshness(Duration::from_millis(250)).content(b"hi").sign(key).unwrap()
}

#[test]
fn the_manuals_vector_is_what_we_sign() {
    let page = include_str!("../../../docs/protocol/packets.md");
    let (_, vector) = page.split_once("```hex").unwrap();
    let lines = vector.lines().take_while(|&line| line != "```");
    let digits: String = lines.filter_map(|line| line.split('#').next()).collect();
    assert_eq!(signed_by(&author()).wire(), &hex(&digits));
    assert!(page.contains(&feed().version(5).to_string()), "{}", feed());
}

#[test]
fn only_the_key_in_the_name_can_sign() {
    let verify = |data| Verifier::default().verify(data).map(|verified| verified.author());
    assert_eq!(verify(signed_by(&author())), Ok(author().public()));
    assert_eq!(verify(signed_by(&Keypair::from_secret([1; 32]))), Err(VerifyError::Forged));
    assert_eq!(verify(Data::builder(feed().name()).seal().unwrap()), Err(VerifyError::NotEd25519));
    let keyless = Data::builder(&name("/a")).sign(&author()).unwrap();
    assert_eq!(verify(keyless), Err(VerifyError::NoAuthor));
}

#[test]
fn no_changed_bit_passes_even_a_verifier_that_remembers_the_original() {
    let verifier = Verifier::remembering(NonZeroUsize::MIN);
    let original = signed_by(&author());
    verifier.verify(original.clone()).unwrap();
    for bit in 0..original.wire().len() * 8 {
        let mut wire = original.wire().to_vec();
        wire[bit / 8] ^= 1 << (bit % 8);
        let passed = Data::decode(wire.into()).is_ok_and(|data| verifier.verify(data).is_ok());
        assert!(!passed, "bit {bit}");
    }
}

#[test]
fn a_signature_is_good_for_one_role() {
    let signature = author().sign("entry", b"x");
    let check = |role, text| Verifier::default().check(&author().public(), role, text, &signature);
    assert_eq!(check("entry", b"x"), Ok(()));
    assert_eq!(check("grant", b"x"), Err(VerifyError::Forged));
    assert_eq!(check("entr", b"yx"), Err(VerifyError::Forged));
}

#[test]
fn a_key_that_anyone_can_sign_for_is_refused() {
    // With the neutral element as key and as R, and S zero, a lax check passes for any message.
    let mut bytes = [0; 64];
    bytes[0] = 1;
    let key = PublicKey::from_bytes(*bytes.first_chunk().unwrap());
    let signature = Signature::from_slice(&bytes).unwrap();
    assert!(Verifier::default().check(&key, "entry", b"x", &signature).is_err());
}

#[test]
fn feed_names_parse_back() {
    let feed = feed();
    assert_eq!(FeedName::parse_version(&feed.version(5)), Some((feed.clone(), 5)));
    let request = FeedName::parse_request(&feed.after(3).version(5)).unwrap();
    assert_eq!((request.feed, request.floor, request.rest), (feed.clone(), 3, name("/v=5")));
    assert_eq!(FeedName::parse_version(&feed.after(3)), None);
    assert_eq!((feed.path(), feed.run()), (name("/a"), 0x0102_0304));
}
