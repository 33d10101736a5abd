//! How two Namecast nodes recognise each other over a Unix socket or a WebSocket, and prove their
//! keys.

use std::time::Duration;

use namecast_names::{Data, Interest, Keypair, Name, PublicKey, Signature, Verifier};

use crate::face::{FaceSpec, Transport};

/// A hello that gets no answer in this time leaves its face plain.
const UNIX_TIMEOUT: Duration = Duration::from_secs(1);
/// A WebSocket may cross a slow path, and end in a page that is frozen for seconds.
const WEBSOCKET_TIMEOUT: Duration = Duration::from_secs(10);

/// The bytes of the name `/localhop/namecast/hello`.
const PREFIX: &[u8] = b"\x08\x08localhop\x08\x08namecast\x08\x05hello";

const DIALLER: &str = "hello from dialler";
const LISTENER: &str = "hello from listener";

/// One side's key, then 32 bytes that the other side cannot foresee.
pub(super) type Greeting = [u8; 64];

/// Both greetings, the dialler's first. Each side signs them.
pub(super) type Transcript = [Greeting; 2];

/// This node's part in hellos.
#[derive(Debug)]
pub(super) struct Greeter {
    node: Keypair,
    verifier: Verifier,
}

/// How long a hello on such a face waits for its answer, if the face has a hello at all.
pub(super) fn timeout(spec: &FaceSpec) -> Option<Duration> {
    match spec.transport {
        Transport::Unix => Some(UNIX_TIMEOUT),
        _ => spec.is_websocket().then_some(WEBSOCKET_TIMEOUT),
    }
}

pub(super) fn is_hello(name: &Name) -> bool {
    name.as_bytes().starts_with(PREFIX)
}

impl Greeter {
    pub(super) fn new(node: Keypair, verifier: Verifier) -> Self {
        Self { node, verifier }
    }

    pub(super) fn key(&self) -> PublicKey {
        self.node.public()
    }

    /// The dialler's first step.
    pub(super) fn greet(&self, salt: u64, timeout: Duration) -> (Interest, Greeting) {
        let greeting = self.greeting(salt);
        let name = Name::from_bytes(PREFIX.into()).expect("the prefix is a name");
        let hello = Interest::builder(&name).lifetime(timeout).parameters(&greeting);
        (hello.build(salt as u32).expect("a hello is small"), greeting)
    }

    /// The listener's answer, unless the hello is malformed.
    pub(super) fn answer(&self, hello: &Interest, salt: u64) -> Option<(Data, Transcript)> {
        let transcript = [hello.parameters()?[..].try_into().ok()?, self.greeting(salt)];
        let signature = self.node.sign(LISTENER, transcript.as_flattened());
        let content = [&transcript[1], signature.as_bytes()].concat();
        Some((Data::builder(hello.name()).content(&content).seal().ok()?, transcript))
    }

    /// The listener's key and the dialler's proof, if the answer is genuine.
    pub(super) fn accept(&self, ours: Greeting, answer: &Data) -> Option<(PublicKey, Signature)> {
        let content = answer.content();
        let (&theirs, signature) = content.split_first_chunk()?;
        let transcript = [ours, theirs];
        let peer =
            self.check(&theirs, LISTENER, &transcript, &Signature::from_slice(signature)?)?;
        Some((peer, self.node.sign(DIALLER, transcript.as_flattened())))
    }

    /// The dialler's key, if its proof is genuine.
    pub(super) fn confirm(&self, transcript: &Transcript, proof: &Signature) -> Option<PublicKey> {
        self.check(&transcript[0], DIALLER, transcript, proof)
    }

    fn check(
        &self,
        signer: &Greeting,
        role: &str,
        transcript: &Transcript,
        signature: &Signature,
    ) -> Option<PublicKey> {
        let key = PublicKey::from_bytes(*signer.first_chunk()?);
        self.verifier.check(&key, role, transcript.as_flattened(), signature).ok().map(|()| key)
    }

    /// The seeded generator could be foreseen, so its salt goes through a keyed hash.
    fn greeting(&self, salt: u64) -> Greeting {
        let secret = blake3::derive_key("namecast hello challenge", &self.node.secret());
        let mut greeting = [0; 64];
        greeting[..32].copy_from_slice(self.node.public().as_bytes());
        greeting[32..].copy_from_slice(blake3::keyed_hash(&secret, &salt.to_be_bytes()).as_bytes());
        greeting
    }
}
