//! One pasteable string that leads to a game.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use data_encoding::BASE64URL_NOPAD;
use namecast::payload::{self, Extensions, NeedsNewer};
use namecast::{Address, AddressError, Bytes, Keypair, generate_key};

use super::network::Reach;
use super::page::Page;
use crate::rules::{World, WorldDefinition, WorldError};

/// A world, where its players are, and for a private world the key that lets the bearer in.
#[derive(Clone, Debug)]
pub struct Invite {
    pub(super) world: WorldDefinition,
    pub(super) gate: Option<Keypair>,
    /// As written, since some may have a scheme that only a later version knows.
    pub(super) addresses: Vec<String>,
    pub(super) lan: bool,
    pub(super) extensions: Extensions,
}

/// Text is not a usable invite.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InviteError {
    /// It is some other text.
    #[error("that is not an invite: one starts with `{}`", Invite::PREFIX)]
    Prefix,
    /// It was cut short or changed.
    #[error("the invite is damaged or cut short: ask for it again, and copy all of it")]
    Damaged,
    /// It would have this machine dial what no game needs.
    #[error(
        "an invite may hold only QUIC and WebSocket addresses, and at most {}",
        Invite::MAX_ADDRESSES
    )]
    Addresses,
    /// Its world is not playable, or it [needs a newer version](WorldError::needs_newer).
    #[error(transparent)]
    World(#[from] WorldError),
}

impl From<NeedsNewer> for InviteError {
    fn from(error: NeedsNewer) -> Self {
        Self::World(error.into())
    }
}

/// The world, the gate's secret, the addresses, and whether to look on the local network.
type Fields<W> = (W, Option<[u8; 32]>, Vec<String>, bool);

/// Starts a body that gives its version. Version 1 starts with the length of a name, never 0.
const VERSIONED: u8 = 0;
/// The latest version, which has room for extensions. It is a single byte.
const VERSION: u8 = 2;

impl Invite {
    /// What every invite starts with.
    pub const PREFIX: &str = "petri:";
    pub(crate) const MAX_ADDRESSES: usize = 8;

    /// Leads to a world that anyone who finds it may play in.
    pub fn open(world: World) -> Self {
        WorldDefinition::from(world).into()
    }

    /// Leads to a new world like `world`, in which only this invite's bearers may play, and
    /// whose messages only they can read.
    pub fn private(world: World) -> Self {
        Self::private_like(world.into())
    }

    /// The same, for a world that may have a mode.
    pub fn private_like(world: WorldDefinition) -> Self {
        let gate = generate_key();
        let world = world.sealed_with(gate.public());
        Self { gate: Some(gate), ..world.into() }
    }

    /// The world, without any extensions.
    pub fn world(&self) -> &World {
        self.world.world()
    }

    /// The world as its players have it.
    pub fn definition(&self) -> &WorldDefinition {
        &self.world
    }

    /// How its bearer gets to the other players.
    pub fn reach(&self) -> Reach {
        let peers = self.addresses.iter().filter_map(|text| text.parse().ok()).collect();
        Reach { peers, lan: self.lan, ..Reach::default() }
    }

    /// Its body, in the lowest version that can express it.
    fn encode(&self) -> Vec<u8> {
        let (secret, addresses) = (self.gate.as_ref().map(Keypair::secret), &self.addresses);
        let knows_all = self.reach().peers.len() == addresses.len();
        if knows_all && !self.world.is_extended() && self.extensions.is_empty() {
            return payload::encode(&(self.world(), secret, addresses, self.lan)).into();
        }
        let fields = payload::encode(&(self.world.to_bytes(), secret, addresses, self.lan));
        [&[VERSIONED, VERSION], &fields[..], self.extensions.as_bytes()].concat()
    }

    fn decode(body: &[u8]) -> Result<Self, InviteError> {
        let damaged = |_| InviteError::Damaged;
        let ((world, secret, addresses, lan), extensions) = match body {
            [VERSIONED, VERSION, rest @ ..] => {
                let ((world, secret, addresses, lan), extensions): (Fields<Bytes>, _) =
                    payload::decode_extended(rest).map_err(damaged)?;
                extensions.check(&[])?;
                let world = WorldDefinition::from_bytes(&world).map_err(damaged)?;
                ((world, secret, addresses, lan), extensions)
            }
            [VERSIONED, later, ..] if *later > VERSION => return Err(NeedsNewer::default().into()),
            _ => {
                let (world, secret, addresses, lan): Fields<World> =
                    payload::decode(body).map_err(damaged)?;
                ((world.into(), secret, addresses, lan), Extensions::default())
            }
        };
        Ok(Self { world, gate: secret.map(Keypair::from_secret), addresses, lan, extensions })
    }

    fn check_addresses(&self) -> Result<(), InviteError> {
        if self.addresses.len() > Self::MAX_ADDRESSES {
            return Err(InviteError::Addresses);
        }
        for text in &self.addresses {
            match text.parse::<Address>() {
                Ok(address) if address.is_quic() || address.is_websocket() => {}
                Ok(_) => return Err(InviteError::Addresses),
                Err(AddressError::Scheme(scheme)) => {
                    tracing::debug!(?scheme, "skipped an invite's address of an unknown scheme");
                }
                Err(_) => return Err(InviteError::Damaged),
            }
        }
        if !self.lan && !self.addresses.is_empty() && self.reach().peers.is_empty() {
            return Err(NeedsNewer::default().into());
        }
        Ok(())
    }
}

impl From<WorldDefinition> for Invite {
    /// Leads to a world that anyone who finds it may play in.
    fn from(world: WorldDefinition) -> Self {
        let (addresses, extensions) = Default::default();
        Self { world, gate: None, addresses, lan: false, extensions }
    }
}

impl Display for Invite {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&to_text(&self.encode()))
    }
}

impl FromStr for Invite {
    type Err = InviteError;

    /// Takes a link too: a page's URL, with an invite as its fragment. Ignores white space, which
    /// mail and chat programs put into long words.
    fn from_str(text: &str) -> Result<Self, InviteError> {
        let text: String = text.split_whitespace().collect();
        let link = text.split_once('#').filter(|(url, _)| Page::is_url(url));
        let bare = link.map_or(text.as_str(), |(_, fragment)| fragment);
        let encoded = bare.strip_prefix(Self::PREFIX).ok_or(InviteError::Prefix)?;
        let mut invite = Self::decode(&checked_body(encoded).ok_or(InviteError::Damaged)?)?;
        if let Some((url, _)) = link {
            let page = Page::of(url).map_err(|_| InviteError::Damaged)?;
            invite.addresses.insert(0, page.relay().to_string());
        }
        if invite.gate.as_ref().map(Keypair::public) != invite.world().gate {
            return Err(InviteError::Damaged);
        }
        invite.check_addresses()?;
        invite.world.check()?;
        Ok(invite)
    }
}

fn to_text(body: &[u8]) -> String {
    Invite::PREFIX.to_owned() + &BASE64URL_NOPAD.encode(&[body, &checksum(body)].concat())
}

fn checked_body(encoded: &str) -> Option<Vec<u8>> {
    let checked = BASE64URL_NOPAD.decode(encoded.as_bytes()).ok()?;
    let (body, sum) = checked.split_last_chunk()?;
    (*sum == checksum(body)).then(|| body.to_vec())
}

/// A changed figure would lead to a world of its own, in which nobody else ever appears.
fn checksum(body: &[u8]) -> [u8; 4] {
    let hash = blake3::hash(body);
    std::array::from_fn(|index| hash.as_bytes()[index])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn invite(addresses: &[&str]) -> Invite {
        let addresses = addresses.iter().map(|&text| text.to_owned()).collect();
        Invite { addresses, lan: true, ..Invite::private(World::default()) }
    }

    #[test]
    fn a_link_is_an_invite_by_way_of_its_pages_relay() {
        let invite = invite(&[]);
        let opened: Invite = format!("https://relay.example/#{invite}").parse().unwrap();
        assert_eq!(opened.world(), invite.world());
        assert_eq!(opened.reach().peers, ["wss://relay.example".parse().unwrap()]);
    }

    #[test]
    fn it_survives_being_wrapped_over_lines() {
        let invite = invite(&["relay.example", "[::1]:7000"]);
        let mut text = format!(" {invite}\n");
        text.insert_str(70, "\r\n  ");
        let read: Invite = text.parse().unwrap();
        assert_eq!((read.world(), read.reach()), (invite.world(), invite.reach()));
        assert_eq!(read.gate.unwrap().secret(), invite.gate.unwrap().secret());
    }

    #[test]
    fn any_cut_or_changed_character_is_noticed() {
        let text = invite(&["relay.example"]).to_string();
        for at in Invite::PREFIX.len()..text.len() {
            let mut changed = text.clone();
            changed.replace_range(at..=at, if &text[at..=at] == "A" { "B" } else { "A" });
            for bad in [&text[..at], &changed] {
                assert_eq!(bad.parse::<Invite>().unwrap_err(), InviteError::Damaged);
            }
        }
    }

    #[test]
    fn one_that_asks_for_the_unreasonable_is_refused() {
        let refusal = |invite: Invite| invite.to_string().parse::<Invite>().unwrap_err();
        assert_eq!(refusal(invite(&["unix:///run/other.sock"])), InviteError::Addresses);
        assert_eq!(refusal(invite(&["relay.example"; 9])), InviteError::Addresses);
        assert_eq!(refusal(Invite { gate: None, ..invite(&[]) }), InviteError::Damaged);
        let mut world = World::default();
        world.rules.speed = f64::NAN;
        assert!(matches!(refusal(Invite::open(world)), InviteError::World(_)));
    }

    /// An open invite to the default world, with parts after the world and after the invite.
    fn extended(world_parts: &[u8], parts: &[u8]) -> Invite {
        let world = [&payload::encode(&World::default()), world_parts].concat();
        let extensions = Extensions::from_bytes(parts).unwrap();
        Invite { extensions, ..WorldDefinition::from_bytes(&world).unwrap().into() }
    }

    #[test]
    fn todays_invite_is_written_in_version_1() {
        let addresses = vec!["quic://relay.example:6367".to_owned()];
        let body = payload::encode(&(World::default(), None::<[u8; 32]>, &addresses, false));
        assert_eq!(Invite { addresses, ..extended(b"", b"") }.to_string(), to_text(&body));
    }

    #[test]
    fn a_new_private_world_is_sealed_and_the_releases_is_read_as_it_was() {
        let gate = Keypair::from_secret([1; 32]);
        let world = World { gate: Some(gate.public()), ..World::default() };
        let released = to_text(&payload::encode(&(world, Some(gate.secret()), &[""; 0][..], true)));
        for (text, is_sealed) in [(released, false), (invite(&[]).to_string(), true)] {
            let read: Invite = text.parse().unwrap();
            assert_eq!((read.definition().is_sealed(), read.to_string()), (is_sealed, text));
        }
    }

    #[test]
    fn what_may_be_skipped_is_passed_on_as_it_came() {
        let mixed = Invite { lan: false, ..invite(&["warp://relay", "relay.example"]) };
        assert_eq!(mixed.reach().peers, ["relay.example".parse().unwrap()]);
        let on_lan = invite(&["warp://relay"]);
        for invite in [extended(b"\x80\x01a", b""), extended(b"", b"\x80\x01b"), mixed, on_lan] {
            assert_eq!(invite.encode()[..2], [0, 2]);
            let read: Invite = invite.to_string().parse().unwrap();
            assert_eq!((read.to_string(), read.world), (invite.to_string(), invite.world));
        }
    }

    #[test]
    fn what_cannot_be_skipped_needs_a_newer_version() {
        let padding = [&b"\x80\xfd\x04\x00"[..], &[0; 0x400]].concat();
        for text in [
            extended(b"\x81\x00", b"").to_string(),
            extended(b"", b"\x81\x00").to_string(),
            extended(&padding, b"").to_string(),
            Invite { lan: false, ..invite(&["warp://relay"]) }.to_string(),
            to_text(b"\x00\x03anything"),
        ] {
            let error = text.parse::<Invite>().unwrap_err();
            assert_eq!(error.to_string(), "this needs a newer Namecast");
        }
    }

    proptest! {
        #[test]
        fn no_body_panics_the_reader(at in 0..200usize, noise in any::<Vec<u8>>()) {
            for parts in [&b""[..], b"\x80\x01a"] {
                let mut body = extended(parts, parts).encode();
                body.iter_mut().skip(at).zip(&noise).for_each(|(byte, &noise)| *byte = noise);
                if let Ok(invite) = to_text(&body).parse::<Invite>() {
                    prop_assert_eq!(invite.world().check(), Ok(()));
                }
            }
        }
    }
}
