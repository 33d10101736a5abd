//! What readers see of a private collection, by path and by object.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as MapEntry;
use std::fmt::{self, Debug, Formatter};

use crate::cipher::ObjectKey;
use crate::collection::entry::Entry;
use crate::collection::paths::Paths;
use crate::object::ObjectId;

/// Slots are in the order of hidden paths, but readers list entries in the order of real ones.
#[derive(Default)]
pub(in crate::collection) struct Index {
    hidden_paths: Counted<String, String>,
    object_keys: Counted<ObjectId, ObjectKey>,
}

/// Each value with the number of entries that have it.
type Counted<K, V> = BTreeMap<K, (V, usize)>;

impl Index {
    /// Does nothing with an entry that was never sealed, and nor does [`remove`](Self::remove).
    pub(in crate::collection) fn add(&mut self, entry: &Entry) {
        let Some(opened) = entry.opened() else { return };
        let hidden = || (entry.header().path.clone(), 0);
        self.hidden_paths.entry(opened.path.clone()).or_insert_with(hidden).1 += 1;
        if let Some((object, key)) = entry.object().zip(entry.object_key()) {
            self.object_keys.entry(object.id()).or_insert((key, 0)).1 += 1;
        }
    }

    pub(in crate::collection) fn remove(&mut self, entry: &Entry) {
        let Some(opened) = entry.opened() else { return };
        count_down(&mut self.hidden_paths, opened.path.clone());
        if let Some(object) = entry.object() {
            count_down(&mut self.object_keys, object.id());
        }
    }

    /// Each of `paths` in order, with what stands for it.
    pub(in crate::collection) fn hidden_paths<'a>(
        &'a self,
        paths: &'a Paths,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let from = self.hidden_paths.range(paths.first().to_owned()..);
        from.take_while(move |(path, _)| paths.contains(path)).map(|(path, it)| (&**path, &*it.0))
    }

    pub(in crate::collection) fn object_key(&self, id: ObjectId) -> Option<ObjectKey> {
        self.object_keys.get(&id).map(|(key, _)| *key)
    }
}

impl Debug for Index {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index").finish_non_exhaustive()
    }
}

fn count_down<K: Ord, V>(counted: &mut Counted<K, V>, key: K) {
    if let MapEntry::Occupied(mut held) = counted.entry(key) {
        held.get_mut().1 -= 1;
        if held.get().1 == 0 {
            held.remove();
        }
    }
}
