//! Many small files go from one daemon's folder to another's, in turns with `rsync`.

use std::fs;
use std::net::TcpStream;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use namecast_tests::{Daemon, Process, Shell, eventually, free_port};

use super::daemons::{cpu_time, median, run, source};

const FILES: usize = 10_000;
const FOLDERS: usize = 100;
const LARGEST: usize = 4096;
const ROUNDS: usize = 5;

pub(super) fn measure() {
    let scratch = tempfile::tempdir().unwrap();
    let (scratch, tree) = (scratch.path(), scratch.path().join("tree"));
    fill(&tree);
    let (_server, url) = rsync_daemon(scratch, &tree);
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let copy = |name| scratch.join(format!("{name}-{round}"));
        theirs.push(checked(&tree, &copy("rsync"), |copy| rsync(&url, copy)));
        ours.push(checked(&tree, &copy("namecast"), |copy| push_and_pull(&tree, copy)));
    }
    let (ours, theirs) = (median(ours), median(theirs));
    println!(
        "{FILES} files of up to {LARGEST} bytes: push, sync and pull {ours:.2} s, rsync \
         {theirs:.2} s: {:.2} times (target at most 3)",
        ours / theirs
    );
}

fn fill(tree: &Path) {
    let mut rng = fastrand::Rng::with_seed(1);
    for n in 0..FILES {
        let (folder, mut bytes) =
            (tree.join((n % FOLDERS).to_string()), vec![0; rng.usize(1..=LARGEST)]);
        rng.fill(&mut bytes);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("file-{n}.dat")), bytes).unwrap();
    }
}

/// The seconds that `carry` takes. It starts with nothing of another's still to be written out.
fn checked(tree: &Path, copy: &Path, carry: impl FnOnce(&Path) -> Duration) -> f64 {
    succeed(Command::new("sync").arg("--file-system").arg(tree));
    let took = carry(copy);
    succeed(Command::new("diff").arg("--recursive").args([tree, copy]));
    took.as_secs_f64()
}

/// Both daemons are new, and the second first hears of the collection when the push has ended.
fn push_and_pull(tree: &Path, copy: &Path) -> Duration {
    let (source, address) = source();
    let sink = Daemon::start(&["--peer", &address]);
    eventually("a link", || (sink.row("status")["peers"][0]["up"] == true).then_some(()));
    let started = Instant::now();
    run(&source, &["folder", "push", tree.to_str().unwrap(), "tree"]);
    let pushed = started.elapsed();
    run(&sink, &["folder", "pull", "tree", copy.to_str().unwrap()]);
    let took = started.elapsed();
    println!(
        "  namecast: {took:.2?}, of which the push {pushed:.2?}; the daemons' CPU {:.2?} and {:.2?}",
        cpu_time(source.process.id()),
        cpu_time(sink.process.id()),
    );
    took
}

/// A server on loopback, and the address of `tree` there.
fn rsync_daemon(scratch: &Path, tree: &Path) -> (Process, String) {
    let (config, port, owner) =
        (scratch.join("rsyncd.conf"), free_port(), tree.metadata().unwrap());
    // As root it would otherwise become `nobody`.
    let user = if owner.uid() == 0 { "uid = 0\ngid = 0\n" } else { "" };
    let module = format!("[tree]\npath = {}\n", tree.display());
    let settings = "use chroot = no\nreverse lookup = no\nlog file = /dev/null\n";
    fs::write(&config, [settings, user, &module].concat()).unwrap();
    let mut server = Command::new("rsync");
    server.args(["--daemon", "--no-detach", "--address=127.0.0.1", &format!("--port={port}")]);
    let server = Process::spawn(server.arg("--config").arg(config));
    eventually("rsync's daemon", || TcpStream::connect(("127.0.0.1", port)).ok());
    (server, format!("rsync://127.0.0.1:{port}/tree/"))
}

fn rsync(url: &str, copy: &Path) -> Duration {
    let started = Instant::now();
    succeed(Command::new("rsync").args(["--archive", url]).arg(copy));
    let took = started.elapsed();
    println!("  rsync: {took:.2?}");
    took
}

fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}
