//! A pull stays inside its folder, whatever the collection says and whatever is in the way.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::site::*;
use crate::cli::shell::*;

fn import(site: &Site, entries: &[(&str, &str)]) {
    let line = |(path, value): &(_, _)| format!("{}\n", json!({ "path": path, "value": value }));
    let file = save(&site.daemon, "entries", entries.iter().map(line).collect::<String>());
    site.ok(&format!("collection import box {file}"));
}

/// A folder beside the site's own, with one file.
fn outside(site: &Site) -> std::path::PathBuf {
    let outside = site.scratch.path().join("outside");
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("file"), "untouched").unwrap();
    outside
}

#[track_caller]
fn assert_nothing_escaped(site: &Site) {
    let mut all = tree(site.scratch.path());
    all.retain(|path, _| !path.starts_with("dir/"));
    assert_eq!(all.into_values().collect::<Vec<_>>(), ["", "untouched"]);
}

#[test]
fn paths_that_lead_out_are_named_and_the_rest_arrive() {
    let site = Site::alone();
    let absolute = outside(&site).join("file").display().to_string();
    let long = format!("../outside/{}", "n".repeat(250));
    let hashed = format!("//{}", hash(&long));
    let (meta_path, meta) = (format!("{hashed}//meta"), json!({ "path": long }).to_string());
    let bad = ["../outside/file", "a/../../new", "..", "../new/", &absolute, "a\0b", "./a", "a//b"];
    let mut entries: Vec<_> = bad.iter().map(|&path| (path, "")).collect();
    entries.extend([(&*hashed, "x"), (&meta_path, &meta), ("full/", "x"), ("good", "1")]);
    entries.extend([("good//meta", r#"{"path":"../new"}"#), ("junk//meta", "{")]);
    import(&site, &entries);
    site.ok("collection append box log line");

    let skipped = skipped(&site, "folder pull box dir --delete");
    let mut expected = [&bad[..], &[&long, "full/", "good//meta", "junk//meta", "log"]].concat();
    expected.sort_unstable();
    assert_eq!(skipped.keys().collect::<Vec<_>>(), expected);
    assert_has(&skipped[&absolute], "absolute");
    assert_tree(&site, &[("good", "1")]);
    assert_nothing_escaped(&site);
}

#[test]
fn links_that_lead_out_are_not_made_and_none_is_followed() {
    let site = Site::alone();
    let absolute = outside(&site).display().to_string();
    let links = [
        ("absolute", &*absolute),
        ("chain", "self/../outside"),
        ("inner", "real"),
        ("self", "."),
        ("up", "../outside"),
    ];
    let metas = links.map(|(path, _)| format!("{path}//meta"));
    let mut entries = links.to_vec();
    entries.extend(metas.iter().map(|path| (&**path, r#"{"kind":"link"}"#)));
    entries.extend([("up/file", "1"), ("inner/file", "2"), ("real/file", "3")]);
    import(&site, &entries);

    let skipped = skipped(&site, "folder pull box dir");
    assert_eq!(skipped.len(), 3, "{skipped:?}");
    assert!(skipped.values().all(|reason| reason.contains("out of the folder")), "{skipped:?}");
    let tree = site.tree();
    let found = ["self", "up/file", "inner/file", "real/file", &copy_of("inner", "real")];
    assert_eq!(found.map(|path| &*tree[path]), ["-> .", "1", "2", "3", "-> real"]);
    assert_nothing_escaped(&site);
}

#[test]
fn what_is_in_the_way_is_moved_aside_and_not_written_through() {
    let site = Site::alone();
    let outside = outside(&site);
    site.write("file-for-folder", "mine");
    site.write("folder-for-file/inner", "mine too");
    symlink(&outside, site.path("link-for-folder")).unwrap();
    symlink(outside.join("file"), site.path("link-for-file")).unwrap();
    fs::hard_link(outside.join("file"), site.path("hard")).unwrap();
    let paths =
        ["file-for-folder/a", "folder-for-file", "hard", "link-for-file", "link-for-folder/file"];
    import(&site, &paths.map(|path| (path, "theirs")));

    assert_eq!(site.rows("folder pull box dir").last().unwrap()["conflicts"], 5);
    let tree = site.tree();
    assert_eq!(paths.map(|path| &*tree[path]), ["theirs"; 5]);
    assert!(["mine", "mine too"].iter().all(|mine| tree.values().any(|text| text == mine)));
    assert_nothing_escaped(&site);
}

#[test]
fn nothing_is_deleted_through_a_link() {
    let site = Site::alone();
    let outside = outside(&site);
    import(&site, &[("a/file", "untouched"), ("b/file", "untouched"), ("c/file", "untouched")]);
    site.ok("folder pull box dir");
    ["a", "b"].iter().for_each(|path| site.remove(path));
    symlink(outside, site.path("a")).unwrap();
    symlink("c", site.path("b")).unwrap();
    ["a", "b"].iter().for_each(|path| drop(site.ok(&format!("collection rm box {path}/file"))));
    site.ok("folder pull box dir --delete");
    assert_eq!(site.tree()["c/file"], "untouched");
    assert_nothing_escaped(&site);
}

#[test]
fn a_name_that_is_both_a_file_and_a_folder_keeps_both() {
    let site = Site::alone();
    import(&site, &[("a", "file"), ("a/b", "inner")]);
    for conflicts in [1, 0] {
        assert_eq!(site.rows("folder pull box dir").last().unwrap()["conflicts"], conflicts);
        assert_tree(&site, &[("a/", ""), ("a/b", "inner"), (&copy_of("a", "file"), "file")]);
    }
}

#[test]
fn a_path_cannot_control_the_terminal() {
    let site = Site::alone();
    import(&site, &[("../\x1b[2J", "")]);
    assert_has(&site.run("folder pull box dir").stdout, r"skipped   ../\u{1b}[2J");
}
