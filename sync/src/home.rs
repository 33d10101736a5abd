//! The folder where a node keeps its keys.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use data_encoding::HEXLOWER_PERMISSIVE;
use namecast_names::{Keypair, PublicKey};

use crate::key::generate_key;

pub(crate) const KEY_FOLDER: &str = "keys";
const NODE_KEY: &str = "node.secret";
const DEFAULT_KEY: &str = "default";
const LONGEST_KEY_NAME: usize = 64;

/// A folder for keys, the store and the daemon's sockets.
///
/// Keys are files that only their owner can read, in a `keys` folder that only the owner can
/// enter. Any number of programs may use one home's keys at once.
#[derive(Clone, Debug)]
pub struct Home {
    path: PathBuf,
}

/// Why a home or one of its keys cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HomeError {
    /// The file system refused.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A key's file holds something else. It is left as it is.
    #[error("{} is not a key: restore it from a backup, or remove it to get a new key", .0.display())]
    Damaged(PathBuf),
    /// The text cannot name a key.
    #[error("{0:?} cannot name a key: use 1 to {LONGEST_KEY_NAME} letters, digits, '-' or '_'")]
    BadName(String),
    /// A key of that name was made before. It is never replaced.
    #[error("there is already a key called {0:?}: choose another name")]
    Exists(String),
}

impl Home {
    /// Opens the home at `path`, creating it if need be.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, HomeError> {
        let path = path.as_ref();
        let home = Self { path: std::path::absolute(path).map_err(at(path))? };
        let keys = home.key_folder();
        create_private_folder(&keys).map_err(at(&keys))?;
        #[cfg(unix)]
        if let Err(error) = close_to_others(&keys) {
            tracing::warn!("other users may be able to read {}: {error}", keys.display());
        }
        Ok(home)
    }

    /// The folder, as an absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where this home's daemon takes NDN clients.
    pub fn socket(&self) -> PathBuf {
        self.path.join("namecast.sock")
    }

    /// The key that names this home's daemon on links, made on first use.
    pub fn node_key(&self) -> Result<Keypair, HomeError> {
        load_or_create(&self.key_folder().join(NODE_KEY))
    }

    /// The author key called `default`, made on first use.
    pub fn author_key(&self) -> Result<Keypair, HomeError> {
        self.key(DEFAULT_KEY)
    }

    /// The author key called `name`, made on first use.
    pub fn key(&self, name: &str) -> Result<Keypair, HomeError> {
        load_or_create(&self.key_file(name)?)
    }

    /// The author key called `name`, if there is one.
    pub fn find_key(&self, name: &str) -> Result<Option<Keypair>, HomeError> {
        load(&self.key_file(name)?)
    }

    /// Makes an author key under a name that is not yet taken.
    pub fn new_key(&self, name: &str) -> Result<Keypair, HomeError> {
        let key = generate_key();
        self.add_key(name, &key).map(|()| key)
    }

    /// Stores an author key from elsewhere, under a name that no other key has.
    pub fn add_key(&self, name: &str, key: &Keypair) -> Result<(), HomeError> {
        let is_there = create(&self.key_file(name)?, key)?
            || self.find_key(name)?.is_some_and(|found| found.public() == key.public());
        is_there.then_some(()).ok_or_else(|| HomeError::Exists(name.into()))
    }

    /// Gives an author key another name, which no other key has. A node that runs with it does
    /// not notice.
    pub fn rename_key(&self, name: &str, new_name: &str) -> Result<(), HomeError> {
        let file = self.key_file(name)?;
        let key = load(&file)?.ok_or_else(|| at(&file)(ErrorKind::NotFound.into()))?;
        // Unlike a rename of the file, this can replace nothing. Where names ignore case, it also
        // keeps the only copy from being removed.
        if !create(&self.key_file(new_name)?, &key)? {
            return Err(HomeError::Exists(new_name.into()));
        }
        fs::remove_file(&file).map_err(at(&file))
    }

    /// Every author key, in order of name.
    pub fn keys(&self) -> Result<Vec<(String, PublicKey)>, HomeError> {
        let folder = self.key_folder();
        let mut keys = Vec::new();
        for entry in fs::read_dir(&folder).map_err(at(&folder))? {
            let file = entry.map_err(at(&folder))?.file_name();
            let name = file.to_str().and_then(|file| file.strip_suffix(".key"));
            if let Some(name) = name.filter(|name| is_key_name(name)) {
                keys.extend(self.find_key(name)?.map(|key| (name.to_owned(), key.public())));
            }
        }
        keys.sort();
        Ok(keys)
    }

    /// The files of the node's key and of every author's.
    pub(crate) fn key_files(&self) -> Result<Vec<PathBuf>, HomeError> {
        let authors = self.keys()?.into_iter().map(|(name, _)| self.key_file(&name));
        authors.chain([Ok(self.key_folder().join(NODE_KEY))]).collect()
    }

    fn key_folder(&self) -> PathBuf {
        self.path.join(KEY_FOLDER)
    }

    fn key_file(&self, name: &str) -> Result<PathBuf, HomeError> {
        if !is_key_name(name) {
            return Err(HomeError::BadName(name.into()));
        }
        Ok(self.key_folder().join(format!("{name}.key")))
    }
}

fn is_key_name(name: &str) -> bool {
    (1..=LONGEST_KEY_NAME).contains(&name.len())
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
}

pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut folder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(path)
}

/// Closes a folder that a backup or an archive has brought back open to others.
#[cfg(unix)]
fn close_to_others(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;

    match fs::metadata(folder)?.permissions().mode() {
        mode if mode & 0o077 == 0 => Ok(()),
        mode => fs::set_permissions(folder, PermissionsExt::from_mode(mode & !0o077)),
    }
}

fn load_or_create(path: &Path) -> Result<Keypair, HomeError> {
    if let Some(key) = load(path)? {
        return Ok(key);
    }
    let key = generate_key();
    if create(path, &key)? {
        return Ok(key);
    }
    // Another program made it just now.
    load(path)?.ok_or_else(|| HomeError::Damaged(path.into()))
}

fn load(path: &Path) -> Result<Option<Keypair>, HomeError> {
    let text = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.map_err(at(path))?,
    };
    let secret = HEXLOWER_PERMISSIVE.decode(text.trim_ascii()).ok();
    let secret = secret.and_then(|secret| secret.try_into().ok());
    Ok(Some(Keypair::from_secret(secret.ok_or_else(|| HomeError::Damaged(path.into()))?)))
}

/// Writes `key` to `path`, whole or not at all. Returns `false` if a file is there.
fn create(path: &Path, key: &Keypair) -> Result<bool, HomeError> {
    let write = || {
        let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
        // A temporary file has mode 0600 from the start.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", HEXLOWER_PERMISSIVE.encode(&key.secret()))?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path)?;
        #[cfg(unix)]
        fs::File::open(folder)?.sync_all()?;
        io::Result::Ok(())
    };
    match write() {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        written => written.map(|()| true).map_err(at(path)),
    }
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> HomeError {
    move |cause| HomeError::Io { path: path.into(), cause }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn home() -> (tempfile::TempDir, Home) {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::open(folder.path().join("new/home")).unwrap();
        (folder, home)
    }

    #[cfg(unix)]
    #[test]
    fn a_key_file_has_mode_0600_in_a_0700_folder() {
        use std::os::unix::fs::PermissionsExt;

        let (_folder, home) = home();
        home.author_key().unwrap();
        home.node_key().unwrap();
        let mode =
            |path| fs::metadata(home.path().join(path)).unwrap().permissions().mode() & 0o777;
        let modes = ["", "keys", "keys/default.key", "keys/node.secret"].map(mode);
        assert_eq!(modes, [0o700, 0o700, 0o600, 0o600]);

        fs::set_permissions(home.key_folder(), PermissionsExt::from_mode(0o755)).unwrap();
        Home::open(home.path()).unwrap();
        assert_eq!(mode("keys"), 0o700);
    }

    #[test]
    fn programs_that_start_together_agree_on_one_key() {
        let (_folder, home) = home();
        let keys = std::thread::scope(|scope| {
            let racers = [(); 8].map(|()| scope.spawn(|| home.author_key().unwrap().public()));
            racers.map(|racer| racer.join().unwrap())
        });
        assert_eq!(keys, [keys[0]; 8]);
        assert_ne!(home.node_key().unwrap().public(), keys[0]);
        assert_eq!(home.keys().unwrap(), [("default".into(), keys[0])]);
    }

    #[test]
    fn no_key_is_ever_replaced_or_written_outside_the_home() {
        let (_folder, home) = home();
        let key = home.new_key("mine").unwrap().public();
        assert!(matches!(home.new_key("mine"), Err(HomeError::Exists(_))));
        let other = home.new_key("other").unwrap();
        home.add_key("other", &other).unwrap();
        assert!(matches!(home.add_key("mine", &other), Err(HomeError::Exists(_))));
        for taken in ["mine", "other"] {
            assert!(matches!(home.rename_key("other", taken), Err(HomeError::Exists(_))));
        }
        home.rename_key("other", "renamed").unwrap();
        let names = [("mine".into(), key), ("renamed".into(), other.public())];
        assert_eq!(home.keys().unwrap(), names);
        assert!(matches!(home.key("../mine"), Err(HomeError::BadName(_))));

        let file = home.path().join("keys/torn.key");
        fs::write(&file, "0123").unwrap();
        assert!(matches!(home.key("torn"), Err(HomeError::Damaged(_))));
        assert_eq!(fs::read(file).unwrap(), b"0123");
    }
}
