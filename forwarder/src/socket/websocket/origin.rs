//! Which pages may open a WebSocket.
//!
//! A browser lets any page open one to any address, and only tells the server whose page it is.

use std::net::IpAddr;

use crate::socket::address::HostPort;

/// The origins that the operator allows, beside the listener's own.
#[derive(Clone, Debug, Default)]
pub(super) struct AllowedOrigins {
    any: bool,
    listed: Vec<PageOrigin>,
}

/// What a listener knows of where a request was sent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Destination<'a> {
    /// The request's `Host` header.
    pub(super) host: &'a str,
    /// The host that the listener was told to listen on.
    pub(super) listener: &'a str,
    /// The address at which the request arrived.
    pub(super) ip: IpAddr,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct PageOrigin {
    scheme: String,
    place: HostPort,
}

impl AllowedOrigins {
    /// `None` if `origin` is not one.
    pub(super) fn add(&mut self, origin: &str) -> Option<()> {
        if origin == "*" {
            self.any = true;
        } else {
            self.listed.push(PageOrigin::parse(origin.strip_suffix('/').unwrap_or(origin))?);
        }
        Some(())
    }

    pub(super) fn admits(&self, origin: &str, to: Destination<'_>) -> bool {
        let is_known = |page: PageOrigin| self.listed.contains(&page) || page.is_served_by(to);
        self.any || PageOrigin::parse(origin).is_some_and(is_known)
    }
}

impl PageOrigin {
    fn parse(text: &str) -> Option<Self> {
        let (scheme, authority) = text.split_once("://").filter(|(it, _)| !it.is_empty())?;
        let scheme = scheme.to_ascii_lowercase();
        Some(Self { place: place(&scheme, authority)?, scheme })
    }

    fn is_served_by(&self, to: Destination<'_>) -> bool {
        // Anyone can point a name of theirs at loopback, and their page then has our origin (DNS
        // rebinding). So there a name counts only if no stranger can own it.
        let name = &self.place.host;
        let is_ours = !to.ip.to_canonical().is_loopback()
            || name.parse::<IpAddr>().is_ok()
            || name == "localhost"
            || name.eq_ignore_ascii_case(to.listener);
        is_ours && place(&self.scheme, to.host).as_ref() == Some(&self.place)
    }
}

fn place(scheme: &str, authority: &str) -> Option<HostPort> {
    HostPort::parse(&authority.to_ascii_lowercase(), if scheme == "https" { 443 } else { 80 }).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(allowed: &[&str], origin: &str, host: &str, ip: &str) -> bool {
        let mut origins = AllowedOrigins::default();
        allowed.iter().for_each(|origin| origins.add(origin).unwrap());
        origins.admits(origin, Destination { host, listener: "desk", ip: ip.parse().unwrap() })
    }

    #[test]
    fn only_the_listeners_own_page_is_admitted_by_default() {
        for (origin, host, ip, expected) in [
            ("http://127.0.0.1:81", "127.0.0.1:81", "127.0.0.1", true),
            ("http://[::1]:81", "[::1]:81", "::1", true),
            ("http://localhost", "LOCALHOST:80", "127.0.0.1", true),
            ("http://desk:81", "desk:81", "127.0.1.1", true),
            ("http://relay.example:81", "relay.example:81", "192.0.2.1", true),
            ("http://127.0.0.1:82", "127.0.0.1:81", "127.0.0.1", false),
            ("https://other.example", "relay.example", "192.0.2.1", false),
            ("http://rebound.example:81", "rebound.example:81", "127.0.0.1", false),
            ("http://rebound.example:81", "rebound.example:81", "::ffff:127.0.0.1", false),
            ("null", "127.0.0.1:81", "127.0.0.1", false),
            ("", "", "127.0.0.1", false),
        ] {
            assert_eq!(admits(&[], origin, host, ip), expected, "{origin} to {host} at {ip}");
        }
    }

    #[test]
    fn an_allowed_origin_matches_by_scheme_host_and_port() {
        let admits = |allowed, origin| admits(&[allowed], origin, "127.0.0.1:81", "127.0.0.1");
        assert!(admits("https://Relay.example:443/", "https://relay.example"));
        assert!(admits("*", "null"));
        for other in ["http://relay.example", "https://relay.example:1", "https://relay.example.a"]
        {
            assert!(!admits("https://relay.example", other), "{other}");
        }
        for mistake in ["relay.example", "https://relay.example/play", "https://*.example", ""] {
            assert_eq!(AllowedOrigins::default().add(mistake), None, "{mistake}");
        }
    }
}
