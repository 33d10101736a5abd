//! NATS and Zenoh as the relay. Their clients here speak just enough of each protocol to
//! subscribe and publish, so no client library's cost counts against them.

use std::ffi::OsStr;
use std::process::Command;

use namecast_tests::Process;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use crate::workload::{MARK, PAYLOAD, Stopwatch};

const ZENOH_ROUTER: &str = r#"
import json, sys, zenoh
config = {
    "mode": "router",
    "listen": {"endpoints": [sys.argv[1]]},
    "scouting": {"multicast": {"enabled": False}, "gossip": {"enabled": False}},
}
with zenoh.open(zenoh.Config.from_json5(json.dumps(config))):
    print("ready", flush=True)
    sys.stdin.read()
"#;

pub(crate) fn start_nats(server: &OsStr, port: u16) -> Process {
    let mut broker =
        Process::spawn(Command::new(server).args(["-a", "127.0.0.1", "-p", &port.to_string()]));
    broker.wait_for_log("Server is ready");
    broker
}

pub(crate) async fn nats_session(port: u16, request: &str) -> TcpStream {
    let mut stream = connect(port).await;
    write(&mut stream, format!("CONNECT {{\"verbose\":false}}\r\n{request}").as_bytes()).await;
    stream
}

pub(crate) async fn nats_publish(stream: &mut TcpStream, payload: &[u8]) {
    write(stream, &[format!("PUB f {PAYLOAD}\r\n").as_bytes(), payload, b"\r\n"].concat()).await;
}

pub(crate) fn start_zenoh(python: &OsStr, port: u16) -> Process {
    let endpoint = format!("tcp/127.0.0.1:{port}");
    let mut broker = Process::spawn(Command::new(python).args(["-c", ZENOH_ROUTER, &endpoint]));
    broker.wait_for_line("ready");
    broker
}

/// Declares subscriber 1 of the key expression `f`.
pub(crate) async fn zenoh_subscriber(port: u16) -> TcpStream {
    let mut stream = zenoh_session(port).await;
    write(&mut stream, &zenoh_frame(FIRST_SEQUENCE, &[0x1e, 0x62, 1, 0, 1, b'f'])).await;
    stream
}

pub(crate) async fn zenoh_publish(stream: &mut TcpStream, sequence: u16, payload: &[u8]) {
    let put = [0x7d, 0, 1, b'f', 0x01, PAYLOAD as u8];
    write(stream, &zenoh_frame(sequence, &[&put, payload].concat())).await;
}

/// From here on, a run's sequence numbers all take two bytes.
pub(crate) const FIRST_SEQUENCE: u16 = 128;

/// Opens a client session in version 9 of Zenoh's protocol.
pub(crate) async fn zenoh_session(port: u16) -> TcpStream {
    let mut stream = connect(port).await;
    let id = stream.local_addr().expect("it is connected").port().to_be_bytes();
    let init = [0x01, 9, 0x12, id[1], id[0]];
    let accepted = zenoh_exchange(&mut stream, &init).await;
    let id_len = usize::from(accepted[2] >> 4) + 1;
    let sizes_len = if accepted[0] & 0x40 == 0 { 0 } else { 3 };
    let cookie = &accepted[3 + id_len + sizes_len..];
    assert!(cookie[0] < 128, "the cookie's length takes one byte");
    // A lease of 120 seconds outlasts the run, so we need send no keep-alives.
    let open = [&[0x42, 120], &two_byte_number(FIRST_SEQUENCE)[..], &cookie[..=cookie[0].into()]];
    zenoh_exchange(&mut stream, &open.concat()).await;
    stream
}

async fn zenoh_exchange(stream: &mut TcpStream, message: &[u8]) -> Vec<u8> {
    write(stream, &zenoh_batch(message)).await;
    let mut reply = vec![0; stream.read_u16_le().await.expect("a reply").into()];
    stream.read_exact(&mut reply).await.expect("a whole reply");
    reply
}

fn zenoh_frame(sequence: u16, message: &[u8]) -> Vec<u8> {
    zenoh_batch(&[&[0x25], &two_byte_number(sequence)[..], message].concat())
}

fn zenoh_batch(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u16).to_le_bytes(), message].concat()
}

fn two_byte_number(number: u16) -> [u8; 2] {
    [number as u8 | 0x80, (number >> 7) as u8]
}

/// Picks the payloads out of whatever the broker sends, until the result is dropped.
pub(crate) fn listen(mut stream: TcpStream, stopwatch: Stopwatch) -> JoinSet<()> {
    let (mut task, mut unread) = (JoinSet::new(), Vec::with_capacity(4096));
    task.spawn(async move {
        while stream.read_buf(&mut unread).await.is_ok_and(|count| count > 0) {
            while let Some(start) = unread.windows(PAYLOAD).position(|it| it.starts_with(MARK)) {
                stopwatch.arrived(&unread[start..]);
                unread.drain(..start + PAYLOAD);
            }
        }
    });
    task
}

async fn connect(port: u16) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", port)).await.expect("the broker listens");
    stream.set_nodelay(true).expect("it is TCP");
    stream
}

async fn write(stream: &mut TcpStream, bytes: &[u8]) {
    stream.write_all(bytes).await.expect("the broker reads");
}
