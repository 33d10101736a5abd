//! `--watch`, one way and both.

use std::fs;

use namecast_tests::{Process, eventually};

use super::site::*;
use crate::cli::shell::*;

fn watch(site: &Site, arguments: &str) -> Process {
    let mut watch = site.spawn(&format!("folder {arguments} --watch --json"));
    watch.wait_for_json(|row| row["event"] == "done");
    watch
}

#[track_caller]
fn await_trees(sites: [&Site; 2], is_expected: impl Fn(&Tree) -> bool) {
    let agree = |[one, other]: [Tree; 2]| one == other && is_expected(&one);
    eventually("equal folders", || agree(sites.map(Site::tree)).then_some(()));
}

fn has(tree: &Tree, path: &str, text: &str) -> bool {
    tree.get(path).is_some_and(|found| found == text)
}

#[test]
fn both_directions_at_once_settle_and_do_not_echo() {
    let (ann, bob) = Site::sharing(&[("notes", "0")]);
    let commands = ["push dir box", "pull box dir --delete"];
    let watches = [&ann, &bob].map(|site| commands.map(|command| watch(site, command)));
    let (sites, film) = ([&ann, &bob], noise(100_000));

    ann.write("a/film", &film);
    await_trees(sites, |tree| has(tree, "a/film", &hash(&film)));
    bob.write("notes", "bob");
    await_trees(sites, |tree| has(tree, "notes", "bob"));
    ann.chmod("notes", 0o755);
    await_trees(sites, |tree| has(tree, "notes*", "bob"));
    bob.remove("a");
    await_trees(sites, |tree| tree.len() == 1);
    // Each of these takes a whole round, in which any echo would come too.
    for (site, name) in [(&ann, "ann"), (&bob, "bob")] {
        site.write(name, "");
        await_trees(sites, |tree| tree.contains_key(name));
    }

    let [anns, bobs] = watches.map(|[mut push, _]| {
        push.wait_for_json(|row| row["path"] == "ann" || row["path"] == "bob");
        let rows: Vec<_> = push.terminate().stdout.lines().map(|it| it.parse().unwrap()).collect();
        let mut changed = paths(&rows, "changed");
        // A poll may catch a file that is half written.
        changed.dedup();
        (changed, paths(&rows, "removed"))
    });
    assert_eq!(anns.0.iter().map(|it| &**it).collect::<Vec<_>>(), ["a/", "a/film", "notes", "ann"]);
    assert_eq!((bobs.0, anns.1.len(), bobs.1.len()), (vec!["notes".into(), "bob".into()], 0, 2));
}

#[test]
fn a_conflict_between_two_watches_ends_with_both_versions_on_both_sides() {
    let (ann, bob) = Site::sharing(&[("notes", "0")]);
    ann.write("notes", "ann");
    bob.write("notes", "bob");
    let _pushes = [&ann, &bob].map(|site| watch(site, "push dir box"));
    let _pulls = [&ann, &bob].map(|site| watch(site, "pull box dir --delete"));
    await_trees([&ann, &bob], |tree| tree.len() == 2);
    let mut texts: Vec<_> = ann.tree().into_values().collect();
    texts.sort();
    assert_eq!(texts, ["ann", "bob"]);

    let copy = ann.tree().into_keys().next_back().unwrap();
    for site in [&ann, &bob] {
        site.push();
    }
    settle(&ann, &bob);
    ann.remove(&copy);
    ann.write("notes", "merged");
    await_trees([&ann, &bob], |tree| tree.len() == 1 && has(tree, "notes", "merged"));
}

#[test]
fn a_watch_ends_with_its_command_its_folder_or_its_collection() {
    let site = Site::alone();
    site.write("a", "1");
    let mut push = watch(&site, "push dir box");
    fs::rename(site.path(""), site.scratch.path().join("moved")).unwrap();
    assert_has(&push.wait().stderr, "was moved, removed or replaced");
    assert_eq!(site.ok("collection get box a"), "1");

    let mut pull = watch(&site, "pull box dir");
    watch(&site, "pull box ended").terminate();
    for path in ["b", "c"] {
        site.ok(&format!("collection put box {path} 2"));
        pull.wait_for_json(|row| row["path"] == path);
    }
    assert!(!site.scratch.path().join("ended/c").exists());
    site.ok("collection leave box");
    assert_has(&pull.wait().stderr, "has left the collection");
}

#[test]
fn a_daemon_stops_though_a_watch_runs() {
    let mut site = Site::alone();
    site.write("a", "1");
    let _watches = ["push dir box", "pull box dir"].map(|command| watch(&site, command));
    let stopped = site.daemon.process.terminate();
    assert!(stopped.status.success() && stopped.stderr.is_empty(), "{stopped:?}");
}
