//! NATS and Zenoh as the relay. Their clients here speak just enough of each protocol to
//! subscribe and publish, so no client library's cost counts against them.

use std::ffi::OsStr;
use std::process::Command;

use namecast_tests::{Process, free_port};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use crate::workload::{MARK, PAYLOAD, SUBSCRIBERS, Sample, Stopwatch};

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

pub(crate) async fn nats(server: &OsStr) -> Sample {
    let port = free_port();
    let mut broker =
        Process::spawn(Command::new(server).args(["-a", "127.0.0.1", "-p", &port.to_string()]));
    broker.wait_for_log("Server is ready");
    let open = async |request: &str| {
        let mut stream = connect(port).await;
        write(&mut stream, format!("CONNECT {{\"verbose\":false}}\r\n{request}").as_bytes()).await;
        stream
    };
    let message =
        |payload: &[u8]| [format!("PUB f {PAYLOAD}\r\n").as_bytes(), payload, b"\r\n"].concat();
    measure(&broker, open("").await, async || open("SUB f 1\r\n").await, message).await
}

pub(crate) async fn zenoh(python: &OsStr) -> Sample {
    /// Declares subscriber 1, and pushes a value, each under the key expression `f`.
    const SUBSCRIBE: &[u8] = &[0x1e, 0x62, 1, 0, 1, b'f'];
    const PUT: &[u8] = &[0x7d, 0, 1, b'f', 0x01, PAYLOAD as u8];

    let port = free_port();
    let endpoint = format!("tcp/127.0.0.1:{port}");
    let mut broker = Process::spawn(Command::new(python).args(["-c", ZENOH_ROUTER, &endpoint]));
    broker.wait_for_line("ready");
    let subscribe = async || {
        let mut stream = zenoh_session(port).await;
        write(&mut stream, &zenoh_frame(FIRST_SEQUENCE, SUBSCRIBE)).await;
        stream
    };
    let mut sequences = FIRST_SEQUENCE..;
    let message =
        |payload: &[u8]| zenoh_frame(sequences.next().expect("endless"), &[PUT, payload].concat());
    measure(&broker, zenoh_session(port).await, subscribe, message).await
}

/// From here on, a run's sequence numbers all take two bytes.
const FIRST_SEQUENCE: u16 = 128;

/// Opens a client session in version 9 of Zenoh's protocol.
async fn zenoh_session(port: u16) -> TcpStream {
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

async fn measure(
    broker: &Process,
    mut publisher: TcpStream,
    subscribe: impl AsyncFn() -> TcpStream,
    mut message: impl FnMut(&[u8]) -> Vec<u8>,
) -> Sample {
    let stopwatch = Stopwatch::start();
    let mut subscribers = JoinSet::new();
    for _ in 0..SUBSCRIBERS {
        subscribers.spawn(listen(subscribe().await, stopwatch.clone()));
    }
    stopwatch.run(broker, async |payload| write(&mut publisher, &message(payload)).await).await
}

/// Picks the payloads out of whatever the broker sends.
async fn listen(mut stream: TcpStream, stopwatch: Stopwatch) {
    let mut unread = Vec::with_capacity(4096);
    while stream.read_buf(&mut unread).await.is_ok_and(|count| count > 0) {
        while let Some(start) = unread.windows(PAYLOAD).position(|bytes| bytes.starts_with(MARK)) {
            stopwatch.arrived(&unread[start..]);
            unread.drain(..start + PAYLOAD);
        }
    }
}

async fn connect(port: u16) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", port)).await.expect("the broker listens");
    stream.set_nodelay(true).expect("it is TCP");
    stream
}

async fn write(stream: &mut TcpStream, bytes: &[u8]) {
    stream.write_all(bytes).await.expect("the broker reads");
}
