//! A publisher and a subscriber on one host, and the deadlines that they must meet.

use std::time::{Duration, Instant};

use namecast_tests::{Process, namecast};

use crate::hosts::Host;

/// A member of the topic `room`, with a node of its own.
pub(crate) fn speaker(host: &Host, links: &[&str]) -> Process {
    host.run(namecast().args(["pub", "room"]).args(links))
}

/// A subscriber to that topic, with a node of its own.
pub(crate) fn listener(host: &Host, links: &[&str]) -> Process {
    host.run(namecast().args(["sub", "room", "--json"]).args(links))
}

/// Has each speaker say something new that begins with `text`, and waits until every listener
/// has heard every one.
pub(crate) fn all_hear(text: &str, speakers: &mut [Process], listeners: &mut [Process]) {
    let lines: Vec<_> = (0..speakers.len()).map(|index| format!("{text} {index}")).collect();
    speakers.iter_mut().zip(&lines).for_each(|(speaker, line)| speaker.write_line(line));
    for listener in listeners {
        let mut unheard = lines.clone();
        listener.wait_for_json(|event| {
            unheard.retain(|line| event["value"] != **line);
            unheard.is_empty()
        });
    }
}

/// Does `work`, and fails if it takes `seconds` or more.
pub(crate) fn within<T>(seconds: u64, what: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    let took = start.elapsed();
    println!("{what}: {took:.2?}");
    assert!(took < Duration::from_secs(seconds), "{what} took {took:.2?}, over {seconds} s");
    result
}
