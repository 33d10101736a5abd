//! The pellets of a region's state in fewer bytes, for worlds that have many.

use serde::{Deserialize, Serialize};

use super::identity::PlayerId;
use super::item::{Item, Reply};
use super::state::{MAX_REPLIES, RegionState};
use crate::rules::{Mass, Region};

/// What stands for a state's pellets, and for its grants of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PackedPellets {
    region: Region,
    mass: Mass,
    /// The pellets granted to each player.
    grants: Vec<(PlayerId, Vec<u16>)>,
    /// A bit for each pellet, lowest first, that is set if it is eaten. It is left empty if the
    /// state's gaps are shorter.
    eaten: Vec<u8>,
}

impl PackedPellets {
    pub(super) const EXTENSION: u64 = 175;

    /// Takes them out of the `state` of `region`, whose pellets have `mass`.
    pub(crate) fn take(state: &mut RegionState, region: Region, mass: Mass) -> Self {
        let mut packed = Self { region, mass, grants: Vec::new(), eaten: Vec::new() };
        state.replies.retain(|reply| {
            let Item::Pellet(_, index) = reply.item else { return true };
            match packed.grants.iter_mut().find(|(player, _)| *player == reply.to) {
                Some((_, indices)) => indices.push(index),
                None => packed.grants.push((reply.to, vec![index])),
            }
            false
        });
        let bytes = state.eaten_pellets().last().map_or(0, |last| usize::from(last) / 8 + 1);
        if bytes < state.pellet_gaps.len() {
            packed.eaten = vec![0; bytes];
            state.eaten_pellets().for_each(|it| packed.eaten[usize::from(it) / 8] |= 1 << (it % 8));
            state.pellet_gaps.clear();
        }
        packed
    }

    /// Puts them back.
    pub(super) fn restore(self, state: &mut RegionState) {
        let Self { region, mass, grants, eaten } = self;
        let replies = grants.into_iter().flat_map(|(to, indices)| {
            indices.into_iter().map(move |it| Reply {
                to,
                item: Item::Pellet(region, it),
                mass: Some(mass),
            })
        });
        state.replies.extend(replies.take(MAX_REPLIES));
        if !eaten.is_empty() {
            let bits = eaten.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1));
            let indices =
                (0..u16::MAX).zip(bits).filter_map(|(index, is_set)| is_set.then_some(index));
            state.pellet_gaps = RegionState::gaps(indices);
        }
    }
}
