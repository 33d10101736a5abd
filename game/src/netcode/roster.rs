//! Who has been in a region lately, as its collection tells it.

use std::collections::BTreeMap;

use namecast::{Instant, PublicKey};

use super::identity::{PlayerId, Tag};
use super::wire::{Presence, Term};

/// The most players that one region lists.
const MAX_MEMBERS: usize = 4096;

/// A player's fitness to keep a region: its declared capacity, then a hash.
pub(super) type Rank = (u8, [u8; 32]);

/// The other players with an entry in a region's collection.
#[derive(Debug, Default)]
pub(super) struct Roster {
    members: BTreeMap<PlayerId, Member>,
    /// Whose claim to keep the region is the highest.
    leader: Option<PlayerId>,
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub key: PublicKey,
    pub presence: Presence,
    pub rank: Rank,
    /// When it last asked for the keeper's attention, unless it has had it since.
    pub knocked: Option<Instant>,
}

impl Member {
    pub(super) fn id(&self) -> PlayerId {
        PlayerId::of(&self.key)
    }

    /// Its key, and the node that speaks for it on a panel.
    pub(super) fn voice(&self) -> (PublicKey, PlayerId) {
        (self.key, self.presence.card.node)
    }

    /// What its claim to keep the region is worth, if it makes one.
    pub(super) fn standing(&self) -> Option<(u32, Rank)> {
        Some((self.presence.term?.epoch, self.rank))
    }
}

impl Roster {
    /// Adds or replaces a member. A mere renewal changes nothing.
    pub(super) fn set(&mut self, member: Member) {
        let id = member.id();
        match self.members.get(&id) {
            Some(known) if known.presence == member.presence || known.key != member.key => return,
            None if self.members.len() >= MAX_MEMBERS => return,
            _ => {}
        }
        let matters = member.presence.term.is_some() || self.leader == Some(id);
        self.members.insert(id, member);
        if matters {
            self.find_leader();
        }
    }

    pub(super) fn remove(&mut self, key: &PublicKey) {
        let id = PlayerId::of(key);
        if self.get(id).is_some_and(|member| member.key == *key) {
            self.members.remove(&id);
            self.find_leader();
        }
    }

    /// Forgets the leader's claim.
    pub(super) fn depose(&mut self) {
        if let Some(member) = self.leader.and_then(|id| self.members.get_mut(&id)) {
            member.presence.term = None;
        }
        self.find_leader();
    }

    pub(super) fn get(&self, id: PlayerId) -> Option<&Member> {
        self.members.get(&id)
    }

    /// The members whose keys start with `tag`: nearly always one.
    pub(super) fn tagged(&self, tag: Tag) -> impl Iterator<Item = &Member> {
        self.members.range(PlayerId::all_with(tag)).map(|(_, member)| member)
    }

    pub(super) fn members(&self) -> impl ExactSizeIterator<Item = &Member> {
        self.members.values()
    }

    pub(super) fn members_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        self.members.values_mut()
    }

    /// The member with the highest claim to keep the region, and that claim.
    pub(super) fn leader(&self) -> Option<(&Member, Term)> {
        let member = self.get(self.leader?)?;
        Some((member, member.presence.term?))
    }

    fn find_leader(&mut self) {
        let claims = self.members.iter().filter_map(|(&id, member)| Some((member.standing()?, id)));
        self.leader = claims.max().map(|(_, id)| id);
    }
}
