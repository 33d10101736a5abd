//! Network maps in Mini-NDN's format.

use std::time::Duration;

use super::link::Link;
use super::simulator::{NodeId, Simulator};

/// The most nodes in a map. Every router holds the whole map, so memory grows with its square.
const MAX_NODES: usize = 1024;

/// The longest delay or jitter of a link.
const MAX_DELAY: Duration = Duration::from_secs(10);

/// Named routers, and the links between them.
///
/// ```text
/// [nodes]
/// a: _
/// b: _ radius=0.5    # attributes of nodes are ignored
/// [links]
/// a:b delay=10ms jitter=1ms loss=0.5 bw=100    # loss in percent, bw in Mbit/s
/// ```
///
/// Those under `[switches]`, `[stations]` and `[accessPoints]` are routers too. Other sections and
/// other attributes are ignored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Topology {
    pub(super) nodes: Vec<String>,
    pub(super) links: Vec<([usize; 2], Link)>,
}

/// Text is not a topology.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct TopologyError {
    /// Where, counting from 1.
    pub line: usize,
    /// What is wrong.
    pub cause: String,
}

impl Topology {
    /// Reads a map. Its sections may come in any order.
    pub fn parse(text: &str) -> Result<Self, TopologyError> {
        let (mut topology, mut links, mut section) = (Self::default(), Vec::new(), None);
        for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let at_line = |cause| TopologyError { line, cause };
            let text = text.split(['#', ';']).next().unwrap_or_default().trim();
            if let Some(header) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                section = Some(header.trim().to_lowercase());
                continue;
            }
            match section.as_deref() {
                _ if text.is_empty() => {}
                None => return Err(at_line("expected a section such as [nodes]".into())),
                Some("nodes" | "switches" | "stations" | "accesspoints") => {
                    topology.read_node(text).map_err(at_line)?
                }
                Some("links") => links.push((line, text)),
                Some(_) => {}
            }
        }
        if topology.nodes.is_empty() {
            let cause = "there are no nodes; list them under [nodes], one a line".into();
            return Err(TopologyError { line: 1, cause });
        }
        for (line, text) in links {
            topology.read_link(text).map_err(|cause| TopologyError { line, cause })?;
        }
        Ok(topology)
    }

    /// The names of its nodes, in the file's order.
    pub fn nodes(&self) -> &[String] {
        &self.nodes
    }

    /// Adds its routers and links to `sim`. Returns the routers, in the order of [`Self::nodes`].
    pub fn build(&self, sim: &mut Simulator) -> Vec<NodeId> {
        self.build_with(sim, Simulator::add_router)
    }

    /// The same, with routers that `add` makes.
    pub fn build_with(
        &self,
        sim: &mut Simulator,
        mut add: impl FnMut(&mut Simulator) -> NodeId,
    ) -> Vec<NodeId> {
        let routers: Vec<_> = self.nodes.iter().map(|_| add(sim)).collect();
        for &([a, b], link) in &self.links {
            sim.link(routers[a], routers[b], link);
        }
        routers
    }

    fn read_node(&mut self, text: &str) -> Result<(), String> {
        let name = text.split(':').next().unwrap_or_default().trim();
        if name.is_empty() || name.contains(char::is_whitespace) {
            return Err("a node is written `name: _`".into());
        }
        if self.nodes.iter().any(|known| known == name) {
            return Err(format!("the node {name:?} is listed twice"));
        }
        if self.nodes.len() == MAX_NODES {
            return Err(format!("a map may have at most {MAX_NODES} nodes"));
        }
        self.nodes.push(name.to_owned());
        Ok(())
    }

    fn read_link(&mut self, text: &str) -> Result<(), String> {
        let (a, rest) = text.split_once(':').ok_or("a link is written `a:b delay=10ms`")?;
        let mut words = rest.split_whitespace();
        let ends = [self.find(a.trim())?, self.find(words.next().unwrap_or_default())?];
        if ends[0] == ends[1] {
            return Err("a link needs two different nodes".into());
        }
        let link = words.try_fold(Link::default(), read_attribute)?;
        self.links.push((ends, link));
        Ok(())
    }

    fn find(&self, name: &str) -> Result<usize, String> {
        let place = self.nodes.iter().position(|known| known == name);
        place.ok_or_else(|| format!("{name:?} is not listed under [nodes]"))
    }
}

fn read_attribute(link: Link, word: &str) -> Result<Link, String> {
    let (key, value) = word
        .split_once('=')
        .ok_or_else(|| format!("{word:?} is not an attribute; write one as delay=10ms"))?;
    let number = |text: &str| text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    let time = || {
        let units = [("us", 1e-6), ("ms", 1e-3), ("s", 1.0)];
        let seconds =
            units.iter().find_map(|(unit, size)| Some(number(value.strip_suffix(unit)?)? * size));
        let micros = Duration::from_micros((seconds? * 1e6).round() as u64);
        (micros <= MAX_DELAY).then_some(micros)
    };
    let (read, expected) = match &*key.to_lowercase() {
        "delay" => (time().map(|delay| link.delay(delay)), "a time up to 10s, such as 10ms"),
        "jitter" => (time().map(|jitter| link.jitter(jitter)), "a time up to 10s, such as 2ms"),
        "loss" => {
            let percent = number(value.trim_end_matches('%')).filter(|&percent| percent <= 100.0);
            (percent.map(|percent| link.loss(percent / 100.0)), "a percentage, such as 0.5")
        }
        "bw" => {
            let rate = number(value).filter(|&rate| rate > 0.0);
            (rate.map(|rate| link.bandwidth(rate * 1e6)), "Mbit/s above 0, such as 100")
        }
        _ => return Ok(link),
    };
    read.ok_or_else(|| format!("{key} takes {expected}, not {value:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "[nodes]\na: _\nb: _\n[links]\na:b delay=10ms loss=50\n";

    #[test]
    fn a_map_as_people_save_it_reads_like_a_clean_one() {
        let saved = "\u{feff}# A map\r\n\r\n[links]\r\n a : b\tdelay=0.01s max_queue_size=9 loss=50% \
                     ; lossy\r\n[switches]\r\n[Nodes]\r\na: _ radius=0.5\r\nb:\r\n[faces]\r\na:b cost=1";
        let clean = Topology::parse(CLEAN).unwrap();
        assert_eq!(clean.links, [([0, 1], Link::new(Duration::from_millis(10)).loss(0.5))]);
        assert_eq!(Topology::parse(saved), Ok(clean));
    }

    #[test]
    fn stations_and_access_points_are_nodes() {
        let wireless = "[stations]\na: range=5 position=0,0,0\n[accessPoints]\nb: mode=g\n\
                        [links]\na:b delay=10ms loss=50";
        assert_eq!(Topology::parse(wireless).unwrap(), Topology::parse(CLEAN).unwrap());
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        for (line, cause) in [
            ("a:c delay=1ms", "\"c\" is not listed"),
            ("a:b delay=10", "such as 10ms"),
            ("a:b delay=10 ms", "such as 10ms"),
            ("a:b delay=1e99s", "up to 10s"),
            ("a:b loss=101", "percentage"),
            ("a:b bw=NaN", "Mbit/s"),
            ("a:a", "two different nodes"),
            ("a b", "a link is written"),
        ] {
            let error = Topology::parse(&format!("{CLEAN}{line}")).unwrap_err();
            assert!(error.line == 6 && error.cause.contains(cause), "{line}: {error}");
        }
    }
}
