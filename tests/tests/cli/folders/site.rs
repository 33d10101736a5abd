//! A daemon with a folder of its own, and short ways to fill and read folders.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use namecast_tests::{Daemon, eventually};
use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::cli::shell::*;

/// Its commands run in a scratch folder, in which `dir` is the folder that it carries.
pub(super) struct Site {
    pub(super) daemon: Daemon,
    pub(super) scratch: TempDir,
}

impl Shell for Site {
    fn base(&self) -> Command {
        let mut command = self.daemon.command();
        command.current_dir(&self.scratch);
        command
    }
}

impl Site {
    pub(super) fn new(daemon: Daemon) -> Self {
        Self { daemon, scratch: tempdir().unwrap() }
    }

    pub(super) fn alone() -> Self {
        Self::new(Daemon::start(&[]))
    }

    pub(super) fn pair() -> (Self, Self) {
        let (first, second) = pair();
        (Self::new(first), Self::new(second))
    }

    /// Two sites that both have `files`, which the first has pushed to `box`.
    pub(super) fn sharing(files: &[(&str, &str)]) -> (Self, Self) {
        let (first, second) = Self::pair();
        files.iter().for_each(|(path, text)| first.write(path, text));
        first.push();
        second.pull_from(&first, "");
        (first, second)
    }

    /// As [`sharing`](Self::sharing), with a private collection and no files.
    pub(super) fn private() -> (Self, Self) {
        let (owner, guest) = Self::pair();
        owner.ok("collection create box --private");
        // After an invite, the owner would write the guest's key a second later, and change the root.
        owner.ok(&format!("collection grant box {}", guest.ok("key show")));
        let slice = text(&owner.row("collection root box")["slice"]);
        eventually("a search", || {
            guest.run(&format!("collection join {slice}")).status.success().then_some(())
        });
        settle(&owner, &guest);
        (owner, guest)
    }

    pub(super) fn path(&self, path: &str) -> PathBuf {
        self.scratch.path().join("dir").join(path)
    }

    pub(super) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub(super) fn remove(&self, path: &str) {
        let path = self.path(path);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    pub(super) fn chmod(&self, path: &str, mode: u32) {
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub(super) fn tree(&self) -> Tree {
        tree(&self.path(""))
    }

    #[track_caller]
    pub(super) fn push(&self) -> Vec<Value> {
        self.rows("folder push dir box")
    }

    /// Pulls, once this daemon has all that the other has.
    #[track_caller]
    pub(super) fn pull_from(&self, other: &Self, flags: &str) -> Vec<Value> {
        eventually("a replica", || self.run("collection root box").status.success().then_some(()));
        self.ok("collection join box");
        settle(self, other);
        self.rows(&format!("folder pull box dir{flags}"))
    }
}

/// Each path with its text, a link's target, or a hash. A folder ends with `/`, and a `*` follows
/// an executable.
pub(super) type Tree = BTreeMap<String, String>;

pub(super) fn tree(root: &Path) -> Tree {
    let mut found = Tree::new();
    // A watch may be changing it meanwhile.
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let Ok(metadata) = entry.metadata() else { continue };
        if let Ok(target) = fs::read_link(&path) {
            found.insert(name, format!("-> {}", target.display()));
        } else if metadata.is_dir() {
            found.extend(tree(&path).into_iter().map(|(it, text)| (format!("{name}/{it}"), text)));
            found.insert(name + "/", String::new());
        } else if let Ok(bytes) = fs::read(&path) {
            let star = if metadata.permissions().mode() & 0o100 != 0 { "*" } else { "" };
            let text = String::from_utf8(bytes).unwrap_or_else(|it| hash(it.as_bytes()));
            found.insert(name + star, text);
        }
    }
    found
}

pub(super) fn hash(bytes: impl AsRef<[u8]>) -> String {
    blake3::hash(bytes.as_ref()).to_string()
}

/// The name of the copy of a version with these bytes.
pub(super) fn copy_of(name: &str, bytes: impl AsRef<[u8]>) -> String {
    format!("{name}.conflict-{:.8}", hash(bytes))
}

#[track_caller]
pub(super) fn assert_tree(site: &Site, expected: &[(&str, &str)]) {
    let expected = expected.iter().map(|(path, text)| (path.to_string(), text.to_string()));
    assert_eq!(site.tree(), expected.collect());
}

#[track_caller]
pub(super) fn settle(one: &Site, other: &Site) {
    eventually("one root", || (root(one) == root(other)).then_some(()));
}

pub(super) fn root(site: &Site) -> Value {
    site.row("collection root box")["root"].take()
}

/// The paths of one kind of event.
pub(super) fn paths(rows: &[Value], event: &str) -> Vec<String> {
    rows.iter().filter(|row| row["event"] == event).map(|row| text(&row["path"])).collect()
}

/// The reason for each path that a command left out. It has to end with status 1.
#[track_caller]
pub(super) fn skipped(shell: &(impl Shell + ?Sized), arguments: &str) -> BTreeMap<String, String> {
    let finished = shell.run(&format!("{arguments} --json"));
    assert_eq!(finished.status.code(), Some(1), "{finished:?}");
    assert_has(&finished.stderr, "the rest is done");
    let rows = finished.stdout.lines().map(|line| line.parse::<Value>().unwrap());
    let rows = rows.filter(|row| row["event"] == "skipped");
    rows.map(|row| (text(&row["path"]), text(&row["reason"]))).collect()
}
