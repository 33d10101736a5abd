//! The file that keeps a player's choices.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use tracing::warn;

use super::choices::Choices;
use super::preferences::Preferences;
use super::settings::Settings;
use crate::session::Entrant;

/// Preferences, and the file that keeps them.
#[derive(Debug, Default)]
pub struct PreferenceFile {
    /// The choices as they are now.
    pub chosen: Preferences,
    pub(super) choices: Choices,
    pub(super) settings: Settings,
    /// It is not remembered.
    pub(super) party: String,
    stored: Contents,
    path: Option<PathBuf>,
}

#[derive(Debug, Default, PartialEq, Serialize)]
struct Contents {
    #[serde(flatten)]
    chosen: Preferences,
    #[serde(flatten)]
    choices: Choices,
    settings: Settings,
}

impl PreferenceFile {
    /// The file in this user's configuration folder.
    pub fn of_user() -> Self {
        let folders = directories::ProjectDirs::from("", "", "petri");
        folders.map_or_else(Self::default, |it| Self::at(&it.config_dir().join("preferences.toml")))
    }

    /// The file at `path`, which need not exist. One that cannot be read is never overwritten.
    pub fn at(path: &Path) -> Self {
        match read(path) {
            Ok(stored) => Self {
                chosen: stored.chosen.clone(),
                choices: stored.choices,
                settings: stored.settings.clone(),
                party: String::new(),
                stored,
                path: Some(path.to_owned()),
            },
            Err(error) => {
                warn!("mend or delete {} to have choices remembered: {error}", path.display());
                Self::default()
            }
        }
    }

    /// Sets the party to the one that `link` names, if it names one.
    pub fn adopt_party(&mut self, link: &str) {
        self.set_party(super::party::of_link(link));
    }

    /// Sets the party that the player is in, for this run.
    pub fn set_party(&mut self, name: Option<String>) {
        self.party = name.unwrap_or_default();
    }

    pub(super) fn entrant(&self) -> Entrant {
        self.chosen.entrant(&self.choices, &self.party)
    }

    /// Writes the choices if they have changed. Failing to is no reason to stop a game.
    pub(super) fn save(&mut self) {
        let (chosen, settings) = (self.chosen.clone(), self.settings.clone());
        let contents = Contents { chosen, choices: self.choices, settings };
        if let Some(path) = self.path.as_ref().filter(|_| contents != self.stored) {
            if let Err(error) = write(path, &contents) {
                warn!("cannot remember your choices in {}: {error}", path.display());
            }
            self.stored = contents;
        }
    }
}

impl Drop for PreferenceFile {
    fn drop(&mut self) {
        self.save();
    }
}

fn read(path: &Path) -> io::Result<Contents> {
    match fs::read_to_string(path) {
        Ok(text) => parse(&text).map_err(io::Error::other),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Contents::default()),
        Err(error) => Err(error),
    }
}

/// Each part is read by itself, since an error in a flattened one would not name its line.
fn parse(text: &str) -> Result<Contents, toml::de::Error> {
    #[derive(Deserialize)]
    struct Tables {
        #[serde(default)]
        settings: Settings,
    }

    let Tables { settings } = toml::from_str(text)?;
    Ok(Contents { chosen: toml::from_str(text)?, choices: toml::from_str(text)?, settings })
}

fn write(path: &Path, contents: &Contents) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, toml::to_string(contents).map_err(io::Error::other)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bots::Strength;
    use crate::netcode::{Colour, Team};
    use crate::views::choices::{Named, PresetName};

    const RELEASED: &str = "nickname = \"Ada\"\ncolour = 234\ndark = false\nbots = 3\n\
                            relay = \"relay.example\"\npublic_address = \"203.0.113.7\"\n";

    fn file_with(text: &str) -> tempfile::NamedTempFile {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        file
    }

    #[test]
    fn a_released_file_opens_whole_however_it_was_saved() {
        let chosen = Preferences {
            nickname: "Ada".into(),
            colour: Colour(234),
            dark: false,
            bots: 3,
            relay: "relay.example".into(),
            public_address: "203.0.113.7".into(),
        };
        let expected = Contents { chosen, ..Contents::default() };
        assert_eq!(parse(RELEASED).unwrap(), expected);
        assert_eq!(
            parse(&format!("\u{feff}{}", RELEASED.replace('\n', "\r\n"))).unwrap(),
            expected
        );
    }

    #[test]
    fn a_colour_counts_as_picked_unless_it_is_the_released_default() {
        let colour = |text| PreferenceFile::at(file_with(text).path()).entrant().colour;
        assert_eq!(["", "colour = 142", RELEASED].map(colour), [None, None, Some(Colour(234))]);
    }

    #[test]
    fn what_is_saved_is_read_again_but_for_the_party() {
        let file = file_with(RELEASED);
        let mut first = PreferenceFile::at(file.path());
        first.choices = Choices {
            world: PresetName::all().last().unwrap(),
            skin: Some(11),
            team: Option::<Team>::all().last().unwrap(),
            strength: Some(Strength::Hard),
        };
        first.set_party(Some("owls".into()));
        first.save();
        let second = PreferenceFile::at(file.path());
        assert_eq!((&second.chosen, second.choices), (&first.chosen, first.choices));
        assert_eq!(second.entrant(), Entrant { party: None, ..first.entrant() });
    }

    #[test]
    fn a_file_that_cannot_be_read_is_left_as_it_is_and_the_error_names_the_line() {
        for (line, cause) in [
            ("nickname = ", "string"),
            ("world = 'lake'", "\"lake\" is not one of agar, teams, rounds, dish"),
            ("team = 'green'", "any, red, blue, yellow"),
            ("strength = 3", "expected a string"),
            ("skin = 12", "from 0 to 11"),
            ("settings = 1", "invalid type"),
        ] {
            let text = format!("dark = true\n{line}");
            let error = parse(&text).unwrap_err().to_string();
            assert!(error.contains("line 2") && error.contains(cause), "{error}");
            let file = file_with(&text);
            PreferenceFile::at(file.path()).chosen.bots += 1;
            assert_eq!(fs::read_to_string(&file).unwrap(), text);
        }
    }
}
