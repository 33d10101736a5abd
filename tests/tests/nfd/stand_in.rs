//! Our own forwarder in NFD's place: on a Unix socket, with no routing and no floors.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use namecast_forwarder::{Config, FaceId, FaceSpec, Forwarder, Instant, Output, Transport};
use namecast_names::{Keypair, Verifier, tlv};

enum Input {
    Accepted(UnixStream),
    Frame(FaceId, Bytes),
    Closed(FaceId),
}

/// Serves `socket` on threads that last as long as the test binary.
pub(crate) fn start(socket: &Path) {
    let listener = UnixListener::bind(socket).unwrap();
    let (sender, inputs) = mpsc::channel();
    let accepted = sender.clone();
    thread::spawn(move || {
        listener.incoming().flatten().try_for_each(|it| accepted.send(Input::Accepted(it)))
    });
    thread::spawn(move || forward(&inputs, &sender));
}

fn forward(inputs: &Receiver<Input>, sender: &Sender<Input>) {
    let config = Config { floors: false, ..Config::default() };
    let mut forwarder =
        Forwarder::new(config, Keypair::from_secret([0; 32]), Verifier::default(), 0);
    let (start, mut streams) = (std::time::Instant::now(), BTreeMap::new());
    let clock = || Instant::ZERO + start.elapsed();
    loop {
        match inputs
            .recv_timeout(forwarder.next_deadline().map_or(Duration::MAX, |at| at - clock()))
        {
            Ok(Input::Accepted(stream)) => {
                let spec = FaceSpec { transport: Transport::Unix, ..FaceSpec::app() };
                let face = forwarder.add_face(clock(), spec).unwrap();
                streams.insert(face, stream.try_clone().unwrap());
                let sender = sender.clone();
                thread::spawn(move || read_frames(face, stream, &sender));
            }
            Ok(Input::Frame(face, frame)) => forwarder.receive(clock(), face, frame),
            Ok(Input::Closed(face)) => forwarder.remove_face(clock(), face),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        forwarder.handle_timeout(clock());
        while let Some(output) = forwarder.poll() {
            if let Output::Frame { face, frame } = output {
                // The face's reader reports a client that has gone.
                let _ = (&streams[&face]).write_all(&frame);
            }
        }
    }
}

fn read_frames(face: FaceId, mut stream: UnixStream, sender: &Sender<Input>) {
    let (mut unread, mut buffer) = (BytesMut::new(), [0; 4096]);
    while let Ok(count @ 1..) = stream.read(&mut buffer) {
        unread.extend_from_slice(&buffer[..count]);
        while let Some(len) = tlv::frame_len(&unread).unwrap().filter(|&len| len <= unread.len()) {
            sender.send(Input::Frame(face, unread.split_to(len).freeze())).unwrap();
        }
    }
    sender.send(Input::Closed(face)).unwrap();
}
