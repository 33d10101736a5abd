//! A path to a UDP port on loopback that counts what crosses it, and can delay and lose it.

use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

/// The most that an Ethernet frame carries over IPv4.
const MTU: usize = 1472;

/// What each direction does to a datagram.
#[derive(Clone, Copy, Default)]
pub(super) struct Conditions {
    pub(super) delay: Duration,
    pub(super) loss: f64,
}

/// It serves whoever sent to it last, until the benchmark ends.
pub(super) struct Path {
    pub(super) address: String,
    bytes: Arc<AtomicU64>,
}

impl Path {
    pub(super) fn to(server: &str, conditions: Conditions) -> Self {
        let [near, far] = [(); 2].map(|()| Arc::new(bind()));
        let path = Self { address: near.local_addr().unwrap().to_string(), bytes: Arc::default() };
        let (server, client) =
            (server.parse().unwrap(), Arc::new(Mutex::new(server.parse().unwrap())));
        let last = Arc::clone(&client);
        path.carry((Arc::clone(&near), Arc::clone(&far)), conditions, move |sender| {
            *last.lock().unwrap() = sender;
            server
        });
        path.carry((far, near), conditions, move |_| *client.lock().unwrap());
        path
    }

    pub(super) fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    /// Sends each datagram on to where `route` says for its sender.
    fn carry(
        &self,
        (input, output): (Arc<UdpSocket>, Arc<UdpSocket>),
        Conditions { delay, loss }: Conditions,
        route: impl Fn(SocketAddr) -> SocketAddr + Send + 'static,
    ) {
        let (bytes, (queue, queued)) = (Arc::clone(&self.bytes), mpsc::channel());
        thread::spawn(move || {
            let (mut buffer, mut rng) = ([0; MTU + 1], fastrand::Rng::with_seed(1));
            while let Ok((len, sender)) = input.recv_from(&mut buffer) {
                if len <= MTU && rng.f64() >= loss {
                    bytes.fetch_add(len as u64, Relaxed);
                    _ = queue.send((Instant::now() + delay, buffer[..len].to_vec(), route(sender)));
                }
            }
        });
        thread::spawn(move || {
            for (due, datagram, receiver) in queued {
                thread::sleep(due - Instant::now());
                _ = output.send_to(&datagram, receiver);
            }
        });
    }
}

fn bind() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket2::SockRef::from(&socket).set_recv_buffer_size(4 << 20).unwrap();
    socket
}
