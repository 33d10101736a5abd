//! Which key does what.

use std::collections::BTreeMap;

use eframe::egui::{Event, InputState, Key};
use serde::{Deserialize, Serialize};
use tracing::warn;

/// Something that a key can be bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::views) enum Action {
    Split,
    Eject,
    Chat,
    TeamChat,
    Again,
    Watch,
    Mute,
    Network,
}

impl Action {
    pub(super) const ALL: [Self; 8] = [
        Self::Split,
        Self::Eject,
        Self::Chat,
        Self::TeamChat,
        Self::Again,
        Self::Watch,
        Self::Mute,
        Self::Network,
    ];

    pub(super) fn label(self) -> &'static str {
        self.details().1
    }

    /// Its name in a file, its name on the screen, and its usual key.
    fn details(self) -> (&'static str, &'static str, Key) {
        match self {
            Self::Split => ("split", "Split", Key::Space),
            Self::Eject => ("eject", "Eject", Key::W),
            Self::Chat => ("chat", "Chat", Key::Enter),
            Self::TeamChat => ("team_chat", "Team chat", Key::T),
            Self::Again => ("play_again", "Play again", Key::Enter),
            Self::Watch => ("watch", "Watch", Key::V),
            Self::Mute => ("mute", "Mute", Key::M),
            Self::Network => ("network", "Network view", Key::F3),
        }
    }

    /// Between lives "play again" goes before the chat, so those two can share a key.
    fn clashes_with(self, other: Self) -> bool {
        self != other
            && !matches!((self, other), (Self::Again, Self::Chat) | (Self::Chat, Self::Again))
    }
}

/// The keys by their names, as they are stored.
type Names = BTreeMap<String, String>;

/// A key for each action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Names", into = "Names")]
pub(in crate::views) struct Keys {
    bound: [Key; Action::ALL.len()],
    /// What was stored and cannot be used. It is stored again, so that a typo can be mended.
    unusable: Names,
}

impl Default for Keys {
    fn default() -> Self {
        Self { bound: Action::ALL.map(|action| action.details().2), unusable: Names::new() }
    }
}

impl Keys {
    /// The name of the key for `action`.
    pub(in crate::views) fn name(&self, action: Action) -> &'static str {
        self.key(action).name()
    }

    pub(in crate::views) fn key(&self, action: Action) -> Key {
        self.bound[action as usize]
    }

    /// Whether the key for `action` has just gone down. A held key's repeats do not count.
    pub(in crate::views) fn pressed(&self, input: &InputState, action: Action) -> bool {
        pressed_keys(input).any(|key| key == self.key(action))
    }

    /// Escape is for the menu, and Tab for moving between buttons.
    pub(super) fn can_bind(key: Key) -> bool {
        !matches!(key, Key::Escape | Key::Tab)
    }

    /// Gives `key` to `action`. Whatever had it is returned, and takes the action's old key, or a
    /// free one if that would clash too.
    pub(super) fn bind(&mut self, action: Action, key: Key) -> Vec<Action> {
        let old = std::mem::replace(&mut self.bound[action as usize], key);
        self.unusable.remove(action.details().0);
        let displaced: Vec<_> = self.rivals(action, key).collect();
        for &other in &displaced {
            let usual = Action::ALL.map(|action| action.details().2);
            let mut spare = [old].into_iter().chain(usual).chain([Key::Q]);
            let free = spare.find(|&key| self.rivals(other, key).next().is_none());
            self.bound[other as usize] = free.unwrap_or(old);
            self.unusable.remove(other.details().0);
        }
        displaced
    }

    /// What is wrong with the stored keys, a sentence for each.
    pub(super) fn problems(&self) -> impl Iterator<Item = String> {
        self.unusable.iter().filter_map(|(action, name)| {
            let action = Action::ALL.into_iter().find(|it| it.details().0 == action)?;
            let (label, key) = (action.label(), self.name(action));
            let fault =
                if key_called(name).is_some() { "taken" } else { "no key that can be bound" };
            let name: String = name.chars().take(20).collect();
            Some(format!("{name:?} is {fault}, so {label} is on {key}."))
        })
    }

    fn rivals(&self, action: Action, key: Key) -> impl Iterator<Item = Action> {
        Action::ALL.into_iter().filter(move |&it| it.clashes_with(action) && self.key(it) == key)
    }
}

pub(super) fn pressed_keys(input: &InputState) -> impl Iterator<Item = Key> {
    input.events.iter().filter_map(|event| match event {
        Event::Key { key, pressed: true, repeat: false, .. } => Some(*key),
        _ => None,
    })
}

fn key_called(name: &str) -> Option<Key> {
    let name = name.trim();
    let key = Key::ALL.iter().copied().find(|key| key.name().eq_ignore_ascii_case(name));
    key.or(Key::from_name(name)).filter(|&key| Keys::can_bind(key))
}

impl From<Names> for Keys {
    fn from(names: Names) -> Self {
        let wanted = |action: Action| key_called(names.get(action.details().0)?);
        let mut keys = Self::default();
        for (action, key) in Action::ALL.into_iter().filter_map(|it| Some((it, wanted(it)?))) {
            keys.bind(action, key);
        }
        let used = Action::ALL.into_iter().filter(|&it| wanted(it) == Some(keys.key(it)));
        let used: Vec<_> = used.map(|action| action.details().0).collect();
        keys.unusable = names.into_iter().filter(|(it, _)| !used.contains(&it.as_str())).collect();
        keys.problems().for_each(|problem| warn!("{problem}"));
        keys
    }
}

impl From<Keys> for Names {
    fn from(keys: Keys) -> Self {
        let name = |action: Action| (action.details().0.to_owned(), keys.name(action).to_owned());
        Action::ALL.map(name).into_iter().chain(keys.unusable).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn taking_another_actions_key_swaps_the_two() {
        let mut keys = Keys::default();
        assert_eq!(keys.bind(Action::Split, Key::W), [Action::Eject]);
        assert_eq!([Action::Split, Action::Eject].map(|it| keys.name(it)), ["W", "Space"]);
    }

    #[test]
    fn a_bad_name_costs_only_its_own_key_and_is_reported_and_kept() {
        let text = "split = 'Spcae'\neject = 'e'\nmute = 'Escape'\ndash = 'D'\nwatch = 'tab'";
        let keys: Keys = toml::from_str(text).unwrap();
        assert_eq!([Action::Split, Action::Eject].map(|it| keys.name(it)), ["Space", "E"]);
        let problems: Vec<_> = keys.problems().collect();
        assert_eq!(problems.len(), 3);
        assert_eq!(problems[1], "\"Spcae\" is no key that can be bound, so Split is on Space.");
        let stored = Names::from(keys);
        assert_eq!([&stored["split"], &stored["dash"]], ["Spcae", "D"]);
    }

    #[test]
    fn a_key_that_is_stored_for_two_actions_goes_to_one_and_that_is_reported() {
        let keys: Keys = toml::from_str("split = 'E'\neject = 'E'").unwrap();
        assert_eq!(keys.problems().collect::<Vec<_>>(), ["\"E\" is taken, so Split is on W."]);
    }

    proptest! {
        #[test]
        fn no_order_of_bindings_makes_a_clash_or_is_stored_wrongly(
            steps in prop::collection::vec((0..8_usize, 0..9_usize), 0..20),
        ) {
            let mut keys = Keys::default();
            for (action, key) in steps {
                let key = Action::ALL.get(key).map_or(Key::Q, |it| it.details().2);
                keys.bind(Action::ALL[action], key);
                prop_assert_eq!(keys.key(Action::ALL[action]), key);
            }
            prop_assert!(Action::ALL.iter().all(|&it| keys.rivals(it, keys.key(it)).count() == 0));
            prop_assert_eq!(Keys::from(Names::from(keys.clone())), keys);
        }
    }
}
