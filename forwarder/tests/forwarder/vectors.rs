//! The frames that the protocol pages print, byte for byte.

use bytes::Bytes;
use namecast_forwarder::{Config, FaceSpec, Pace};
use namecast_names::FeedName;

use crate::rig::{Rig, credit_request, feed, name, request, usual_version, version};

/// Checks that `page` has a block of hexadecimal that spells `frame`.
fn assert_printed(page: &str, frame: &Bytes) {
    let hex: String = frame.iter().map(|byte| format!("{byte:02x}")).collect();
    let digits = |block: &str| -> String {
        block
            .lines()
            .flat_map(|line| line.split('#').next())
            .flat_map(str::split_whitespace)
            .collect()
    };
    let blocks = page.split("```hex").skip(1).flat_map(|rest| rest.split("```").next());
    assert!(blocks.map(digits).any(|block| block == hex), "the page lacks {hex}");
}

#[test]
fn the_page_on_links_prints_real_frames() {
    let (mut rig, []) = Rig::with_clients(Config::default());
    let peer = rig.add_native(0);
    rig.call(peer, |node, now, face| node.send_message(now, face, "hi".into()));
    let [ping, message] = rig.frames(peer).try_into().unwrap();
    rig.inject(peer, ping.clone());
    let [pong] = rig.frames(peer).try_into().unwrap();
    for frame in [ping, pong, message] {
        assert_printed(include_str!("../../../docs/protocol/links.md"), &frame);
    }
}

#[test]
fn the_page_on_feeds_prints_real_frames() {
    let (mut rig, [client]) = Rig::with_clients(Config::default());
    let [upstream, downstream] = [(); 2].map(|()| rig.add_native(0));
    let app = rig.add_face(0, FaceSpec::app());
    rig.route("/nc", &[upstream]);
    rig.call(app, |node, now, face| node.follow(now, face, &feed(), 3, Pace::Full));
    rig.answer(upstream, &version(5));
    rig.inject(downstream, credit_request(5, 240));
    rig.ask(client, &request(3));
    let mut frames = [upstream, downstream, client].map(|port| rig.frames(port).pop()).to_vec();
    rig.answer(upstream, &usual_version(6));
    frames.push(rig.frames(downstream).pop());
    let other = FeedName::new(&name("/nc"), &feed().author(), &name("/f"), 2);
    rig.call(app, |node, now, face| node.follow(now, face, &other, 0, Pace::Full));
    rig.call(app, |node, now, face| node.unfollow(now, face, &other));
    frames.push(rig.frames(upstream).pop());
    for frame in frames.into_iter().map(Option::unwrap) {
        assert_printed(include_str!("../../../docs/protocol/feeds.md"), &frame);
    }
}
