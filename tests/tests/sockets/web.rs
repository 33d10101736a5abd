//! The HTTP side of a WebSocket port: origins, files and slow callers.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use namecast_tests::{Daemon, PATIENCE, Process, Shell, free_port, petri};
use tempfile::{TempDir, tempdir};

struct Response {
    status: u16,
    head: String,
    body: Vec<u8>,
}

impl Response {
    fn header(&self, name: &str) -> &str {
        let value = |line| str::strip_prefix(line, name)?.strip_prefix(": ");
        self.head.lines().find_map(value).unwrap_or_default()
    }
}

fn connect(port: u16) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

/// Sends `head` exactly as it is, which no HTTP library would.
fn exchange(port: u16, head: &str) -> Response {
    let (mut stream, mut bytes) = (connect(port), Vec::new());
    stream.write_all(format!("{head}\r\n\r\n").as_bytes()).unwrap();
    while !bytes.ends_with(b"\r\n\r\n") {
        bytes.push(0);
        stream.read_exact(bytes.last_chunk_mut::<1>().unwrap()).unwrap();
    }
    let (reply, mut body) = (String::from_utf8(bytes).unwrap(), Vec::new());
    if head.contains("HTTP/1.0") {
        stream.read_to_end(&mut body).unwrap();
    }
    Response { status: reply[9..12].parse().unwrap(), head: reply, body }
}

/// In HTTP/1.0 a body is never chunked, and ends with its connection.
fn request(port: u16, line: &str, header: &str) -> Response {
    exchange(port, format!("{line} HTTP/1.0\r\n{header}").trim_end())
}

fn upgrade(port: u16, host: &str, origin: Option<&str>) -> u16 {
    let origin = origin.map(|origin| format!("\r\nOrigin: {origin}")).unwrap_or_default();
    let head = format!(
        "GET /index.html HTTP/1.1\r\nHost: {host}\r\nConnection: keep-alive, Upgrade\r\n\
         Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
         Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA=={origin}"
    );
    exchange(port, &head).status
}

/// A folder that holds `site`, and beside it a secret.
fn folder() -> TempDir {
    let folder = tempdir().unwrap();
    let site = folder.path().join("site");
    fs::create_dir_all(site.join("assets")).unwrap();
    for (path, content) in [
        ("../secret", "secret"),
        (".env", "secret"),
        ("index.html", "the page"),
        ("long.js", &"let it = 1;".repeat(1000)),
        ("assets/a1.wasm", "plain"),
        ("assets/a1.wasm.br", "brotli"),
        ("assets/a1.wasm.gz", "gzip"),
    ] {
        fs::write(site.join(path), content).unwrap();
    }
    for (target, link) in [
        ("../secret", "out"),
        ("..", "up"),
        ("../secret", "index.html.br"),
        ("index.html", "alias"),
    ] {
        symlink(target, site.join(link)).unwrap();
    }
    UnixListener::bind(site.join("socket")).unwrap();
    folder
}

fn serving(folder: &TempDir, arguments: &[&str]) -> (Daemon, u16) {
    let (port, site) = (free_port(), folder.path().join("site"));
    let own = ["--listen", &format!("ws://127.0.0.1:{port}"), "--web", site.to_str().unwrap()];
    (Daemon::start(&[&own, arguments].concat()), port)
}

#[test]
fn a_page_from_elsewhere_is_refused_unless_it_is_allowed() {
    let folder = folder();
    let (mut daemon, port) = serving(&folder, &["--allow-origin", "https://relay.example"]);
    let (own, rebound) = (format!("127.0.0.1:{port}"), format!("rebound.example:{port}"));
    assert_eq!(upgrade(port, &own, None), 101);
    assert_eq!(upgrade(port, &own, Some(&format!("http://{own}"))), 101);
    assert_eq!(upgrade(port, "relay.example", Some("https://relay.example")), 101);
    assert_eq!(upgrade(port, &own, Some("https://other.example")), 403);
    assert!(daemon.process.wait_for_log("https://other.example").contains("--allow-origin"));
    assert_eq!(upgrade(port, &rebound, Some(&format!("http://{rebound}"))), 403);
    assert_eq!(upgrade(port, &own, Some("é")), 403);
}

#[test]
fn files_come_compressed_with_their_types_and_cache_headers() {
    let folder = folder();
    let (_daemon, port) = serving(&folder, &[]);
    let page = request(port, "GET /?name=x", "");
    assert_eq!((page.status, &page.body[..]), (200, &b"the page"[..]));
    assert_eq!(
        [page.header("content-type"), page.header("cache-control")],
        ["text/html", "no-cache"]
    );
    let again = request(port, "GET /", &format!("If-None-Match: {}", page.header("etag")));
    assert_eq!((again.status, again.body.len()), (304, 0));
    let head = request(port, "HEAD /", "");
    assert_eq!((head.header("content-length"), head.body.len()), ("8", 0));
    assert_eq!(request(port, "POST /", "Content-Length: 0").status, 405);

    for (accepted, encoding, body) in
        [("gzip, br", "br", "brotli"), ("gzip, br;q=0", "gzip", "gzip"), ("identity", "", "plain")]
    {
        let wasm = request(port, "GET /assets/a1.wasm", &format!("Accept-Encoding: {accepted}"));
        assert_eq!((wasm.header("content-encoding"), &wasm.body[..]), (encoding, body.as_bytes()));
        assert_eq!(wasm.header("content-type"), "application/wasm");
        assert_eq!(wasm.header("vary"), "accept-encoding");
        assert!(wasm.header("cache-control").ends_with("immutable"));
    }
    let missing = request(port, "GET /assets/b2.wasm", "");
    assert_eq!((missing.status, missing.header("cache-control")), (404, "no-cache"));

    let script = request(port, "GET /long.js", "Accept-Encoding: gzip, br");
    assert_eq!(script.header("content-encoding"), "gzip");
    assert!(script.body.starts_with(b"\x1f\x8b") && script.body.len() < 1000);
}

#[test]
fn nothing_outside_the_folder_or_hidden_in_it_is_served() {
    let folder = folder();
    let (_daemon, port) = serving(&folder, &[]);
    let absolute = format!("/{}/secret", folder.path().display());
    for path in [
        "/../secret",
        "/%2e%2e/secret",
        "/assets/..%2f..%2fsecret",
        "/..%5csecret",
        &absolute,
        "/out",
        "/up",
        "/up/secret",
        "/.env",
        "/%2eenv",
        "/index.html%00",
        "/%ff",
        "/socket",
        "/assets/",
    ] {
        assert_eq!(request(port, &format!("GET {path}"), "").status, 404, "{path}");
    }
    assert_eq!(request(port, "GET /", "Accept-Encoding: br").body, b"the page");
    assert_eq!(request(port, "GET /alias", "").body, b"the page");
}

#[test]
fn slow_and_malformed_callers_are_closed_and_keep_nobody_out() {
    let folder = folder();
    let (_daemon, port) = serving(&folder, &[]);
    assert_eq!(exchange(port, "\x05\x07\x03").status, 400);
    assert_eq!(exchange(port, "GET / HTTP/1.1\r\nUpgrade: websocket").status, 400);
    assert_eq!(exchange(port, &format!("GET / HTTP/1.1\r\nA: {}", "a".repeat(33_000))).status, 431);

    let slow = ["", "GET / HTTP/1.1\r\nUpgrade: web"].map(|start| {
        let mut stream = connect(port);
        stream.write_all(start.as_bytes()).unwrap();
        stream
    });
    assert_eq!(upgrade(port, "localhost", None), 101);
    for mut stream in slow {
        stream.read_to_end(&mut Vec::new()).expect("it is closed in time");
    }
}

#[test]
fn a_mistaken_setting_stops_the_start() {
    let home = tempdir().unwrap();
    for (arguments, advice) in [
        ("--listen ws://127.0.0.1:0 --web /no/such/folder", "cannot serve the folder /no/such"),
        ("--listen ws://127.0.0.1:0 --allow-origin relay.example", "is not an origin"),
        ("--listen 127.0.0.1:0 --web .", "listen on ws://"),
        ("--listen wss://127.0.0.1:0", "TLS proxy as docs/relay.md shows"),
    ] {
        let error = home.path().fails(1, &format!("daemon {arguments}"));
        assert!(error.contains(advice), "{error}");
    }
}

#[test]
fn petri_serves_a_folder_too() {
    let (folder, port) = (folder(), free_port());
    let mut game = petri();
    game.env("NAMECAST_HOME", folder.path()).arg("--web").arg(folder.path().join("site"));
    game.args(["--headless", "--allow-origin", "*", "--listen", &format!("ws://127.0.0.1:{port}")]);
    let _game = Process::spawn(game);
    namecast_tests::eventually("the port", || TcpStream::connect(("127.0.0.1", port)).ok());
    assert_eq!(request(port, "GET /", "").body, b"the page");
    assert_eq!(upgrade(port, "localhost", Some("https://other.example")), 101);
}
