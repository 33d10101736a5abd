//! Reports on the daemon itself: its health, faces and routes.

use std::net::SocketAddr;

use namecast::{Address, Name, PublicKey, Refusal, RefusedLink};
use namecast_forwarder::{self as forwarder, FaceId, FaceInfo, RouteInfo, Traffic, Transport};
use serde::{Deserialize, Serialize};

use crate::output::{Fields, Row};

#[derive(Serialize, Deserialize)]
pub(crate) struct Status {
    pub(crate) node: PublicKey,
    pub(crate) author: PublicKey,
    pub(crate) version: String,
    pub(crate) root: Name,
    pub(crate) leaf: bool,
    pub(crate) uptime_s: u64,
    /// The seconds for which it has held its one lock.
    #[serde(default)]
    pub(crate) locked_s: f64,
    pub(crate) listen: Vec<Address>,
    pub(crate) metrics: Option<SocketAddr>,
    pub(crate) peers: Vec<Peer>,
    /// How many links it serves that others have dialled over the network.
    #[serde(default)]
    pub(crate) callers: usize,
    #[serde(default)]
    pub(crate) newest_callers: Vec<Link>,
    #[serde(default)]
    pub(crate) refused: Vec<Refused>,
    /// Whether it makes direct links.
    #[serde(default)]
    pub(crate) direct: bool,
    /// Its addresses, as its relays see them.
    #[serde(default)]
    pub(crate) observed: Vec<SocketAddr>,
    #[serde(default)]
    pub(crate) direct_links: usize,
    /// The nodes that it reaches with no relay, while it has lost its own.
    pub(crate) mesh: Option<usize>,
    #[serde(default)]
    pub(crate) failed_punches: Vec<Punch>,
    pub(crate) collections: usize,
    /// What is wrong, and what to do about it.
    #[serde(default)]
    pub(crate) warnings: Vec<String>,
    #[serde(flatten)]
    pub(crate) forwarder: forwarder::Status,
}

/// An address that the daemon dials.
#[derive(Serialize, Deserialize)]
pub(crate) struct Peer {
    pub(crate) address: Address,
    pub(crate) up: bool,
    /// Why the last attempt failed.
    pub(crate) error: Option<String>,
}

/// The far end of a link.
#[derive(Serialize, Deserialize)]
pub(crate) struct Link {
    pub(crate) peer: Option<PublicKey>,
    pub(crate) uri: String,
}

/// A link that one end refused.
#[derive(Serialize, Deserialize)]
pub(crate) struct Refused {
    #[serde(flatten)]
    link: Link,
    reason: String,
    age_s: u64,
}

/// Why the traffic with a node stays on the relay.
#[derive(Serialize, Deserialize)]
pub(crate) struct Punch {
    pub(crate) peer: PublicKey,
    pub(crate) error: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Face {
    id: FaceId,
    uri: String,
    transport: Transport,
    local: bool,
    dialled: bool,
    #[serde(default)]
    direct: bool,
    peer: Option<PublicKey>,
    #[serde(default)]
    features: Vec<String>,
    up: bool,
    /// Why the link is of no use, though it is open.
    refusal: Option<String>,
    rtt_ms: Option<f64>,
    #[serde(flatten)]
    traffic: Traffic,
}

impl Status {
    pub(crate) fn fields(&self) -> Fields {
        let forwarder::Status { faces, routes, pit, cs, cs_bytes, feeds, traffic, .. } =
            self.forwarder;
        let role = if self.leaf { "leaf" } else { "router" };
        let mut fields = vec![
            ("node", self.node.to_string()),
            ("author", self.author.to_string()),
            (
                "daemon",
                format!("{} {role} under {}, up {} s", self.version, self.root, self.uptime_s),
            ),
        ];
        fields.extend(self.listen.iter().map(|address| ("listen", address.to_string())));
        fields.extend(self.metrics.map(|it| ("metrics", format!("http://{it}/metrics"))));
        fields.extend(self.link_fields());
        fields.extend(self.direct.then(|| self.direct_fields()).into_iter().flatten());
        fields.extend(self.warnings.iter().map(|warning| ("warning", warning.clone())));
        fields.extend([
            ("faces", faces.to_string()),
            ("routes", routes.to_string()),
            ("pit", pit.to_string()),
            ("cs", format!("{cs} ({cs_bytes} bytes)")),
            ("feeds", feeds.to_string()),
            ("collections", self.collections.to_string()),
            ("traffic", format!("{} bytes in, {} out", traffic.bytes_in, traffic.bytes_out)),
            ("counters", self.counters()),
        ]);
        fields
    }

    fn link_fields(&self) -> Fields {
        let mut fields: Fields = self.peers.iter().map(|peer| ("peer", peer.describe())).collect();
        fields.extend(self.newest_callers.iter().map(|link| ("caller", link.describe())));
        if let more @ 1.. = self.callers.saturating_sub(self.newest_callers.len()) {
            fields.push(("caller", format!("{more} more, which `namecast faces` lists")));
        }
        fields.extend(self.refused.iter().map(|Refused { link, reason, age_s }| {
            ("refused", format!("{}, {age_s} s ago: {reason}", link.describe()))
        }));
        fields
    }

    fn direct_fields(&self) -> Fields {
        let mut fields: Fields =
            self.observed.iter().map(|it| ("observed", it.to_string())).collect();
        if fields.is_empty() {
            fields
                .push(("observed", "unknown: no relay is up, or it is too old to say".to_owned()));
        }
        let mesh = self.mesh.map(|nodes| format!("; nodes in reach with no relay: {nodes}"));
        fields
            .push(("direct", format!("links: {}{}", self.direct_links, mesh.unwrap_or_default())));
        let failure =
            |Punch { peer, error }: &Punch| ("punch", format!("{peer:.8} failed: {error}"));
        fields.extend(self.failed_punches.iter().map(failure));
        fields
    }

    /// Those that have counted anything, under their JSON names.
    fn counters(&self) -> String {
        let all = serde_json::to_value(self.forwarder.counters).unwrap_or_default();
        let moved = all.as_object().into_iter().flatten().filter(|(_, count)| **count != 0);
        let moved: Vec<_> = moved.map(|(name, count)| format!("{name}={count}")).collect();
        if moved.is_empty() { "all 0".to_owned() } else { moved.join(" ") }
    }
}

impl Peer {
    pub(crate) fn describe(&self) -> String {
        match &self.error {
            _ if self.up => format!("{} is up", self.address),
            Some(error) => format!("{} is down: {error}", self.address),
            None => format!("{} has not answered yet", self.address),
        }
    }
}

impl Row<3> for Peer {
    const HEADINGS: [&'static str; 3] = ["ADDRESS", "STATE", "REASON"];

    fn cells(&self) -> [String; 3] {
        [self.address.to_string(), state(self.up), self.error.clone().unwrap_or_default()]
    }
}

impl Link {
    /// The key is whole, so that it can be copied into `allow`.
    fn describe(&self) -> String {
        self.peer.map_or(self.uri.clone(), |key| format!("{key} at {}", self.uri))
    }
}

impl From<RefusedLink> for Refused {
    fn from(RefusedLink { peer, uri, reason, age, .. }: RefusedLink) -> Self {
        Self { link: Link { peer, uri }, reason: reason.to_string(), age_s: age.as_secs() }
    }
}

impl Face {
    pub(crate) fn new(
        face: FaceInfo,
        features: Vec<String>,
        direct: bool,
        refusal: Option<Refusal>,
    ) -> Self {
        let FaceInfo { id, uri, transport, local, dialled, peer, up, rtt, traffic, .. } = face;
        let rtt_ms = rtt.map(|rtt| rtt.as_secs_f64() * 1000.0);
        let (up, refusal) = (up && refusal.is_none(), refusal.map(|it| it.to_string()));
        Self {
            id,
            uri,
            transport,
            local,
            dialled,
            direct,
            peer,
            features,
            up,
            refusal,
            rtt_ms,
            traffic,
        }
    }
}

impl Row<7> for Face {
    const HEADINGS: [&'static str; 7] =
        ["FACE", "STATE", "PEER", "RTT", "BYTES IN", "BYTES OUT", "URI"];

    fn cells(&self) -> [String; 7] {
        let peer = match self.peer {
            Some(key) => format!("{key:.8}"),
            None if self.transport == Transport::App => "-".to_owned(),
            None => "plain".to_owned(),
        };
        let (state, uri) = match &self.refusal {
            Some(reason) => ("refused".to_owned(), format!("{} ({reason})", self.uri)),
            None if self.direct && self.up => ("direct".to_owned(), self.uri.clone()),
            None => (state(self.up), self.uri.clone()),
        };
        [
            self.id.to_string(),
            state,
            peer,
            self.rtt_ms.map_or("-".to_owned(), |rtt| format!("{rtt:.1} ms")),
            self.traffic.bytes_in.to_string(),
            self.traffic.bytes_out.to_string(),
            uri,
        ]
    }
}

impl Row<6> for RouteInfo {
    const HEADINGS: [&'static str; 6] = ["FACE", "STATE", "COST", "ORIGIN", "STRATEGY", "PREFIX"];

    fn cells(&self) -> [String; 6] {
        let (origin, strategy) = (json_word(self.origin), json_word(self.strategy));
        let prefix = self.prefix.to_string();
        [self.face.to_string(), state(self.up), self.cost.to_string(), origin, strategy, prefix]
    }
}

fn state(up: bool) -> String {
    if up { "up" } else { "down" }.to_owned()
}

/// A variant as `--json` spells it, so that both outputs use one vocabulary.
fn json_word(variant: impl Serialize) -> String {
    serde_json::to_string(&variant).unwrap_or_default().trim_matches('"').to_owned()
}
