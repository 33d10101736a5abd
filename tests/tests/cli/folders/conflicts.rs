//! Both sides of a conflict are kept, and edits in turn are no conflict.

use super::site::*;
use crate::cli::shell::*;

#[test]
fn edits_in_turn_by_two_authors_replace_each_other() {
    let (ann, bob) = Site::sharing(&[("notes", "0")]);
    // The third goes back to the first's bytes.
    for (writer, reader, text) in [(&bob, &ann, "1"), (&ann, &bob, "0"), (&bob, &ann, "2")] {
        writer.write("notes", text);
        assert_eq!(column(&writer.push(), "event"), ["changed", "done"]);
        assert_eq!(column(&reader.pull_from(writer, ""), "event"), ["changed", "done"]);
        assert_tree(reader, &[("notes", text)]);
    }
    bob.remove("notes");
    bob.push();
    ann.pull_from(&bob, " --delete");
    assert_tree(&ann, &[]);

    ann.write("notes", "again");
    ann.push();
    bob.pull_from(&ann, "");
    assert_tree(&bob, &[("notes", "again")]);
}

#[test]
fn a_local_edit_is_left_alone_or_moved_aside() {
    let (source, copy) = Site::sharing(&[("both.txt", "0"), ("here", "0")]);
    ["both.txt", "here"].iter().for_each(|path| copy.write(path, "mine"));
    copy.write("new", "mine");
    ["both.txt", "new"].iter().for_each(|path| source.write(path, "theirs"));
    source.push();
    let rows = copy.pull_from(&source, " --delete");
    let (both, new) = (copy_of("both", "mine") + ".txt", copy_of("new", "mine"));
    assert_eq!((paths(&rows, "conflict").len(), &rows[0]["copy"]), (2, &both.as_str().into()));
    let theirs = [("both.txt", "theirs"), ("new", "theirs")];
    assert_tree(&copy, &[theirs[0], theirs[1], (&both, "mine"), (&new, "mine"), ("here", "mine")]);
}

fn edit_at_once(ann: &Site, bob: &Site, [first, second]: [&[u8]; 2]) {
    ann.write("notes", first);
    bob.write("notes", second);
    ann.push();
    settle(ann, bob);
    assert_eq!(paths(&bob.push(), "conflict"), ["notes"]);

    let copy = copy_of("notes", first);
    for (site, other) in [(ann, bob), (bob, ann)] {
        assert_eq!(paths(&site.pull_from(other, ""), "conflict"), ["notes"]);
        assert_eq!(site.tree().keys().collect::<Vec<_>>(), ["notes", &copy]);
        assert_eq!(std::fs::read(site.path("notes")).unwrap(), second);
        assert_eq!(std::fs::read(site.path(&copy)).unwrap(), first);
    }

    // A copy that is deleted stays so, and after a push no newcomer gets it.
    ann.remove(&copy);
    assert_eq!(column(&ann.pull_from(bob, ""), "event"), ["done"]);
    ann.push();
    settle(ann, bob);
    bob.ok("folder pull box fresh");
    assert_eq!(tree(&bob.scratch.path().join("fresh")), ann.tree());
    assert_eq!(ann.tree().len(), 1);
}

#[test]
fn two_authors_edits_are_both_kept_until_one_resolves_them() {
    let (ann, bob) = Site::sharing(&[("notes", "0")]);
    edit_at_once(&ann, &bob, [b"ann", b"bob"]);
}

#[test]
fn so_are_two_new_large_files_in_a_private_collection() {
    let ((ann, bob), bytes) = (Site::private(), noise(40_000));
    edit_at_once(&ann, &bob, [&bytes[..20_000], &bytes[20_000..]]);
}

#[test]
fn an_edit_beats_a_removal_in_either_order() {
    let (ann, bob) = Site::sharing(&[("early", "0"), ("late", "0")]);
    bob.write("early", "bob");
    bob.push();
    settle(&ann, &bob);
    ["early", "late"].iter().for_each(|path| ann.remove(path));
    assert_eq!(paths(&ann.push(), "removed"), ["late"]);
    settle(&ann, &bob);
    bob.write("late", "bob");
    bob.push();
    for (site, other) in [(&ann, &bob), (&bob, &ann)] {
        site.pull_from(other, " --delete");
        assert_tree(site, &[("early", "bob"), ("late", "bob")]);
    }
}

#[test]
fn an_edit_beats_a_later_removal_that_had_not_heard_of_it() {
    let (mut ann, mut bob) = Site::sharing(&[("notes", "0"), ("other", "0")]);
    ann.daemon.process.terminate();
    bob.write("notes", "bob");
    bob.push();
    bob.daemon.process.terminate();

    ann.daemon.restart();
    for text in ["1", "22", "333"] {
        ann.write("other", text);
        ann.push();
    }
    ann.remove("notes");
    assert_eq!(paths(&ann.push(), "removed"), ["notes"]);
    bob.daemon.restart();
    for (site, other) in [(&ann, &bob), (&bob, &ann)] {
        site.pull_from(other, " --delete");
        assert_tree(site, &[("notes", "bob"), ("other", "333")]);
    }
}

#[test]
fn one_key_s_second_folder_does_not_destroy_the_first_s_edit() {
    let site = Site::alone();
    let second = site.scratch.path().join("second");
    site.write("notes", "0");
    site.push();
    site.ok("folder pull box second");
    site.write("notes", "first");
    site.push();
    std::fs::write(second.join("notes"), "second").unwrap();
    assert_has(&skipped(&site, "folder push second box")["notes"], "pull first");

    site.ok("folder pull box second");
    site.ok("folder push second box");
    site.ok("folder pull box dir");
    assert_tree(&site, &[("notes", "first"), (&copy_of("notes", "second"), "second")]);
}

#[test]
fn a_moved_folder_s_first_push_replaces_its_author_s_files() {
    let site = Site::alone();
    site.write("page", "old");
    site.push();
    site.write("page", "new");
    std::fs::rename(site.path(""), site.scratch.path().join("moved")).unwrap();
    site.ok("folder push moved box");
    assert_eq!(site.ok("collection get box page"), "new");
}

#[test]
fn an_edit_that_the_collection_has_lost_is_not_lost_from_the_folder() {
    for command in ["folder push dir box", "folder pull box dir"] {
        let (mut ann, mut bob) = Site::sharing(&[("notes", "0")]);
        ann.daemon.process.terminate();
        bob.write("notes", "bob");
        bob.push();
        bob.ok("collection leave box");
        ann.daemon.restart();
        bob.daemon.restart();
        bob.ok("collection join box");
        settle(&ann, &bob);

        assert_eq!(paths(&bob.rows(command), "conflict"), ["notes"]);
        bob.pull_from(&ann, "");
        assert!(bob.tree().values().any(|text| text == "bob"));
    }
}
