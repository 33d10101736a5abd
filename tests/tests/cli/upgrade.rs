//! A command and a daemon of which one is of the first release. Its side is played from its messages.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};

use namecast_tests::Daemon;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::cli::shell::{Shell, assert_has, column, noise};

fn on_c(operation: Value) -> Value {
    json!({ "collection": { "name": "c", "operation": operation } })
}

fn edit(edit: Value) -> Value {
    on_c(json!({ "edit": { "edit": edit, "wait": null } }))
}

fn put() -> Value {
    edit(json!({ "put": { "path": "k", "value": { "value": "v" } } }))
}

fn import() -> Value {
    edit(json!({ "import": { "records": [{ "path": "j", "value": "w" }] } }))
}

fn get() -> Value {
    on_c(json!({ "query": { "get": { "path": "k" } } }))
}

/// Answers a few requests as the first release does, and reports those.
fn released_daemon(home: &Path) -> Receiver<Value> {
    let listener = UnixListener::bind(home.join("control.sock")).unwrap();
    let author = namecast::PublicKey::from_bytes([7; 32]);
    let entry =
        json!({ "event": "put", "author": author, "path": "k", "sequence": 1, "value": "v" });
    let (sender, served) = mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map_while(Result::ok) {
            let Some(Ok(line)) = BufReader::new(&stream).lines().next() else { continue };
            let request: Value = line.parse().unwrap();
            let reply = if [put(), import()].contains(&request) {
                sender.send(request).unwrap();
                json!("done").to_string()
            } else if [get(), on_c(json!({ "query": "entries" }))].contains(&request) {
                format!("{}\n\"done\"", json!({ "row": entry }))
            } else {
                json!({ "failed": "the daemon is of another version than this command; restart it" })
                    .to_string()
            };
            writeln!(stream, "{reply}").unwrap();
        }
    });
    served
}

#[test]
fn a_released_daemon_is_asked_what_it_knows_and_otherwise_needs_a_restart() {
    let folder = tempdir().unwrap();
    let (home, file) = (folder.path(), folder.path().join("file"));
    let served = released_daemon(home);
    let put_file = format!("collection put c k --file {}", file.display());
    let import_file = format!("collection import c {}", file.display());

    fs::write(&file, "v").unwrap();
    home.ok(&put_file);
    fs::write(&file, r#"{"path":"j","value":"w"}"#).unwrap();
    assert_eq!(home.row(&import_file)["imported"], 1);
    assert_eq!(served.try_iter().collect::<Vec<_>>(), [put(), import()]);
    assert_eq!(home.ok("collection get c k"), "v");
    assert_eq!(home.row("collection ls c")["value"], "v");

    fs::write(&file, r#"{"event":"append","path":"j","value":"w"}"#).unwrap();
    assert_has(&home.fails(1, &import_file), "restart it");
    fs::write(&file, noise(5 << 20)).unwrap();
    for command in [&put_file, "collection export c", "collection ls c --merged"] {
        assert_has(&home.fails(1, command), "restart it");
    }
}

#[test]
fn a_released_command_is_served_without_a_hello() {
    let daemon = Daemon::start(&[]);
    let ask = |request: Value, body: Option<&str>| {
        let mut stream = UnixStream::connect(daemon.home().join("control.sock")).unwrap();
        write!(stream, "{request}\n{}", body.unwrap_or_default()).unwrap();
        if body.is_some() {
            stream.shutdown(Shutdown::Write).unwrap();
        }
        let mut replies = String::new();
        stream.read_to_string(&mut replies).unwrap();
        replies.lines().next().unwrap().parse::<Value>().unwrap()
    };
    assert_eq!([ask(put(), None), ask(import(), None)], ["done", "done"]);
    assert_eq!(column(&daemon.rows("collection ls c"), "value"), ["w", "v"]);
    assert_eq!(ask(get(), None)["row"]["value"], "v");
    assert_eq!(ask(json!("put_object"), Some("four"))["row"]["bytes"], 4);
}
