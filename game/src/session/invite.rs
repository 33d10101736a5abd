//! One pasteable string that leads to a game.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use data_encoding::BASE64URL_NOPAD;
use namecast::{Address, Keypair, generate_key, payload};

use super::network::Reach;
use crate::rules::{World, WorldError};

/// A world, where its players are, and for a private world the key that lets the bearer in.
#[derive(Clone, Debug)]
pub struct Invite {
    pub(super) world: World,
    pub(super) gate: Option<Keypair>,
    pub(super) addresses: Vec<Address>,
    pub(super) lan: bool,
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
    #[error("an invite may hold only QUIC addresses, and at most {}", Invite::MAX_ADDRESSES)]
    Addresses,
    /// Its world is not playable.
    #[error(transparent)]
    World(#[from] WorldError),
}

type Fields = (World, Option<[u8; 32]>, Vec<Address>, bool);

impl Invite {
    /// What every invite starts with.
    pub const PREFIX: &str = "petri:";
    pub(super) const MAX_ADDRESSES: usize = 8;

    /// Leads to a world that anyone who finds it may play in.
    pub fn open(world: World) -> Self {
        Self { world, gate: None, addresses: Vec::new(), lan: false }
    }

    /// Leads to a new world like `world`, in which only this invite's bearers may play.
    pub fn private(world: World) -> Self {
        let gate = generate_key();
        let world = World { gate: Some(gate.public()), ..world };
        Self { gate: Some(gate), ..Self::open(world) }
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// How its bearer gets to the other players.
    pub fn reach(&self) -> Reach {
        Reach { peers: self.addresses.clone(), lan: self.lan, ..Reach::default() }
    }
}

impl Display for Invite {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let secret = self.gate.as_ref().map(Keypair::secret);
        let fields: Fields = (self.world.clone(), secret, self.addresses.clone(), self.lan);
        let body = payload::encode(&fields);
        let checked = [&body[..], &checksum(&body)].concat();
        write!(f, "{}{}", Self::PREFIX, BASE64URL_NOPAD.encode(&checked))
    }
}

impl FromStr for Invite {
    type Err = InviteError;

    /// Ignores white space, which mail and chat programs put into long words.
    fn from_str(text: &str) -> Result<Self, InviteError> {
        let text: String = text.split_whitespace().collect();
        let encoded = text.strip_prefix(Self::PREFIX).ok_or(InviteError::Prefix)?;
        let (world, secret, addresses, lan) = fields(encoded).ok_or(InviteError::Damaged)?;
        let gate = secret.map(Keypair::from_secret);
        if gate.as_ref().map(Keypair::public) != world.gate {
            return Err(InviteError::Damaged);
        }
        if addresses.len() > Self::MAX_ADDRESSES || !addresses.iter().all(Address::is_quic) {
            return Err(InviteError::Addresses);
        }
        world.check()?;
        Ok(Self { world, gate, addresses, lan })
    }
}

fn fields(encoded: &str) -> Option<Fields> {
    let checked = BASE64URL_NOPAD.decode(encoded.as_bytes()).ok()?;
    let (body, sum) = checked.split_last_chunk()?;
    (*sum == checksum(body)).then(|| payload::decode(body).ok())?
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
        let addresses = addresses.iter().map(|text| text.parse().unwrap()).collect();
        Invite { addresses, lan: true, ..Invite::private(World::default()) }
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

    proptest! {
        #[test]
        fn no_body_panics_the_reader(at in 0..200usize, noise in any::<Vec<u8>>()) {
            let fields: Fields = (World::default(), None, Vec::new(), false);
            let mut body = payload::encode(&fields).to_vec();
            body.iter_mut().skip(at).zip(noise).for_each(|(byte, noise)| *byte = noise);
            body.extend(checksum(&body));
            if let Ok(invite) = format!("petri:{}", BASE64URL_NOPAD.encode(&body)).parse::<Invite>() {
                prop_assert_eq!(invite.world.check(), Ok(()));
            }
        }
    }
}
