//! What a player does with an entry of the board, a roster or its party.

use namecast::collection::Change;
use namecast::{Context, SliceHash};
use tracing::debug;

use super::Engine;
use crate::netcode::local::Local;
use crate::netcode::player::notices::News;
use crate::netcode::wire::{
    Ballot, Card, DecodeError, MAX_CHAT, Message, Origin, PlayerId, Presence, Score, TeamLine,
    plain_text,
};
use crate::rules::Mass;

impl Engine {
    pub(crate) fn on_synced(&mut self, local: &Local, slice: SliceHash) {
        self.leaderboard.synced |= slice == local.board;
        self.party.iter_mut().for_each(|party| party.synced |= slice == party.slice);
        self.regions.on_synced(slice);
    }

    pub(crate) fn on_change(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        slice: SliceHash,
        change: &Change,
    ) {
        let (author, path) = (change.author, &change.path);
        if self.fair_play.is_convicted(&author) {
            debug!(%author, "ignored an entry of a convicted player");
        } else if slice == local.board {
            self.on_board(cx, local, change);
        } else if path == Card::PATH && self.party.as_ref().is_some_and(|it| it.slice == slice) {
            let mut card = self.read_entry(local, change);
            card.iter_mut().for_each(|card| note_card(cx, local, change, card));
            self.party.iter_mut().for_each(|party| party.set(cx, local, author, card.take()));
        } else if path == Presence::PATH {
            self.on_presence(cx, local, slice, change);
        } else {
            debug!(%author, ?path, "ignored a roster's entry at an unknown path");
        }
    }

    fn on_board(&mut self, cx: &mut Context<'_>, local: &Local, change: &Change) {
        let author = PlayerId::of(&change.author);
        match change.path.as_str() {
            Score::PATH => self.on_score(cx, local, change),
            Ballot::PATH => {
                let ballot = self.read_entry::<Ballot>(local, change);
                self.rounds.on_ballot(
                    author,
                    ballot.filter(|it| !self.fair_play.has_convicted(it.winner)),
                );
            }
            TeamLine::PATH => {
                // A line that was there before this player came is no longer part of a conversation.
                if self.leaderboard.synced
                    && author != local.id
                    && local.world.are_team_mates(author, local.id)
                    && let Some(TeamLine { profile, text }) = self.read_entry(local, change)
                {
                    let from = local.world.in_team_colour(author, profile);
                    self.notices.report(News::TeamChat { from, text: plain_text(&text, MAX_CHAT) });
                }
            }
            _ => {
                let accusation = (change, self.read_entry(local, change));
                let conviction = self.fair_play.on_accusation(cx, local, &self.peers, accusation);
                self.remove_cheat(cx, conviction);
            }
        }
    }

    fn on_score(&mut self, cx: &mut Context<'_>, local: &Local, change: &Change) {
        let (id, mut score) =
            (PlayerId::of(&change.author), self.read_entry::<Score>(local, change));
        score.iter_mut().for_each(|score| note_card(cx, local, change, &mut score.card));
        // The death of a followed player shows in its snapshots.
        if let Some(Score { card, eaten_by: Some(eater), mass: Mass::ZERO, .. }) = score.clone()
            && self.leaderboard.get(id).is_some()
            && self.peers.track(id).is_none()
        {
            self.notices.report(News::Kill {
                eater,
                prey: card.profile,
                eater_id: None,
                prey_id: id,
            });
        }
        self.leaderboard.set(cx, local, change.author, score);
    }

    /// The value that `change` writes. One that cannot be read counts as removed.
    fn read_entry<M: Message>(&mut self, local: &Local, change: &Change) -> Option<M> {
        let origin = Origin::Entry(change.author, &change.path);
        let Some(value) = local.world.open(origin, change.entry.as_ref()?.value()?) else {
            debug!(author = %change.author, "ignored an entry that is not sealed for this world");
            return None;
        };
        match M::decode(&value) {
            Ok(message) => return Some(message),
            Err(DecodeError::NeedsNewer(error)) => self.notices.ignored_newer(change.author, error),
            Err(error) => debug!(author = %change.author, %error, "ignored an entry"),
        }
        None
    }

    fn on_presence(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        slice: SliceHash,
        change: &Change,
    ) {
        let (key, id) = (change.author, PlayerId::of(&change.author));
        let mut presence = self.read_entry::<Presence>(local, change);
        if let Some(Presence { card, .. }) = &mut presence {
            note_card(cx, local, change, card);
            // It may have changed its colour between two lives.
            self.peers.get_mut(id).into_iter().for_each(|peer| peer.profile = card.profile.clone());
        }
        // A player that has started again replaces its old self.
        if let Some(entry) = self.regions.on_presence(cx, local, (slice, key), presence)
            && entry.has_pinged()
            && self.peers.get(id).is_some_and(|peer| peer.feed.run() != entry.presence.card.run)
        {
            let card = entry.presence.card.clone();
            self.peers.unfollow(cx, id);
            self.follow(cx, local, key, &card);
        }
    }
}

/// Gives the `card` in `change` its team's colour, and copies it to any recording.
fn note_card(cx: &Context<'_>, local: &Local, change: &Change, card: &mut Card) {
    card.profile = local.world.in_team_colour(PlayerId::of(&change.author), card.profile.clone());
    local.tap.card(cx.now(), change.author, card);
}
