//! Groups packets that belong to one flow.

use namecast::{Component, Name};

/// The part of a name that stays the same from one packet of a flow to the next: a feed,
/// a slice, or all before the first number, or failing those all but the last component.
pub(crate) fn flow(name: &Name) -> Name {
    let end = name.components().enumerate().find_map(|(index, step)| match step.kind() {
        Component::RUN | Component::SLICE => Some(index + 1),
        Component::VERSION | Component::SEGMENT => Some(index),
        _ => None,
    });
    name.prefix(end.unwrap_or(name.len().saturating_sub(1)).max(1))
}

#[cfg(test)]
mod tests {
    use namecast::{FeedName, PublicKey};

    use super::*;

    #[test]
    fn a_flow_has_one_prefix() {
        let name = |uri: &str| uri.parse::<Name>().unwrap();
        let feed = FeedName::new(&name("/nc"), &PublicKey::from_bytes([1; 32]), &name("/a"), 7);
        assert_eq!(&flow(&feed.after(3)), feed.name());
        assert_eq!(&flow(&feed.version(4)), feed.name());
        assert_eq!(flow(&name("/film/v=1/seg=9")), name("/film"));
        assert_eq!(flow(&name("/site/ping/123")), name("/site/ping"));
        assert_eq!(flow(&name("/alone")), name("/alone"));
    }
}
