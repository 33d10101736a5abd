//! The daemon's state in Prometheus's text format.
//!
//! No label holds anything that a peer chose, so the number of series is fixed.

use std::fmt::Display;

use namecast::Overview;

use crate::daemon::{DaemonState, state};
use crate::report::Status;

#[derive(Default)]
struct Page(String);

pub(super) fn render(daemon: &DaemonState) -> String {
    let overview = daemon.node.inspect(|it| it.overview());
    let (status, mut page) = (state::status_with(daemon, &overview), Page::default());
    page.daemon(&status);
    page.links(&status, &overview, daemon.node.traffic().dropped);
    page.tables(&status, &overview);
    page.packets(&status);
    page.0
}

impl Page {
    fn daemon(&mut self, status: &Status) {
        let Status { version, node, .. } = status;
        let role = if status.leaf { "leaf" } else { "router" };
        let labels = format!("{{version=\"{version}\",node=\"{node}\",role=\"{role}\"}}");
        self.family("info", "Which daemon this is.", [(labels, 1)]);
        self.one("uptime_seconds", "Time since the daemon started.", status.uptime_s);
        self.one("locked_seconds_total", "Time spent under the node's lock.", status.locked_s);
        self.one("warnings", "Warnings that `namecast status` shows.", status.warnings.len());
    }

    fn links(&mut self, status: &Status, overview: &Overview, dropped: u64) {
        let (faces, traffic) = (status.forwarder.faces, status.forwarder.traffic);
        let up = status.peers.iter().filter(|peer| peer.up).count();
        let peers = [("up", up), ("down", status.peers.len() - up)];
        self.one("faces", "Open faces: links, clients and applications.", faces);
        self.one("callers", "Accepted network links that are in use.", status.callers);
        self.labelled("peers", "Addresses that the daemon dials.", "state", peers);
        self.one("refused_faces", "Open links that either end refuses.", overview.refusals.len());
        self.one("refusals_total", "Refused links that have closed.", overview.refused_total);
        self.one("direct_links", "Links that were punched through NATs.", status.direct_links);
        self.one("routers", "Other routers in reach.", overview.routers.len());
        let bytes = [("in", traffic.bytes_in), ("out", traffic.bytes_out)];
        self.labelled("bytes_total", "Bytes of frames on all links.", "direction", bytes);
        let frames = [("in", traffic.packets_in), ("out", traffic.packets_out)];
        self.labelled("frames_total", "Frames on all links.", "direction", frames);
        self.one("dropped_frames_total", "Frames that a slow link or node dropped.", dropped);
    }

    fn tables(&mut self, status: &Status, overview: &Overview) {
        let tables = status.forwarder;
        let entries: usize = overview.collections.iter().map(|it| it.entries).sum();
        self.one("routes", "Prefixes that have a route.", tables.routes);
        self.one("pit_entries", "Pending Interests.", tables.pit);
        self.one("cs_packets", "Packets in the content store.", tables.cs);
        self.one("cs_bytes", "Bytes in the content store.", tables.cs_bytes);
        self.one("feeds", "Feeds that are written or followed here.", tables.feeds);
        self.one("collections", "Collections in the store.", status.collections);
        self.one("entries", "Live entries of all replicas.", entries);
    }

    /// The forwarder's counters, under the names that `status` gives them.
    fn packets(&mut self, status: &Status) {
        let counters = serde_json::to_value(status.forwarder.counters).unwrap_or_default();
        for (name, count) in counters.as_object().into_iter().flatten() {
            self.one(&format!("{name}_total"), &format!("The forwarder's counter {name}."), count);
        }
    }

    fn one(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, help, [(String::new(), value)]);
    }

    fn labelled(&mut self, name: &str, help: &str, label: &str, all: [(&str, impl Display); 2]) {
        self.family(name, help, all.map(|(it, value)| (format!("{{{label}=\"{it}\"}}"), value)));
    }

    /// By Prometheus's convention, a name that ends in `_total` is a counter's.
    fn family(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (String, impl Display)>,
    ) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        self.0 += &format!("# HELP namecast_{name} {help}\n# TYPE namecast_{name} {kind}\n");
        for (labels, value) in samples {
            self.0 += &format!("namecast_{name}{labels} {value}\n");
        }
    }
}
