//! Sound by PulseAudio's protocol, which PipeWire speaks too. It needs no C library.
//!
//! The crate's own client clears 2 MB of memory for every few milliseconds of sound, so this uses
//! its messages alone.

use std::convert::Infallible;
use std::fs;
use std::io::{BufReader, Read};
use std::os::unix::net::UnixStream;

use anyhow::{Context, bail};
use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{
    self, AuthParams, AuthReply, ChannelMap, Command, CommandReply, CreatePlaybackStreamReply,
    PlaybackStreamParams, Prop, Props, SampleFormat, SampleSpec, SetClientNameReply,
};
use tracing::{debug, trace};

use super::Mixer;

const RATE: u32 = 48_000;
const SAMPLE_BYTES: u32 = 4;
/// The samples between the game and the ear: 60 ms.
const LATENCY: u32 = RATE * 60 / 1000;

struct Connection {
    socket: BufReader<UnixStream>,
    version: u16,
}

/// Plays what `mixer` gives, until the server fails.
pub(super) fn run(mut mixer: Mixer) -> anyhow::Result<Infallible> {
    let mut server = Connection::open()?;
    let stream: CreatePlaybackStreamReply = server.call(Command::CreatePlaybackStream(params()))?;
    debug!(buffer = ?stream.buffer_attr, "opened the audio device");
    let mut wanted = stream.requested_bytes;
    loop {
        let samples = mixer.samples(RATE).take((wanted / SAMPLE_BYTES).min(RATE) as usize);
        let bytes: Vec<u8> = samples.flat_map(f32::to_le_bytes).collect();
        if !bytes.is_empty() {
            protocol::write_memblock(server.socket.get_mut(), stream.channel, &bytes, 0)?;
        }
        wanted = server.next_request()?;
    }
}

fn params() -> PlaybackStreamParams {
    PlaybackStreamParams {
        sample_spec: SampleSpec { format: SampleFormat::Float32Le, channels: 1, sample_rate: RATE },
        channel_map: ChannelMap::mono(),
        buffer_attr: BufferAttr { target_length: SAMPLE_BYTES * LATENCY, ..Default::default() },
        flags: StreamFlags { adjust_latency: true, ..Default::default() },
        ..Default::default()
    }
}

impl Connection {
    fn open() -> anyhow::Result<Self> {
        let path =
            pulseaudio::socket_path_from_env().context("no PulseAudio or PipeWire server")?;
        let socket = UnixStream::connect(&path).with_context(|| path.display().to_string())?;
        let version = protocol::MAX_VERSION;
        let mut server = Self { socket: BufReader::new(socket), version };
        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| fs::read(path).ok());
        // A server of the same user needs no cookie, but insists on its length.
        let cookie = cookie.unwrap_or_else(|| vec![0; 256]);
        let auth = AuthParams { version, supports_shm: false, supports_memfd: false, cookie };
        server.version = server.call::<AuthReply>(Command::Auth(auth))?.version.min(version);
        let mut props = Props::new();
        props.set(Prop::ApplicationName, c"Petri");
        server.call::<SetClientNameReply>(Command::SetClientName(props))?;
        Ok(server)
    }

    fn call<R: CommandReply>(&mut self, command: Command) -> anyhow::Result<R> {
        protocol::write_command_message(self.socket.get_mut(), 0, &command, self.version)?;
        Ok(protocol::read_reply_message(&mut self.socket, self.version)?.1)
    }

    /// Waits until the server wants more, and says how many bytes.
    fn next_request(&mut self) -> anyhow::Result<u32> {
        loop {
            // A message is read whole, so that one which the crate cannot parse can be skipped.
            let length = protocol::read_descriptor(&mut self.socket)?.length;
            let mut message = Vec::new();
            self.socket.by_ref().take(length.into()).read_to_end(&mut message)?;
            match Command::read_tag_prefixed(&mut &message[..], self.version) {
                Ok((_, Command::Request(request))) => return Ok(request.length),
                Ok((_, Command::PlaybackStreamKilled(_))) => bail!("the server ended the stream"),
                other => trace!(?other, "ignored a message from the audio server"),
            }
        }
    }
}
