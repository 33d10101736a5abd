//! Interruptions, and waiting for another node.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use namecast_tests::{Daemon, eventually};

use super::site::*;
use crate::cli::shell::*;

/// The daemon's copy in progress, once it has some bytes.
fn partial(site: &Site) -> Option<PathBuf> {
    let files = fs::read_dir(site.daemon.home().join("objects")).unwrap().flatten();
    let mut begun = files.filter(|file| file.metadata().is_ok_and(|it| it.len() > 1 << 20));
    begun.find(|file| file.path().extension().unwrap() == "part").map(|file| file.path())
}

#[test]
fn a_large_file_is_whole_or_absent_and_resumes_after_a_crash() {
    let ((source, mut copy), film) = (Site::pair(), noise(48 << 20));
    source.write("film", &film);
    source.write("small", "1");
    source.push();
    let mut pull = copy.spawn("folder pull box dir --json");
    let part = eventually("a part of the film", || partial(&copy));
    source.daemon.process.signal("STOP");
    pull.wait_for_json(|row| row["path"] == "small");
    // An own write stores the fetched entries too. Without the film's, a restart drops its part.
    copy.ok("collection rm box unused");
    copy.daemon.process.kill();
    assert_has(&pull.wait().stderr, "the daemon stopped");
    assert_tree(&copy, &[("small", "1")]);

    // Held open, so that no new file can get its inode.
    let begun = fs::File::open(&part).unwrap();
    source.daemon.process.signal("CONT");
    copy.daemon.restart();
    assert_eq!(paths(&copy.rows("folder pull box dir"), "changed"), ["film"]);
    assert_tree(&copy, &[("film", &hash(film)), ("small", "1")]);
    let whole = fs::metadata(part.with_extension("object")).unwrap();
    assert_eq!(whole.ino(), begun.metadata().unwrap().ino());
}

#[test]
fn a_file_that_nobody_serves_is_named_and_the_rest_arrive() {
    let (mut source, copy) = Site::pair();
    source.write("film", noise(20_000));
    source.write("small", "1");
    source.push();
    source.daemon.process.terminate();
    fs::remove_dir_all(source.daemon.home().join("objects")).unwrap();
    source.daemon.restart();
    eventually("a replica", || copy.run("collection root box").status.success().then_some(()));
    assert_has(&skipped(&copy, "folder pull box dir")["film"], "pull again to resume");
    assert_tree(&copy, &[("small", "1")]);
}

#[test]
fn an_interrupted_push_goes_on_from_its_last_commit() {
    const FILES: usize = 4_000;
    let site = Site::alone();
    (0..FILES).for_each(|n| site.write(&format!("{n:04}"), n.to_string()));
    let mut push = site.spawn("folder push dir box --json");
    push.wait_for_json(|row| row["event"] == "changed");
    push.kill();
    assert!(!paths(&site.push(), "changed").contains(&"0000".to_owned()));
    assert_eq!(site.row("collection root box")["entries"], FILES);
}

#[test]
fn a_push_waits_for_what_earlier_pushes_wrote_too() {
    let (daemon, address) = relay(&[]);
    let mut source = Site::new(daemon);
    (0..200).for_each(|n| source.write(&n.to_string(), "x"));
    source.write("film", noise(2 << 20));
    for _ in 0..2 {
        assert_has(&source.fails(1, "folder push dir box --wait 0.2"), "no other replica");
    }
    let copy = Site::new(Daemon::start(&["--peer", &address]));
    copy.ok("collection join box");
    let rows = source.rows("folder push dir box --wait 80");
    assert_eq!(column(&rows, "event"), ["done", "replicated"]);
    source.daemon.process.kill();
    copy.ok("folder pull box dir");
    assert_eq!(copy.tree(), source.tree());

    drop(copy);
    source.daemon.restart();
    source.ok("folder push dir box --wait 80");
    source.remove("7");
    assert_has(&source.fails(1, "folder push dir box --wait 0.2"), "no other replica");
}
