//! What a relay with no key is left with, after a private collection has passed through it.

use std::fs;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;

use namecast::{Interest, Name};
use namecast_names::Packet;
use namecast_tests::{Daemon, PlainClient, eventually};
use tempfile::{TempDir, tempdir};

use crate::cli::shell::*;

const SECRET: &str = "SECRETMARK";
/// It goes through a public collection, to show that each search can find a mark.
const PUBLIC: &str = "PUBLICMARK";

/// Records the links to a daemon's Unix socket. Unlike QUIC, those hide nothing by themselves.
struct Tap {
    folder: TempDir,
    streams: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Tap {
    fn to(socket: PathBuf) -> Self {
        let tap = Self { folder: tempdir().unwrap(), streams: Arc::default() };
        let listener = UnixListener::bind(tap.folder.path().join("tap")).unwrap();
        let streams = Arc::clone(&tap.streams);
        thread::spawn(move || {
            for near in listener.incoming().map_while(Result::ok) {
                let Ok(far) = UnixStream::connect(&socket) else { continue };
                for ends in [[&near, &far], [&far, &near]] {
                    let ([from, to], streams) =
                        (ends.map(|end| end.try_clone().unwrap()), Arc::clone(&streams));
                    thread::spawn(move || {
                        (record(from, &to, &streams), to.shutdown(Shutdown::Both))
                    });
                }
            }
        });
        tap
    }

    fn leaf(&self) -> Daemon {
        let address = format!("unix://{}", self.folder.path().join("tap").display());
        Daemon::start(&["-v", "--leaf", "--peer", &address])
    }
}

fn record(
    mut from: UnixStream,
    mut to: &UnixStream,
    streams: &Mutex<Vec<Vec<u8>>>,
) -> io::Result<()> {
    let index = {
        let mut streams = streams.lock().unwrap();
        streams.push(Vec::new());
        streams.len() - 1
    };
    let mut buffer = vec![0; 1 << 16];
    while let count @ 1.. = from.read(&mut buffer)? {
        streams.lock().unwrap()[index].extend_from_slice(&buffer[..count]);
        to.write_all(&buffer[..count])?;
    }
    Ok(())
}

/// The names and the bytes of all files under `folder`.
fn files(folder: &Path) -> Vec<u8> {
    let read = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => {
            [path.as_os_str().as_encoded_bytes(), &fs::read(&path).unwrap_or_default()].concat()
        }
    };
    let all = fs::read_dir(folder).unwrap().map(|file| read(file.unwrap().path()));
    all.collect::<Vec<_>>().concat()
}

/// Every packet in the daemon's content store.
fn cache(daemon: &Daemon) -> Vec<u8> {
    let (mut client, mut packets) = (PlainClient::connect(&daemon.socket()), Vec::new());
    for (nonce, row) in (0..).zip(daemon.rows("ls")).filter(|(_, row)| row["kind"] == "cached") {
        let name: Name = text(&row["name"]).parse().unwrap();
        client.send(Interest::builder(&name).build(nonce).unwrap().wire());
        let Packet::Data(data) = client.receive() else { panic!("{name} is not cached") };
        packets.extend_from_slice(data.wire());
    }
    packets
}

fn marks(bytes: &[u8]) -> [bool; 2] {
    [SECRET, PUBLIC].map(|mark| memchr::memmem::find(bytes, mark.as_bytes()).is_some())
}

fn write_marks(daemon: &Daemon, collection: &str, mark: &str, object: &[u8]) {
    let folder = tempdir().unwrap();
    let [large, lines] = ["large", "lines"].map(|name| folder.path().join(name));
    fs::write(&large, object).unwrap();
    let line = |n| format!("{{\"path\":\"{mark}/{n}\",\"value\":\"{mark}\"}}\n");
    fs::write(&lines, (0..50).map(line).collect::<String>()).unwrap();
    for command in [
        format!("import {collection} {}", lines.display()),
        format!("rm {collection} {mark}/0"),
        format!("append {collection} {mark}/log {mark}"),
        format!("put {collection} {mark}/large --file {} --wait 80", large.display()),
    ] {
        daemon.ok(&format!("collection {command}"));
    }
}

#[test]
fn it_serves_a_late_member_and_has_no_mark_in_its_home_cache_or_traffic() {
    let mut relay = Daemon::start(&["-v"]);
    let tap = Tap::to(relay.socket());
    let [mut owner, mut early] = [(); 2].map(|()| tap.leaf());
    owner.ok("collection create team --private");
    let [blind, reading] =
        ["blind", "read-only"].map(|kind| owner.ok(&format!("collection invite team --{kind}")));
    relay.ok(&format!("collection join {blind}"));
    relay.ok("collection join open");
    let mut dump = relay.spawn("dump");

    let film = SECRET.repeat(1_000_000).into_bytes();
    write_marks(&owner, "team", SECRET, &film);
    write_marks(&owner, "open", PUBLIC, PUBLIC.repeat(2000).as_bytes());
    early.ok(&format!("collection join {reading}"));
    assert!(early.bytes(&format!("collection get team {SECRET}/large")) == film);
    let mut publisher = owner.spawn(&format!("pub {SECRET} --private team"));
    publisher.write_line(SECRET);
    assert_has(&early.ok(&format!("sub {SECRET} --private team --count 1")), SECRET);
    early.fails(1, &format!("collection get {reading} {SECRET}/missing"));
    early.fails(1, &format!("collection grant {reading} {}", relay.ok("key show")));
    let root = |daemon: &Daemon| daemon.row("collection root team")["root"].clone();
    eventually("one root", || (root(&relay) == root(&owner)).then_some(()));
    drop(publisher);
    let mut logs = [&mut owner, &mut early].map(|it| it.process.terminate().stderr).concat();

    let cached = cache(&relay);
    logs += &dump.terminate().stdout;
    logs += &relay.process.terminate().stderr;
    relay.restart();
    let late = tap.leaf();
    assert_eq!(late.row(&format!("collection join {reading}"))["readable"], true);
    eventually("the copy", || (root(&late) == root(&relay)).then_some(()));
    assert_eq!(late.rows("collection ls team --merged").len(), 51);
    assert!(late.bytes(&format!("collection get team {SECRET}/large")) == film);

    let state = relay.row("collection root team");
    assert_eq!([&state["private"], &state["readable"]], [true, false]);
    assert_eq!(state["entries"], 51);
    let traffic = tap.streams.lock().unwrap().concat();
    for (place, bytes) in [("home", files(relay.home())), ("cache", cached), ("traffic", traffic)] {
        assert!(bytes.len() > film.len(), "the {place} has only {} bytes", bytes.len());
        assert_eq!(marks(&bytes), [false, true], "the {place}");
    }
    assert_eq!(marks(&files(owner.home())), [false, true]);
    let key = fs::read_to_string(owner.home().join("keys/default.key")).unwrap();
    assert_has(&logs, "has the keys of");
    for secret in [SECRET, &reading, &blind, key.trim()] {
        assert!(!logs.contains(secret), "a log or a dump has {secret}");
    }
}
