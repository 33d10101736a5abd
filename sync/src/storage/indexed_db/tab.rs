//! One of the nodes that have a database open: its keys, and whether it is the only one.

use namecast_names::Keypair;
use tracing::debug;
use wasm_bindgen::JsValue;

use super::sys::{Database, Lock, LockManager, Mode, Transaction};
use super::{Failure, META};
use crate::key::generate_key;

const AUTHOR_SECRET: &str = "author";
const NODE_SECRET: &str = "node";
/// Random bytes that each tab replaces when it opens the database.
const LAST_OPENER: &str = "opener";

pub(super) struct Tab {
    pub(super) author: Keypair,
    pub(super) node: Keypair,
    lock: Option<Lock>,
    opener: [u8; 16],
    started_alone: bool,
}

impl Tab {
    pub(super) async fn register(name: &str, database: &Database) -> Result<Self, Failure> {
        // Only secure contexts have locks. Elsewhere a tab must assume that there are others.
        let locks = LockManager::get();
        let numbered = match &locks {
            Some(locks) => Some(lock_lowest_number(locks, name).await?),
            None => None,
        };

        let transaction = database.begin(&[META], Mode::Write)?;
        let author = Keypair::from_secret(secret(&transaction, AUTHOR_SECRET).await?);
        let node_secret = secret(&transaction, NODE_SECRET).await?;
        // A full database must still open, and there a deletion is the only change that works.
        transaction.delete(META, &LAST_OPENER.into())?;
        transaction.commit().await?;

        let mut opener = [0; 16];
        getrandom::fill(&mut opener).expect("the system has a source of randomness");
        let transaction = database.begin(&[META], Mode::Write)?;
        transaction.put(META, &LAST_OPENER.into(), &opener)?;
        if let Err(exception) = transaction.commit().await {
            debug!("this tab will delete no object from {name:?}: {exception:?}");
        }

        let is_ours = |lock: &&String| lock.rsplit_once('#').is_some_and(|(of, _)| of == name);
        let started_alone = match &locks {
            Some(locks) => locks.held().await?.iter().filter(is_ours).count() == 1,
            None => false,
        };
        let (number, lock) = numbered.unzip();
        debug!("opened the database {name:?} as tab {number:?}; alone: {started_alone}");
        // References to objects name the node, so a tab's key should outlast a reload.
        let node = number.map_or_else(generate_key, |number| {
            Keypair::from_secret(blake3::keyed_hash(&node_secret, &number.to_be_bytes()).into())
        });
        Ok(Self { author, node, lock, opener, started_alone })
    }

    /// Whether no other tab has had the database open since this one loaded it.
    pub(super) async fn has_been_alone(&self, transaction: &Transaction) -> Result<bool, JsValue> {
        let last = transaction.get(META, &LAST_OPENER.into()).await?;
        Ok(self.started_alone && last.is_some_and(|last| last == self.opener[..]))
    }

    /// Frees its node key for the next tab.
    pub(super) fn release(&self) {
        self.lock.iter().for_each(Lock::release);
    }
}

async fn lock_lowest_number(locks: &LockManager, name: &str) -> Result<(u32, Lock), JsValue> {
    let mut number = 0;
    loop {
        match locks.try_lock(&format!("{name}#{number}")).await? {
            Some(lock) => return Ok((number, lock)),
            None => number += 1,
        }
    }
}

/// Reads a secret, which is made if there is none.
async fn secret(transaction: &Transaction, name: &str) -> Result<[u8; 32], Failure> {
    if let Some(stored) = transaction.get(META, &name.into()).await? {
        return stored[..].try_into().map_err(|_| Failure::Damaged("a bad secret key"));
    }
    let secret = generate_key().secret();
    transaction.put(META, &name.into(), &secret)?;
    Ok(secret)
}
