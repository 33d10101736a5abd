//! Topics that take their keys from a private collection.

use std::time::Duration;

use bytes::Bytes;
use namecast::{MAX_VALUE, Permission, TopicEvent, TopicId};

use super::{OWNER, RELAY, Team, contains};

const ROOM: &str = "MARKED/room";

impl Team {
    fn speak(&mut self, host: usize) -> TopicId {
        self.call(host, |cx, slice| cx.join_private_topic(slice, ROOM)).unwrap()
    }

    fn listen(&mut self, host: usize) {
        self.call(host, |cx, slice| cx.listen_private_topic(slice, ROOM)).unwrap();
    }

    fn say(&mut self, host: usize, topic: TopicId, value: impl AsRef<[u8]>) {
        self.call(host, |cx, _| cx.set_topic(topic, value)).unwrap();
        self.sim.run_for(Duration::from_secs(2));
    }

    fn heard(&self, host: usize) -> Vec<Bytes> {
        let values = self.user(host).topic.iter().filter_map(|event| match event {
            TopicEvent::Update(update) => Some(update.value.clone()),
            _ => None,
        });
        values.collect()
    }
}

#[test]
fn members_hear_a_value_that_crosses_its_writers_link_once_and_sealed() {
    let mut team = Team::private(1);
    let readers = [(); 3].map(|()| team.member(Permission::Read));
    team.settle();
    team.sim.capture(true);
    assert!(team.call(RELAY, |cx, slice| cx.listen_private_topic(slice, ROOM)).is_err());
    assert!(team.call(readers[0], |cx, slice| cx.join_private_topic(slice, ROOM)).is_err());
    let topic = team.speak(OWNER);
    readers[..2].iter().for_each(|&reader| team.listen(reader));
    team.sim.run_for(Duration::from_secs(2));
    let value: Vec<u8> = b"MARKED".iter().copied().cycle().take(MAX_VALUE).collect();
    team.say(OWNER, topic, &value);
    team.listen(readers[2]);
    team.sim.run_for(Duration::from_secs(2));

    assert!(readers.iter().all(|&reader| team.heard(reader) == [&value[..]]));
    let frames = team.sim.captured();
    assert!(!frames.iter().any(|frame| contains(&frame.bytes, "MARKED")));
    let sent = frames.iter().filter(|frame| frame.from == team.node(OWNER));
    let sent: usize = sent.map(|frame| frame.bytes.len()).sum();
    assert!((MAX_VALUE..2 * MAX_VALUE).contains(&sent), "{sent}");
}

#[test]
fn a_removed_member_hears_nothing_more_and_is_heard_no_more() {
    assert!((0..4).filter(|&seed| remove_a_member(seed)).count() > 0);
}

/// Returns whether the next value had to wait for its key.
fn remove_a_member(seed: u64) -> bool {
    let mut team = Team::private(seed);
    let [removed, writer, reader] =
        [Permission::Write, Permission::Write, Permission::Read].map(|it| team.member(it));
    team.settle();
    let topics = [removed, writer].map(|host| team.speak(host));
    team.listen(reader);
    team.say(writer, topics[1], "before");

    let key = team.key(removed);
    team.revoke_ahead_of_keys(removed, writer);
    let waited = team.call(writer, |cx, _| cx.set_topic(topics[1], "after")).is_err();
    team.sim.run_for(Duration::from_secs(3));
    assert_eq!(team.heard(reader), ["before", "after"]);
    assert_eq!(team.heard(removed), ["before"]);
    let has_left = |event: &TopicEvent| matches!(event, TopicEvent::Left(it) if it.author() == key);
    assert!(team.user(reader).topic.iter().any(has_left));
    assert!(team.call(removed, |cx, _| cx.set_topic(topics[0], "ignored")).is_err());
    waited
}
