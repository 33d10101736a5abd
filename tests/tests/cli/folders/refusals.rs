//! Bad input names its cause, and loses nothing.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use namecast_tests::Daemon;

use super::site::*;
use crate::cli::shell::*;

#[test]
fn a_mistyped_name_or_folder_makes_nothing() {
    let (source, other) = Site::pair();
    source.write("a", "1");
    source.push();
    for flags in ["", " --watch"] {
        assert_has(&other.fails(1, &format!("folder pull bxo dir{flags}")), "called bxo");
    }
    assert_has(&other.fails(1, "folder push missing new"), "cannot push missing");
    assert!(other.rows("collection ls").is_empty() && tree(other.scratch.path()).is_empty());
    assert_has(&source.fails(1, "folder pull box dir/a"), "not a folder");
    assert_has(&source.fails(2, "folder push dir box --watch --wait"), "--watch");
}

#[test]
fn an_invite_that_leads_nowhere_is_no_empty_folder() {
    let (source, guest) = (Site::new(relay(&[]).0), Site::alone());
    source.ok("collection create box --owned");
    let invite = source.ok("collection invite box --read-only");
    drop(source);
    assert_has(&guest.fails(1, &format!("folder pull {invite} dir")), "nobody who does");
    assert!(!guest.path("").exists());
}

#[test]
fn a_folder_may_not_hold_the_home_or_its_keys() {
    let site = Site::alone();
    site.ok("collection put box a 1");
    let home = site.daemon.home();
    symlink(home, site.scratch.path().join("alias")).unwrap();
    for dir in [home.to_str().unwrap(), "alias", "alias/keys"] {
        assert_has(&site.fails(1, &format!("folder push {dir} new")), "overlaps the home");
        assert_has(&site.fails(1, &format!("folder pull box {dir}")), "overlaps the home");
    }
    assert_eq!(site.rows("collection ls").len(), 1);
    site.ok("folder pull box alias/files");
}

#[test]
fn what_cannot_be_carried_is_named_and_the_rest_goes() {
    let (_file, flag) = config("[quotas]\nobject_quota = 100000");
    let site = Site::new(Daemon::start(&[&flag]));
    site.write("good", "1");
    site.write("huge", noise(100_001));
    let _socket = UnixListener::bind(site.path("socket")).unwrap();
    symlink("../..", site.path("link")).unwrap();
    let skipped = skipped(&site, "folder push dir box");
    assert_eq!(skipped.keys().collect::<Vec<_>>(), ["huge", "link", "socket"]);
    assert_has(&skipped["huge"], "quota");
    assert_eq!(column(&site.rows("collection ls box"), "path"), ["good"]);
}

#[cfg(target_os = "linux")]
#[test]
fn unreadable_files_and_names_are_named_and_are_not_taken_for_removed() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::process::Command;

    use namecast_tests::{Process, namecast};

    let mut site = Site::alone();
    ["closed/inner", "secret"].iter().for_each(|path| site.write(path, "1"));
    site.push();
    ["closed", "secret"].iter().for_each(|path| site.chmod(path, 0));
    if fs::read(site.path("secret")).is_ok() {
        // Root reads anything, unless it gives that up.
        site.daemon.process.terminate();
        let mut daemon = Command::new("setpriv");
        daemon.arg("--bounding-set=-dac_override,-dac_read_search").arg(namecast().get_program());
        site.daemon.process =
            Process::spawn(daemon.arg("--home").arg(site.daemon.home()).arg("daemon"));
        site.daemon.process.wait_for_line("ready");
    }
    fs::write(site.path("").join(OsStr::from_bytes(b"caf\xe9")), "2").unwrap();
    site.write("good", "3");

    let skipped = skipped(&site, "folder push dir box");
    assert_eq!(skipped.keys().collect::<Vec<_>>(), [r"caf\xe9", "closed/", "secret"]);
    assert_has(&skipped[r"caf\xe9"], "UTF-8");
    assert_has(&skipped["secret"], "Permission denied");
    let listed = column(&site.rows("collection ls box"), "path");
    assert_eq!(listed, ["closed/", "closed/inner", "good", "secret"]);
    site.chmod("closed", 0o700);
}

#[test]
fn an_empty_folder_in_the_place_of_the_real_one_removes_nothing() {
    let site = Site::alone();
    site.write("a", "1");
    site.push();
    fs::rename(site.path(""), site.scratch.path().join("unmounted")).unwrap();
    fs::create_dir(site.path("")).unwrap();
    assert_has(&site.fails(1, "folder push dir box"), "nothing was removed");
    assert_eq!(site.ok("collection get box a"), "1");
}

#[test]
fn a_reader_pulls_and_cannot_push_and_a_stranger_does_neither() {
    let (daemon, address) = relay(&[]);
    let (owner, reader) = (Site::new(daemon), Site::alone());
    owner.ok("collection create box --private");
    owner.write("a", "1");
    owner.push();
    reader.ok(&format!("folder pull {} dir", owner.ok("collection invite box --read-only")));
    assert_eq!(reader.tree(), owner.tree());
    assert_has(&reader.fails(1, "folder push dir box"), "may not write");

    let stranger = Site::new(Daemon::start(&["--peer", &address]));
    assert_has(&stranger.fails(1, "folder pull box dir"), "private");
    assert!(!stranger.path("").exists());
}

#[test]
fn a_full_replica_says_that_files_are_missing() {
    let (daemon, address) = relay(&[]);
    let (_file, flag) = config("[quotas]\nquota = 20000");
    let (source, small) =
        (Site::new(daemon), Site::new(Daemon::start(&[&flag, "--peer", &address])));
    (0..100).for_each(|n| source.write(&n.to_string(), "x"));
    source.push();
    assert_has(&small.fails(1, "folder pull box dir"), "quota");
}
