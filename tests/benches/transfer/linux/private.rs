//! A new member copies a private collection, and in turn a public one of the same values.

use std::time::{Duration, Instant};
use std::{fs, thread};

use namecast_tests::{Daemon, Shell};

use super::daemons::{cpu_time, import, source};
use super::entries::ENTRIES;

const ROUNDS: usize = 5;
const OBJECT_BYTES: usize = 256 << 20;

pub(super) fn measure() {
    let fill = |source: &Daemon| _ = import(source, 0..ENTRIES, 100);
    compare(&format!("{ENTRIES} entries of 100 bytes"), fill, |copy| {
        // Only an entry that has been opened counts in a readable replica.
        let is_whole = |it: serde_json::Value| it["readable"] == true && it["entries"] == ENTRIES;
        while !is_whole(copy.row("collection root bulk")) {
            thread::sleep(Duration::from_millis(50));
        }
    });

    let fill = |source: &Daemon| {
        let (file, mut bytes) = (source.home().join("large"), vec![0; OBJECT_BYTES]);
        fastrand::Rng::with_seed(1).fill(&mut bytes);
        fs::write(&file, bytes).unwrap();
        source.ok(&format!("collection put bulk large --file {}", file.display()));
    };
    compare(&format!("one value of {} MiB", OBJECT_BYTES >> 20), fill, |copy| {
        assert_eq!(copy.bytes("collection get bulk large").len(), OBJECT_BYTES);
    });
}

/// Times a new daemon from its `join` until `finish` returns.
fn compare(what: &str, fill: impl Fn(&Daemon), finish: impl Fn(&Daemon)) {
    let sources = ["owned", "private"].map(|kind| {
        let (source, address) = source();
        source.ok(&format!("collection create bulk --{kind}"));
        fill(&source);
        let invite = source.ok("collection invite bulk");
        (source, address, invite)
    });
    let round = |_| {
        let [public, private] = sources.each_ref().map(|(_, address, invite)| {
            let (copy, started) = (Daemon::start(&["--peer", address]), Instant::now());
            copy.ok(&format!("collection join {invite}"));
            finish(&copy);
            (started.elapsed(), cpu_time(copy.process.id()))
        });
        println!("  time and CPU: public {public:.2?}, private {private:.2?}");
        public.0.as_secs_f64() / private.0.as_secs_f64()
    };
    let mut ratios: Vec<_> = (0..ROUNDS).map(round).collect();
    ratios.sort_by(f64::total_cmp);
    let [least, median, most] = [0, ROUNDS / 2, ROUNDS - 1].map(|at| ratios[at]);
    println!("{what}: {median:.2} of the public rate, from {least:.2} to {most:.2} (target 0.85)");
}
