//! Checks the test vectors of `docs/protocol/private.md`, which pin the wire format.

use data_encoding::HEXLOWER;
use namecast_names::{Keypair, PublicKey};

use super::*;
use crate::cipher::{ObjectKey, ObjectSealer};
use crate::collection::entry::{Body, EntryKind};
use crate::collection::{Definition, Permission};
use crate::payload;

#[test]
fn the_documented_vectors_are_the_real_bytes() {
    let [owner, member] = [1, 2].map(|seed| Keypair::from_secret([seed; 32]));
    let definition = Definition::new("notes").with_owner(owner.public()).with_privacy();
    let (slice, mut epochs, mut keyring) =
        (definition.slice(), Epochs::default(), Keyring::default());
    let mut start_epoch = |epochs: &mut Epochs| {
        let epoch = keyring.start_epoch(&owner, slice, epochs.next().unwrap()).unwrap();
        let key = EpochKey::issue(&owner, slice, &epoch.origin);
        epochs.on_epoch(epoch.clone());
        keyring.learn(vec![key.clone()], epochs);
        (payload::encode(&Control::Epoch(epoch)), key)
    };
    let (first, key) = start_epoch(&mut epochs);
    epochs.on_grant(member.public(), 0, true);
    let (second, _) = start_epoch(&mut epochs);

    let hidden = keyring.hide_path("a").unwrap();
    let opened = Opened { path: "a".into(), content: Content::Inline("hi".into()) };
    let sealed = opened.seal(&key, (slice, owner.public(), hidden.clone()), EntryKind::Value, 0);
    let Body::Inline(sealed) = sealed.body else { panic!("it is inline") };
    let wrap = key.wrap(slice, member.public());
    let terms = Terms { generation: 0, permission: Permission::Read, wrap, list: None };
    let list = Part::split(&[Item::Retire(PublicKey::from_bytes([4; 32]))]).remove(0);
    let mut sealer = ObjectSealer::new(ObjectKey([3; 32]));
    let object = [sealer.push(b"hi"), sealer.finish()].concat();

    let hex = |bytes: &[u8]| HEXLOWER.encode(bytes);
    let vectors = [
        ("definition", hex(&payload::encode(&definition))),
        ("slice", hex(slice.as_bytes())),
        ("first epoch", hex(&first)),
        ("second epoch", hex(&second)),
        ("terms", hex(&payload::encode(&terms))),
        ("list", hex(&payload::encode(&Control::List(list)))),
        ("hidden path", hidden),
        ("hidden topic", keyring.hide_topic("a").unwrap()),
        ("sealed value", hex(&sealed)),
        ("sealed object", hex(&object)),
    ];
    let text: String = vectors.iter().map(|(name, value)| format!("{name} = {value}\n")).collect();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/protocol/private.md");
    let page = std::fs::read_to_string(path).unwrap().replace('\r', "");
    assert!(page.contains(&text), "the page should say:\n{text}");
}
