//! Where a node listens or dials.

use std::fmt::{self, Display, Formatter};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::str::FromStr;

use namecast_names::{KeyError, PublicKey};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A transport and a place: `quic://[KEY@]HOST:PORT`, `tcp://HOST:PORT`, `udp://HOST:PORT`,
/// `ws://[KEY@]HOST:PORT[/PATH]`, the same with `wss://`, or `unix:///PATH`.
///
/// Without a scheme it is QUIC. With a `KEY`, only the node that holds that key is accepted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub(super) Place);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Place {
    Quic(HostPort, Option<PublicKey>),
    Tcp(HostPort),
    Udp(HostPort),
    WebSocket(WebSocketUrl, Option<PublicKey>),
    Unix(PathBuf),
}

/// Why text is not an [`Address`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AddressError {
    /// The part before `://` names no transport of ours.
    #[error("unknown scheme {0:?}: use quic://, tcp://, udp://, ws://, wss:// or unix://")]
    Scheme(String),
    /// The host is empty or holds something that no host does.
    #[error("{0:?} is not a host: write HOST:PORT, such as 127.0.0.1:6367 or [::1]:6367")]
    Host(String),
    /// The port is not a 16-bit number.
    #[error("{0:?} is not a port: write a number up to 65535")]
    Port(String),
    /// The part before `@` is not a key.
    #[error("bad key before the @: {0}")]
    Key(#[from] KeyError),
    /// A key was pinned on a transport that cannot prove one.
    #[error("only QUIC and WebSocket links prove a node's key: use one, or leave out the KEY@")]
    Unpinnable,
    /// A Unix address has no path.
    #[error("no socket path: write unix:///PATH")]
    NoPath,
    /// A WebSocket address has a path that no URL may have.
    #[error("{0:?} is not a URL's path: leave out any #fragment, and write a space as %20")]
    Path(String),
}

impl Address {
    /// The port of an address that gives none, except that `ws://` has 80 and `wss://` 443.
    pub const DEFAULT_PORT: u16 = 6367;

    /// QUIC at `socket`.
    pub fn quic(socket: SocketAddr) -> Self {
        Self(Place::Quic(socket.into(), None))
    }

    /// The Unix socket at `path`.
    pub fn unix(path: impl Into<PathBuf>) -> Self {
        Self(Place::Unix(path.into()))
    }

    /// The same place, accepting only the node that holds `key`. Only QUIC and WebSocket links
    /// can prove a key, so any other address comes back as it was.
    #[must_use]
    pub fn pinned(self, key: PublicKey) -> Self {
        match self.0 {
            Place::Quic(place, _) => Self(Place::Quic(place, Some(key))),
            Place::WebSocket(url, _) => Self(Place::WebSocket(url, Some(key))),
            _ => self,
        }
    }

    /// The same address, with `ip` for its host. A Unix socket comes back as it was.
    #[must_use]
    pub fn with_ip(mut self, ip: IpAddr) -> Self {
        match &mut self.0 {
            Place::Quic(place, _)
            | Place::Tcp(place)
            | Place::Udp(place)
            | Place::WebSocket(WebSocketUrl { place, .. }, _) => {
                *place = SocketAddr::new(ip, place.port).into();
            }
            Place::Unix(_) => {}
        }
        self
    }

    /// The pinned key.
    pub fn key(&self) -> Option<PublicKey> {
        if let Place::Quic(_, key) | Place::WebSocket(_, key) = self.0 { key } else { None }
    }

    /// Whether the transport is QUIC.
    pub fn is_quic(&self) -> bool {
        matches!(self.0, Place::Quic(..))
    }

    /// Whether the transport is a WebSocket, with or without TLS.
    pub fn is_websocket(&self) -> bool {
        matches!(self.0, Place::WebSocket(..))
    }

    /// The URL that a WebSocket client opens, which holds no key.
    pub fn websocket_url(&self) -> Option<String> {
        if let Place::WebSocket(url, _) = &self.0 { Some(url.to_string()) } else { None }
    }

    /// The host's name or IP address; a Unix socket has none.
    pub fn host(&self) -> Option<&str> {
        self.host_port().map(|place| place.host.as_str())
    }

    /// The port; a Unix socket has none.
    pub fn port(&self) -> Option<u16> {
        self.host_port().map(|place| place.port)
    }

    fn host_port(&self) -> Option<&HostPort> {
        match &self.0 {
            Place::Quic(place, _) | Place::Tcp(place) | Place::Udp(place) => Some(place),
            Place::WebSocket(url, _) => Some(&url.place),
            Place::Unix(_) => None,
        }
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("quic", text));
        Ok(Self(match (scheme, rest.split_once('@')) {
            ("unix", _) if rest.is_empty() => return Err(AddressError::NoPath),
            ("unix", _) => Place::Unix(rest.into()),
            ("quic", Some((key, place))) => Place::Quic(place.parse()?, Some(key.parse()?)),
            ("quic", None) => Place::Quic(rest.parse()?, None),
            ("tcp" | "udp", Some(_)) => return Err(AddressError::Unpinnable),
            ("tcp", None) => Place::Tcp(rest.parse()?),
            ("udp", None) => Place::Udp(rest.parse()?),
            ("ws" | "wss", _) => {
                let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                let (key, place) = match authority.split_once('@') {
                    Some((key, place)) => (Some(key.parse()?), place),
                    None => (None, authority),
                };
                Place::WebSocket(WebSocketUrl::parse(scheme == "wss", place, path)?, key)
            }
            _ => return Err(AddressError::Scheme(scheme.into())),
        }))
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Quic(place, Some(key)) => write!(f, "quic://{key}@{place}"),
            Place::Quic(place, None) => write!(f, "quic://{place}"),
            Place::Tcp(place) => write!(f, "tcp://{place}"),
            Place::Udp(place) => write!(f, "udp://{place}"),
            Place::WebSocket(url, Some(key)) => {
                write!(f, "{}://{key}@{}{}", url.scheme(), url.place, url.path)
            }
            Place::WebSocket(url, None) => url.fmt(f),
            Place::Unix(path) => write!(f, "unix://{}", path.display()),
        }
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct WebSocketUrl {
    pub(super) tls: bool,
    pub(super) place: HostPort,
    /// Empty for the root; otherwise it starts with a slash, and may end in a query.
    path: String,
}

impl WebSocketUrl {
    fn parse(tls: bool, place: &str, path: &str) -> Result<Self, AddressError> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._~!$&'()*+,;=:@/?%".contains(c);
        if !path.chars().all(is_allowed) {
            return Err(AddressError::Path(path.into()));
        }
        let place = HostPort::parse(place, if tls { 443 } else { 80 })?;
        Ok(Self { tls, place, path: if path == "/" { String::new() } else { path.into() } })
    }

    fn scheme(&self) -> &'static str {
        if self.tls { "wss" } else { "ws" }
    }
}

impl From<SocketAddr> for WebSocketUrl {
    fn from(socket: SocketAddr) -> Self {
        Self { tls: false, place: socket.into(), path: String::new() }
    }
}

impl Display for WebSocketUrl {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.scheme(), self.place, self.path)
    }
}

/// A host, by name or by IP address without brackets, and a port.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct HostPort {
    pub(super) host: String,
    port: u16,
}

#[cfg(not(target_family = "wasm"))]
impl HostPort {
    /// The socket addresses that this stands for now, IPv4 first; never none.
    pub(super) async fn resolve(&self) -> std::io::Result<Vec<SocketAddr>> {
        let found = tokio::net::lookup_host((self.host.as_str(), self.port)).await?;
        let mut found: Vec<_> = found.collect();
        found.sort_by_key(SocketAddr::is_ipv6);
        if found.is_empty() { Err(std::io::ErrorKind::NotFound.into()) } else { Ok(found) }
    }
}

impl From<SocketAddr> for HostPort {
    fn from(socket: SocketAddr) -> Self {
        Self { host: socket.ip().to_canonical().to_string(), port: socket.port() }
    }
}

impl FromStr for HostPort {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Self::parse(text, Address::DEFAULT_PORT)
    }
}

impl HostPort {
    pub(super) fn parse(text: &str, default_port: u16) -> Result<Self, AddressError> {
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                (host, port.parse().map_err(|_| AddressError::Port(port.into()))?)
            }
            _ => (text, default_port),
        };
        let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        let bare = bracketed.unwrap_or(host);
        let valid = if bracketed.is_some() || bare.contains(':') {
            let (ip, zone) = bare.split_once('%').map_or((bare, None), |(ip, z)| (ip, Some(z)));
            ip.parse::<Ipv6Addr>().is_ok() && zone.is_none_or(is_name)
        } else {
            // A number alone is a port without its host.
            is_name(bare) && bare.parse::<u32>().is_err()
        };
        if valid {
            Ok(Self { host: bare.into(), port })
        } else {
            Err(AddressError::Host(host.into()))
        }
    }
}

fn is_name(text: &str) -> bool {
    (1..=253).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

impl Display for HostPort {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_spelling_has_one_full_form() {
        let pinned = format!("quic://{}@relay:1", PublicKey::from_bytes([7; 32]));
        for (short, full) in [
            ("relay.example", "quic://relay.example:6367"),
            ("127.0.0.1:9", "quic://127.0.0.1:9"),
            ("::1", "quic://[::1]:6367"),
            ("[::1]", "quic://[::1]:6367"),
            ("tcp://[fe80::1%eth0]:80", "tcp://[fe80::1%eth0]:80"),
            ("udp://localhost", "udp://localhost:6367"),
            ("unix:///run/a@b.sock", "unix:///run/a@b.sock"),
            ("ws://relay/", "ws://relay:80"),
            ("wss://relay/a@b?c=d", "wss://relay:443/a@b?c=d"),
            ("ws://[::1]:9/ndn/", "ws://[::1]:9/ndn/"),
            (&pinned["quic://".len()..], &pinned),
        ] {
            assert_eq!(short.parse::<Address>().unwrap().to_string(), full);
        }
    }

    #[test]
    fn a_pinned_key_stays_out_of_the_url() {
        let key = PublicKey::from_bytes([7; 32]);
        let address = "wss://relay/ndn".parse::<Address>().unwrap().pinned(key);
        assert_eq!(address.to_string(), format!("wss://{key}@relay:443/ndn"));
        assert_eq!(address.to_string().parse::<Address>().unwrap().key(), Some(key));
        assert_eq!(address.websocket_url().unwrap(), "wss://relay:443/ndn");
        assert_eq!(crate::FaceSpec::websocket(address.to_string(), true).pin(), Some(key));
    }

    #[test]
    fn a_wildcard_is_spelled_out_under_its_own_scheme() {
        for scheme in ["quic", "ws"] {
            let wildcard: Address = format!("{scheme}://0.0.0.0:9").parse().unwrap();
            let spelled = wildcard.with_ip(Ipv6Addr::LOCALHOST.into());
            assert_eq!(spelled.to_string(), format!("{scheme}://[::1]:9"));
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, error) in [
            ("", AddressError::Host(String::new())),
            ("6367", AddressError::Host("6367".into())),
            (":80", AddressError::Host(String::new())),
            ("/run/nfd.sock", AddressError::Host("/run/nfd.sock".into())),
            ("[relay]:1", AddressError::Host("[relay]".into())),
            ("relay:65536", AddressError::Port("65536".into())),
            ("http://relay", AddressError::Scheme("http".into())),
            ("me@relay", AddressError::Key(KeyError)),
            ("tcp://me@relay", AddressError::Unpinnable),
            ("ws://relay/#invite", AddressError::Path("/#invite".into())),
            ("ws://me@relay", AddressError::Key(KeyError)),
            ("unix://", AddressError::NoPath),
        ] {
            assert_eq!(text.parse::<Address>(), Err(error), "{text}");
        }
    }

    proptest! {
        #[test]
        fn what_parses_prints_as_itself(text in r"((quic|tcp|ws|unix)://)?[a1:.%@/\[\]é]{0,12}") {
            if let Ok(address) = text.parse::<Address>() {
                prop_assert_eq!(address.to_string().parse(), Ok(address));
            }
        }
    }
}
