//! Nodes that make direct links, among nodes that know nothing of them.

use namecast_tests::Version::{Current, Released};
use namecast_tests::{Daemon, Process, Shell, eventually};
use serde_json::json;

use crate::network::*;

fn direct_links(daemon: &Daemon) -> usize {
    daemon.rows("faces").iter().filter(|face| face["direct"] == true && face["up"] == true).count()
}

/// Has each speaker say `text`, and waits until every listener has heard that from all.
fn all_hear(text: &str, members: &mut [(Process, Process)]) {
    members.iter_mut().for_each(|(speaker, _)| speaker.write_line(text));
    let count = members.len();
    for (_, listener) in members {
        (0..count).for_each(|_| _ = listener.wait_for_json(|event| event["value"] == text));
    }
}

#[test]
#[ignore = "needs the release"]
fn direct_links_form_through_either_relay_beside_a_released_node_and_outlive_it() {
    let roles = [&["--leaf"][..], &[]];
    each(
        [Released, Current].into_iter().flat_map(|it| roles.map(|role| (it, role))),
        |(version, role)| {
            let (mut relay, address) = relay(version, &[]);
            let [one, other] =
                [(); 2].map(|()| dialling(Current, &address, &[role, &["--direct"]].concat()));
            let old = dialling(Released, &address, role);
            let all = [&one, &other, &old];
            let mut members = all.map(|it| (it.spawn("pub chat"), it.spawn("sub chat --json")));
            all_hear("before", &mut members);
            eventually("the link", || (all.map(direct_links) == [1, 1, 0]).then_some(()));
            // The release reports no address, so there the nodes had only their own to offer.
            assert_eq!(one.row("status")["observed"] == json!([]), version == Released);

            all_hear("linked", &mut members);
            for (index, daemon) in all.iter().enumerate() {
                daemon.ok("collection join notes");
                daemon.ok(&format!("collection put notes {index} before"));
            }
            converge("notes", 3, &all);

            relay.process.kill();
            one.ok("collection put notes alone during");
            converge("notes", 4, &[&one, &other]);
            all_hear("during", &mut members[..2]);

            relay.restart();
            converge("notes", 4, &all);
            members[2].1.wait_for_json(|event| event["value"] == "during");
            all_hear("after", &mut members);
        },
    );
}
