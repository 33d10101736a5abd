//! What the relay saves a keeper.

use std::collections::BTreeSet;

use namecast::sim::{Frame, NodeId};
use namecast::{FeedName, Name};
use namecast_names::{Brief, Interest, LinkPacket};
use petri::netcode::Input;
use petri::rules::Point;

use super::harness::{Handle, MIDDLE, TestGame, link, peaceful};

/// A keeper, three followers from near to far, and the feed of the region's state.
fn set_up() -> (TestGame, Handle, [Handle; 3], FeedName) {
    let mut game = TestGame::new(peaceful(), 1);
    let keeper = game.enter("Keeper", MIDDLE);
    let followers = [5, 60, 150].map(|delay| {
        let node = game.sim.add_leaf();
        game.sim.link(node, game.relay, link(delay));
        game.enter_on(node, game.player("Follower"), MIDDLE)
    });
    game.run(3.0);
    // A player's snapshots have the shorter name.
    let feeds = game.sim.forwarder(keeper.node()).feeds(&Name::EMPTY);
    let written = feeds.into_iter().filter(|feed| feed.written_here);
    let state = written.max_by_key(|feed| feed.name.path().len()).unwrap().name;
    game.sim.capture(true);
    (game, keeper, followers, state)
}

/// The frames of `feed` from one node to another, with the version that each carries or is above.
fn passing<'a>(
    frames: &'a [Frame],
    feed: &FeedName,
    ends: (NodeId, NodeId),
) -> Vec<(&'a Frame, u64)> {
    let number = |frame: &'a Frame| {
        let wire = LinkPacket::decode(frame.bytes.clone()).ok()?.fragment;
        if let Ok(brief) = Brief::decode(&wire) {
            return (brief.tag == feed.tag()).then_some((frame, brief.version));
        }
        let request = FeedName::parse_request(Interest::decode(wire).ok()?.name())?;
        (request.feed == *feed).then_some((frame, request.floor))
    };
    frames.iter().filter(|frame| (frame.from, frame.to) == ends).filter_map(number).collect()
}

#[test]
fn followers_with_different_floors_share_one_upstream_interest() {
    let (mut game, keeper, followers, state) = set_up();
    let mut most_floors = 0;
    for turn in 0..250 {
        for (handle, offset) in followers.into_iter().zip([0.0, 2.0, 4.0]) {
            game.input(handle, Input::Steer(Point::angled(offset + f64::from(turn) / 9.0) * 500.0));
        }
        game.run(0.04);
        let floors = followers.map(|handle| {
            let feeds = game.sim.with_app(handle, |player, cx| player.feeds(cx.now()));
            feeds.iter().find(|feed| feed.region.is_some()).unwrap().floor
        });
        most_floors = most_floors.max(BTreeSet::from(floors).len());
    }
    assert_eq!(most_floors, 3, "the floors never all differed");

    let followers_at = |node| game.sim.forwarder(node).feeds(state.name())[0].followers;
    assert_eq!((followers_at(game.relay), followers_at(keeper.node())), (3, 1));
    let frames = game.sim.captured();
    let count = |from, to| passing(&frames, &state, (from, to)).len();
    let versions = passing(&frames, &state, (keeper.node(), game.relay));
    assert!(versions.len() > 20 && versions.is_sorted_by(|a, b| a.1 < b.1), "one crossed twice");
    let asked = followers.map(|handle| count(handle.node(), game.relay));
    let asked_upstream = count(game.relay, keeper.node());
    assert!(asked_upstream < asked.iter().sum(), "{asked_upstream} for {asked:?}");
    for handle in followers {
        assert!(count(game.relay, handle.node()).abs_diff(versions.len()) <= 1);
    }
}

#[test]
fn a_newcomer_gets_the_state_from_the_relay() {
    let (mut game, keeper, followers, state) = set_up();
    game.eat_pellets(followers[0], 3);
    let newcomer = game.enter("Newcomer", MIDDLE);

    let frames = game.sim.captured();
    let (question, floor) = passing(&frames, &state, (newcomer.node(), game.relay))[0];
    let (answer, version) = passing(&frames, &state, (game.relay, newcomer.node()))[0];
    assert_eq!((floor, Some(answer.sent)), (0, question.arrives), "the relay answers at once");
    let mut from_keeper = passing(&frames, &state, (keeper.node(), game.relay));
    from_keeper.retain(|it| it.1 == version);
    assert!(matches!(from_keeper[..], [(only, _)] if only.arrives <= question.arrives));
}
