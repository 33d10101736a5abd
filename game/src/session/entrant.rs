//! What a person chooses before playing.

use namecast::{Keypair, generate_key};

use crate::netcode::{Colour, PlayerId, Team, party_number};
use crate::rules::Mode;

/// A person who is about to play. Whatever is left open is chosen for them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Entrant {
    /// Their nickname.
    pub name: String,
    /// Their colour. Without one they get a colour that nobody around has.
    pub colour: Option<Colour>,
    /// Their skin, below [`PlayerId::SKINS`].
    pub skin: Option<u8>,
    /// Their team, in a world that has it, unless they are in a party.
    pub team: Option<Team>,
    /// The name of their party, which starts each life together and plays in one team.
    pub party: Option<String>,
}

impl Entrant {
    /// A new key that has their team and skin, both of which follow from the key.
    pub(super) fn key(&self, mode: Mode) -> Keypair {
        let teams: Vec<_> = Team::in_mode(mode).collect();
        let team = match &self.party {
            Some(name) => {
                party_number(name).checked_rem(teams.len() as u64).map(|it| teams[it as usize])
            }
            None => self.team.filter(|team| teams.contains(team)),
        };
        loop {
            let key = generate_key();
            let id = PlayerId::of(&key.public());
            if team.is_none_or(|team| id.team(mode) == Some(team))
                && self.skin.is_none_or(|skin| id.skin() == skin % PlayerId::SKINS)
            {
                return key;
            }
        }
    }
}
