//! Carrying a tree of files through a collection.
//!
//! ```
//! use namecast::folder::{Folder, Options};
//! use namecast::{Home, Node};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let scratch = tempfile::tempdir()?;
//! # let [home, photos, copy] = ["home", "photos", "copy"].map(|it| scratch.path().join(it));
//! # std::fs::create_dir(&photos)?;
//! # std::fs::write(photos.join("cat.jpg"), "cat")?;
//! let home = Home::open(home)?;
//! let node = Node::builder().home(home.path()).start().await?;
//! let collection = node.collection("photos").await?;
//! collection.synced().await;
//!
//! Folder::open(&photos, &home)?.push(&collection, Options::default()).finish().await?;
//! let pull = Folder::open(&copy, &home)?.pull(&collection, Options::default());
//! assert_eq!(pull.finish().await?.changed, 1);
//! # Ok(())
//! # }
//! ```

#![expect(clippy::disallowed_methods, reason = "a transfer works on real files, in real time")]

mod error;
mod event;
mod index;
mod layout;
mod objects;
mod pull;
mod push;
mod transfer;
mod tree;
mod view;
mod worker;

use std::fs;
use std::path::{Path, PathBuf};

pub use self::error::FolderError;
use self::error::at;
pub use self::event::{Event, Progress, Summary};
pub use self::transfer::Transfer;
use crate::{Collection, Home};

/// The parts of a home that a pull must not write to, and a push must not publish.
const RESERVED: [&str; 3] = ["keys", objects::FOLDER, index::FOLDER];

/// A folder on disk, to push into collections and pull from them.
///
/// Any number of transfers may use one folder at once. Those for one collection take turns.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    home: PathBuf,
}

/// How to push or pull.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Options {
    watch: bool,
    delete: bool,
}

impl Folder {
    /// `home` is that of the node whose collections it will use. It remembers what was last
    /// pushed or pulled, and may not lie inside the folder. A pull makes the folder if need be.
    pub fn open(path: impl AsRef<Path>, home: &Home) -> Result<Self, FolderError> {
        let path = std::path::absolute(&path).map_err(at(path.as_ref()))?;
        let home = fs::canonicalize(home.path()).map_err(at(home.path()))?;
        if !home.join(objects::FOLDER).is_dir() {
            return Err(FolderError::NoStore(home));
        }
        let folder = Self { path, home };
        if folder.path.exists() { folder.resolved() } else { Ok(folder) }
    }

    /// Starts writing to `collection` what was changed or removed here.
    ///
    /// Wait until a new replica has [synced](Collection::synced), or it is sent files that the
    /// others have. Call this inside a tokio runtime.
    pub fn push(&self, collection: &Collection, options: Options) -> Transfer {
        Transfer::start(self, collection, move |worker| push::run(worker, options))
    }

    /// Starts writing here what was changed in `collection`, once that has caught up.
    ///
    /// Call this inside a tokio runtime.
    pub fn pull(&self, collection: &Collection, options: Options) -> Transfer {
        Transfer::start(self, collection, move |worker| pull::run(worker, options))
    }

    /// Waits, for as long as it takes, until another replica has stored all that this node's
    /// author has written to `collection`, in earlier pushes too.
    pub async fn replicated(&self, collection: &Collection) -> Result<(), FolderError> {
        Transfer::start(self, collection, push::confirm).finish().await.map(drop)
    }

    /// The same folder by its one true path, if it is apart from the home.
    fn resolved(&self) -> Result<Self, FolderError> {
        let (path, home) =
            (fs::canonicalize(&self.path).map_err(at(&self.path))?, self.home.clone());
        if home.starts_with(&path) || RESERVED.iter().any(|it| path.starts_with(home.join(it))) {
            return Err(FolderError::OverlapsHome { folder: path, home });
        }
        Ok(Self { path, home })
    }
}

impl Options {
    /// Goes on carrying changes, until the [`Transfer`] is dropped.
    pub fn watch(self, watch: bool) -> Self {
        Self { watch, ..self }
    }

    /// Lets a pull delete the files that were removed from the collection, unless they were
    /// edited here. A push never changes the folder.
    pub fn delete(self, delete: bool) -> Self {
        Self { delete, ..self }
    }
}
