//! The web page that a link to a game opens, and the relay that it dials.

use std::net::IpAddr;

use namecast::{Address, AddressError};

/// A page dials the host that serves it, unless its URL names another with `?relay=`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Page {
    url: String,
    relay: Address,
}

impl Page {
    /// Whether `text` is meant as a page's URL.
    pub(crate) fn is_url(text: &str) -> bool {
        text.starts_with("http://") || text.starts_with("https://")
    }

    /// The page at `url`, whose fragment does not matter.
    pub(crate) fn of(url: &str) -> Result<Self, AddressError> {
        let url = url.split_once('#').map_or(url, |(url, _)| url);
        let (file, query) = url.split_once('?').unwrap_or((url, ""));
        let named = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == "relay");
        let (url, relay) = match &named {
            Some((_, relay)) => (url, relay.as_ref()),
            None => (file, file.strip_suffix("index.html").unwrap_or(file)),
        };
        let relay = relay.strip_prefix("http").map_or(relay.to_owned(), |rest| format!("ws{rest}"));
        Ok(Self { url: url.to_owned(), relay: relay.parse()? })
    }

    /// The page that a relay serves on its WebSocket port.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn at(relay: &Address) -> Option<Self> {
        let url = relay.websocket_url()?.replacen("ws", "http", 1);
        let has_path = url.matches('/').count() > 2;
        Some(Self { url: if has_path { url } else { url + "/" }, relay: relay.clone() })
    }

    /// What a person means to dial by `text`: an address, or the relay of a page.
    #[cfg(feature = "window")]
    pub(crate) fn address(text: &str) -> Result<Address, AddressError> {
        if Self::is_url(text) { Ok(Self::of(text)?.relay) } else { text.parse() }
    }

    /// Whether its link works only on this machine.
    pub(crate) fn is_local(&self) -> bool {
        let is_loopback = |host: &str| host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
        self.relay.host().is_some_and(|host| host == "localhost" || is_loopback(host))
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn relay(&self) -> &Address {
        &self.relay
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_dials_its_own_host_or_the_relay_that_it_names() {
        for (url, relay) in [
            ("http://10.0.0.2:8080/#petri:AAAA", "ws://10.0.0.2:8080"),
            ("https://relay.example", "wss://relay.example:443"),
            ("https://relay.example/petri/index.html?from=mail", "wss://relay.example:443/petri/"),
            (
                "https://static.example/?relay=wss%3A%2F%2Frelay.example#x",
                "wss://relay.example:443",
            ),
            ("http://static.example/?a=b&relay=http://[::1]:9/", "ws://[::1]:9"),
        ] {
            assert_eq!(Page::of(url).unwrap().relay().to_string(), relay, "{url}");
        }
    }

    #[test]
    fn a_page_on_loopback_is_local() {
        let urls = ["http://127.0.0.1:1", "http://[::1]:1", "http://localhost", "http://10.0.0.2"];
        assert_eq!(urls.map(|url| Page::of(url).unwrap().is_local()), [true, true, true, false]);
    }

    #[test]
    fn a_relays_page_leads_back_to_it() {
        for relay in ["ws://10.0.0.2:8080", "wss://relay.example/petri/"] {
            let page = Page::at(&relay.parse().unwrap()).unwrap();
            assert_eq!(Page::of(page.url()), Ok(page));
        }
        assert_eq!(Page::at(&"relay.example".parse().unwrap()), None);
    }
}
