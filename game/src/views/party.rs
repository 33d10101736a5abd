//! A party's name in a link to a game: `http://HOST/?party=NAME#petri:…`.

const PARAMETER: &str = "party";
/// The most bytes that the lobby's field takes.
pub(super) const MAX_NAME: usize = 32;

/// The party called `name`, unless that is blank.
pub(super) fn named(name: &str) -> Option<String> {
    Some(name.trim().to_owned()).filter(|name| !name.is_empty())
}

/// `link`, with `party` in place of any that it had.
pub(super) fn add_to_link(link: &str, party: Option<&str>) -> String {
    let (page, query, fragment) = split(link);
    let is_other = |pair: &&str| !pair.is_empty() && pair.split('=').next() != Some(PARAMETER);
    let others = query.split('&').filter(is_other).collect::<Vec<_>>().join("&");
    let mut query = form_urlencoded::Serializer::for_suffix(others, 0);
    let query = query.extend_pairs(party.map(|name| (PARAMETER, name))).finish();
    format!("{page}{}{query}{fragment}", if query.is_empty() { "" } else { "?" })
}

/// The party that `link` names.
pub(super) fn of_link(link: &str) -> Option<String> {
    let mut pairs = form_urlencoded::parse(split(link).1.as_bytes());
    named(&pairs.find(|(key, _)| key == PARAMETER)?.1)
}

/// The page, the query without its `?`, and the fragment with its `#`.
fn split(link: &str) -> (&str, &str, &str) {
    let (url, fragment) = link.split_at(link.find('#').unwrap_or(link.len()));
    let (page, query) = url.split_once('?').unwrap_or((url, ""));
    (page, query, fragment)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_carries_one_party_and_keeps_its_relay_and_invite() {
        let plain = "http://a/?relay=ws://b:1#petri:X";
        let first = add_to_link(plain, Some("R&D #1"));
        assert_eq!(first, "http://a/?relay=ws://b:1&party=R%26D+%231#petri:X");
        assert_eq!(of_link(&first).as_deref(), Some("R&D #1"));
        assert_eq!(of_link(&add_to_link(&first, Some("två"))).as_deref(), Some("två"));
        assert_eq!(add_to_link(&first, None), plain);
        assert_eq!(add_to_link("http://a/?party=x#petri:X", None), "http://a/#petri:X");
        assert_eq!(of_link("http://a/?party=+#petri:X"), None);
    }
}
