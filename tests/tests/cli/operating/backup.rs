//! `backup` and `restore`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use namecast_tests::{Daemon, Process, eventually};
use tempfile::tempdir;

use crate::cli::shell::{Shell, assert_has, column, noise, relay, save};

fn daemon_in(home: &Path, flags: &str) -> Process {
    let mut daemon = home.spawn(format!("daemon {flags}").trim_end());
    daemon.wait_for_line("ready");
    daemon
}

fn mode(path: impl AsRef<Path>) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_restored_home_has_the_keys_the_collections_and_the_objects() {
    let (mut daemon, folder) = (Daemon::start(&[]), tempdir().unwrap());
    let long = if cfg!(target_os = "linux") { "long/".repeat(30) } else { "new/home".to_owned() };
    let [file, home, copy] = ["backup.tar", &long, "copy"].map(|it| folder.path().join(it));
    let large = save(&daemon, "large", noise(3_000_000));
    daemon.ok("key new alice");
    daemon.ok("collection create diary --private");
    daemon.ok("collection put diary today secret");
    daemon.ok(&format!("collection put notes large --file {large}"));
    let object = daemon.ok(&format!("put {}", save(&daemon, "pinned", "pinned")));
    let (node, keys) = (daemon.row("status")["node"].take(), daemon.ok("key ls"));

    fs::write(&file, "an older backup").unwrap();
    let saved = daemon.row(&format!("backup {}", file.display()));
    assert_eq!(saved["bytes"], fs::metadata(&file).unwrap().len());
    assert_eq!((mode(&file), fs::read_dir(&folder).unwrap().count()), (0o600, 1));
    daemon.process.kill();

    assert_eq!(home.row(&format!("restore {}", file.display()))["node"], node);
    let modes = ["", "keys", "keys/alice.key", "store.redb"].map(|it| mode(home.join(it)));
    assert_eq!(modes, [0o700, 0o700, 0o600, 0o600]);
    let _restored = daemon_in(&home, "");
    assert_eq!((home.row("status")["node"].take(), home.ok("key ls")), (node, keys));
    assert_eq!(home.ok("collection get diary today"), "secret");
    assert!(home.bytes("collection get notes large") == noise(3_000_000));
    home.ok(&format!("get {object} -o {}", copy.display()));
    assert_eq!(fs::read(copy).unwrap(), b"pinned");
}

#[test]
fn writes_after_a_restore_win_over_those_that_the_backup_missed() {
    let ((relay, address), folder) = (relay(&["--keep", "/"]), tempdir().unwrap());
    let mut original = Daemon::start(&["--leaf", "--peer", &address]);
    let [file, home] = ["backup.tar", "home"].map(|it| folder.path().join(it));
    original.ok("collection put notes a backed-up");
    original.ok(&format!("backup {}", file.display()));
    // The backup knows nothing of the second collection.
    let collections = ["notes", "later"];
    for name in collections.repeat(3) {
        original.ok(&format!("collection put {name} a missed --wait"));
    }
    original.process.kill();

    home.ok(&format!("restore {}", file.display()));
    // The floor has to outlast a restart.
    daemon_in(&home, "").terminate();
    let _alone = daemon_in(&home, "--leaf");
    for name in collections {
        home.ok(&format!("collection put {name} a restored"));
        let ls = format!("collection ls {name}");
        assert!(home.row(&ls)["sequence"].as_u64() > relay.row(&ls)["sequence"].as_u64());
    }
    home.ok(&format!("peer add {address}"));
    for name in collections {
        let values = || column(&relay.rows(&format!("collection ls {name}")), "value");
        eventually("the new value", || (values() == ["restored"]).then_some(()));
    }
}

#[test]
fn a_backup_passes_through_a_pipe_into_a_home_that_was_only_opened() {
    let (daemon, home) = (Daemon::start(&[]), tempdir().unwrap());
    let file = save(&daemon, "piped", daemon.bytes("backup -"));
    home.path().ok("key ls");
    fs::create_dir(home.path().join(".restoring-killed")).unwrap();
    let mut restore = home.path().base();
    let restored = restore.args(["restore", "-"]).stdin(fs::File::open(file).unwrap()).output();
    assert!(restored.unwrap().status.success());
    assert_eq!(home.path().ok("key ls"), daemon.ok("key ls"));
    assert!(!home.path().join(".restoring-killed").exists());
}

#[test]
fn neither_command_destroys_anything() {
    let (mut daemon, folder) = (Daemon::start(&[]), tempdir().unwrap());
    let file = folder.path().join("backup.tar").display().to_string();
    daemon.ok(&format!("backup {file}"));
    assert_has(&daemon.fails(1, &format!("restore {file}")), "is not empty");
    let store = daemon.home().join("store.redb");
    assert_has(&daemon.fails(1, &format!("backup {}", store.display())), "a file of the home");
    assert_has(
        &daemon.fails(1, &format!("backup {}", folder.path().display())),
        "not a plain file",
    );
    assert_has(&daemon.fails(1, &format!("backup {file}.d/missing")), "cannot write");

    let before = fs::read(&file).unwrap();
    daemon.process.kill();
    assert_has(&daemon.fails(1, &format!("backup {file}")), "no daemon is running");
    assert!(fs::read(&file).unwrap() == before && fs::read_dir(&folder).unwrap().count() == 1);

    let home = folder.path().join("home");
    fs::write(&file, &before[..before.len() / 2]).unwrap();
    assert_has(&home.fails(1, &format!("restore {file}")), "cut off");
    assert!(!home.exists());
}

#[test]
fn an_interrupted_backup_leaves_no_file() {
    let (daemon, folder) = (Daemon::start(&[]), tempdir().unwrap());
    daemon.process.signal("STOP");
    let mut backup = daemon.spawn(&format!("backup {}/backup.tar", folder.path().display()));
    let files = || fs::read_dir(&folder).unwrap().count();
    eventually("the unfinished file", || (files() == 1 || !backup.is_running()).then_some(()));
    assert!(!backup.terminate().status.success());
    assert_eq!(files(), 0);
}
