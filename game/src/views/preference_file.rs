//! The file that keeps a player's choices.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tracing::warn;

use super::preferences::Preferences;
use super::settings::Settings;
use crate::session::Entrant;

/// Preferences, and the file that keeps them.
#[derive(Debug, Default)]
pub struct PreferenceFile {
    /// The choices as they are now.
    pub chosen: Preferences,
    pub(super) settings: Settings,
    /// It is not remembered.
    party: Option<String>,
    stored: Preferences,
    path: Option<PathBuf>,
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
                chosen: stored.clone(),
                settings: Settings::default(),
                party: None,
                stored,
                path: Some(path.to_owned()),
            },
            Err(error) => {
                warn!("mend or delete {} to have choices remembered: {error}", path.display());
                Self::default()
            }
        }
    }

    /// Sets the party that the player is in, for this run.
    pub fn set_party(&mut self, name: Option<String>) {
        self.party = name;
    }

    pub(super) fn entrant(&self) -> Entrant {
        Entrant { party: self.party.clone(), ..self.chosen.entrant() }
    }

    /// Writes the choices if they have changed. Failing to is no reason to stop a game.
    pub(super) fn save(&mut self) {
        if let Some(path) = self.path.as_ref().filter(|_| self.chosen != self.stored) {
            if let Err(error) = write(path, &self.chosen) {
                warn!("cannot remember your choices in {}: {error}", path.display());
            }
            self.stored = self.chosen.clone();
        }
    }
}

impl Drop for PreferenceFile {
    fn drop(&mut self) {
        self.save();
    }
}

fn read(path: &Path) -> io::Result<Preferences> {
    match fs::read_to_string(path) {
        Ok(text) => toml::from_str(&text).map_err(io::Error::other),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Preferences::default()),
        Err(error) => Err(error),
    }
}

fn write(path: &Path, preferences: &Preferences) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, toml::to_string(preferences).map_err(io::Error::other)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_read_is_left_as_it_is() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "nickname = ").unwrap();
        let mut preferences = PreferenceFile::at(file.path());
        preferences.chosen.bots += 1;
        preferences.save();
        assert_eq!(fs::read_to_string(&file).unwrap(), "nickname = ");
    }
}
