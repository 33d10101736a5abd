//! `status`, `ls`, `dump` and `name`: commands that only look.

use std::collections::BTreeMap;

use anyhow::Result;
use data_encoding::HEXLOWER;
use namecast::Name;

use super::environment::Environment;
use super::stream;
use super::tree::TextTree;
use crate::args::{Source, Until};
use crate::control::ControlRequest;
use crate::flow::flow;
use crate::output::Output;
use crate::report::{Item, Listing, PacketRow};

pub(super) async fn status(env: &Environment) -> Result<()> {
    let status = env.status().await?;
    env.output.fields(&status, status.fields())
}

pub(super) async fn ls(env: &Environment, prefix: Source) -> Result<()> {
    let depth = match &prefix {
        Source::Named(prefix) => prefix.len(),
        Source::Plain(_) => 0,
    };
    let listings: Vec<Listing> = env.daemon()?.all(&ControlRequest::Ls { prefix }).await?;
    match env.output {
        Output::Json => listings.iter().try_for_each(|listing| env.output.line(listing)),
        Output::Text => env.output.lines(&(), draw(listings, depth)),
    }
}

/// A cache holds thousands of packets, so those of one flow share a line until the prefix that was
/// asked for, of `depth` components, reaches that flow.
fn draw(listings: Vec<Listing>, depth: usize) -> Vec<String> {
    let mut tree = TextTree::default();
    let mut add =
        |place: &Name, line| tree.insert(place.components().map(|step| step.to_string()), line);
    let mut flows: BTreeMap<Name, Vec<Listing>> = BTreeMap::new();
    for listing in listings {
        let flow = flow(&listing.place);
        match listing.item {
            Item::Cached { .. } if flow.len() > depth => {
                flows.entry(flow).or_default().push(listing)
            }
            _ => add(&listing.place, listing.to_string()),
        }
    }
    for (flow, packets) in flows {
        match &packets[..] {
            [packet] => add(&packet.place, packet.to_string()),
            _ => add(&flow, format!("{flow}  {} cached packets", packets.len())),
        }
    }
    tree.draw(|path| format!("/{}", path.join("/")))
}

pub(super) async fn dump(env: &Environment, prefix: Name, until: Until) -> Result<()> {
    stream::relay::<PacketRow>(env, &ControlRequest::Dump { prefix }, until).await
}

pub(super) fn name(env: &Environment, name: &Name) -> Result<()> {
    let (uri, hex) = (name.uri(), HEXLOWER.encode(&name.encode()));
    let result = serde_json::json!({ "name": name, "uri": uri, "hex": hex });
    env.output.fields(&result, vec![("name", name.to_string()), ("uri", uri), ("hex", hex)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_packets_of_a_flow_unfold_under_its_prefix() {
        let cached = |uri: &str| {
            Listing::named(uri.parse().unwrap(), Item::Cached { bytes: 9, fresh: true })
        };
        let film = || vec![cached("/film/seg=0"), cached("/film/seg=1")];
        assert_eq!(draw(film(), 0), ["/film  2 cached packets"]);
        let unfolded =
            ["/film", "├─ /film/seg=0  cached, 9 B, fresh", "└─ /film/seg=1  cached, 9 B, fresh"];
        assert_eq!(draw(film(), 1), unfolded);
    }
}
