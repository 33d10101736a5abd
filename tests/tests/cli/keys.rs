//! Moving a key from one home to another.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use namecast_tests::{Daemon, Process, eventually};

use crate::cli::shell::*;

#[test]
fn an_exported_key_opens_with_its_passphrase_and_makes_a_second_device() {
    let (desktop, address) = relay(&[]);
    desktop.ok("collection create team --private");
    desktop.ok("collection put team plan surprise");
    let mut export = desktop.command();
    export.args(["key", "export"]).env("NAMECAST_PASSPHRASE", "open sesame");
    let mut exported = Process::spawn(export).wait().stdout;
    let secret = fs::read_to_string(desktop.home().join("keys/default.key")).unwrap();
    assert!(!exported.contains(secret.trim()));

    let mut laptop = Daemon::start(&["--peer", &address]);
    let first_key = laptop.ok("key show");
    exported.insert_str(70, "\r\n");
    let import = |text: &str, passphrase: &str| {
        let (file, passphrase) = (save(&laptop, "key", text), save(&laptop, "pass", passphrase));
        format!("key import {file} --passphrase-file {passphrase}")
    };
    assert_has(&laptop.fails(1, &import(&exported, "open barley")), "wrong passphrase");
    assert_has(&laptop.fails(1, &import(&exported[..100], "open sesame")), "cut short");
    let import = import(&exported, "\u{feff}open sesame\r\n");
    assert_has(&laptop.fails(1, &import), "--replace");
    assert_eq!(laptop.ok(&format!("{import} --replace")), desktop.ok("key show"));
    assert_eq!(laptop.ok("key show old-1"), first_key);
    for file in ["keys/default.key", "keys/old-1.key", "keys/node.secret", "store.redb"] {
        let mode = fs::metadata(laptop.home().join(file)).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600, "{file}");
    }

    laptop.restart();
    laptop.ok("collection join team");
    let read = || Some(laptop.run("collection get team plan").stdout).filter(|it| !it.is_empty());
    assert_eq!(eventually("the value", read).trim(), "surprise");
    let empty = format!("key export --passphrase-file {}", save(&laptop, "pass", "\n"));
    assert_has(&laptop.fails(1, &empty), "empty");
}
