//! Where a node keeps its keys and its store.

use std::sync::Arc;

use namecast_names::Keypair;

use crate::storage::{MemoryStorage, Storage};
#[cfg(not(target_family = "wasm"))]
use crate::{driver::blocking, error::Error, home::Home, storage::DiskStorage};
#[cfg(target_family = "wasm")]
use crate::{error::Error, storage::IndexedDbStorage};

#[derive(Clone)]
pub(super) enum Backend {
    #[cfg(not(target_family = "wasm"))]
    Disk(Arc<DiskStorage>),
    #[cfg(target_family = "wasm")]
    IndexedDb(IndexedDbStorage),
    Memory(MemoryStorage),
}

/// The keys that a node was given, or that its backend keeps.
#[derive(Clone, Debug, Default)]
pub(super) struct Keys {
    pub(super) author: Option<Keypair>,
    pub(super) node: Option<Keypair>,
}

impl Backend {
    /// Opens the store in `folder`, and takes the keys that are missing from there.
    #[cfg(not(target_family = "wasm"))]
    pub(super) async fn home(folder: std::path::PathBuf, keys: &mut Keys) -> Result<Self, Error> {
        let home = Home::open(folder)?;
        if keys.author.is_none() {
            keys.author = Some(home.author_key()?);
        }
        // References to the home's objects name the node, so its key has to last.
        if keys.node.is_none() {
            keys.node = Some(home.node_key()?);
        }
        Ok(Self::Disk(Arc::new(blocking(move || DiskStorage::open(home.path())).await?)))
    }

    /// Opens the database called `name`, and takes the keys that are missing from there.
    #[cfg(target_family = "wasm")]
    pub(super) async fn database(name: &str, keys: &mut Keys) -> Result<Self, Error> {
        let database = IndexedDbStorage::open(name).await?;
        keys.author.get_or_insert_with(|| database.author_key());
        keys.node.get_or_insert_with(|| database.node_key());
        Ok(Self::IndexedDb(database))
    }

    pub(super) fn storage(&self) -> Arc<dyn Storage> {
        match self {
            #[cfg(not(target_family = "wasm"))]
            Self::Disk(disk) => disk.clone(),
            #[cfg(target_family = "wasm")]
            Self::IndexedDb(database) => Arc::new(database.clone()),
            Self::Memory(memory) => Arc::new(memory.clone()),
        }
    }

    pub(super) fn close(&self) {
        match self {
            #[cfg(not(target_family = "wasm"))]
            Self::Disk(disk) => disk.close(),
            #[cfg(target_family = "wasm")]
            Self::IndexedDb(database) => database.close(),
            Self::Memory(_) => {}
        }
    }
}

impl Default for Backend {
    fn default() -> Self {
        Self::Memory(MemoryStorage::default())
    }
}
