//! What a stock client sees, checked against our daemon and against NFD alike.

use std::path::Path;

use namecast_names::tlv::Writer;
use namecast_names::{Data, Interest, Name, Packet};
use namecast_tests::{Daemon, Nfd, PATIENCE, PlainClient};

use crate::nfd::path_from;

#[test]
fn the_daemon_keeps_multicast_pending_and_honours_no_cache() {
    check(&Daemon::start(&[]).socket());
}

#[test]
#[ignore = "needs $NFD"]
fn nfd_keeps_multicast_pending_and_honours_no_cache() {
    check(&Nfd::start(&path_from("NFD")).socket());
}

fn check(socket: &Path) {
    let [mut first, mut second] = [(); 2].map(|()| PlainClient::connect(socket));
    let (group, wanted) = (Name::from_iter(["group"]), Name::from_iter(["group", "state"]));
    let ask = |nonce| Interest::builder(&wanted).lifetime(PATIENCE).build(nonce);
    let data = Data::builder(&wanted).seal().unwrap();

    first.set_multicast(&group);
    first.send(ask(1).unwrap().wire());
    // The reply shows that the Interest has been taken, and was not Nacked.
    first.set_multicast(&Name::from_iter(["other"]));
    second.register(&group);
    assert!(matches!(second.receive(), Packet::Interest(it) if *it.name() == wanted));

    let no_cache = Writer::default()
        .nested(100, |frame| {
            frame.nested(820, |policy| _ = policy.number(821, 1)).element(80, data.wire());
        })
        .finish();
    second.send(&no_cache);
    assert_eq!(first.receive(), Packet::Data(data));
    first.send(ask(2).unwrap().wire());
    assert!(matches!(second.receive(), Packet::Interest(it) if *it.name() == wanted));
}
