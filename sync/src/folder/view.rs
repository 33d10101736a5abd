//! The files in a collection: which versions of each path still stand.

use std::collections::BTreeMap;
use std::ops::Bound;

use namecast_names::PublicKey;

use super::FolderError;
use super::index::{Index, Record};
use super::layout::{self, Content, HASHED, Kind, META, Meta};
use super::tree::Stamp;
use crate::collection::Entry;
use crate::{Collection, Listed};

/// A collection at one moment.
pub(super) struct View {
    pub(super) files: BTreeMap<String, Versions>,
    /// The entries that cannot be files, each with the reason.
    pub(super) refused: Vec<(String, String)>,
    /// The highest sequence among the entries, and among those of this node's author.
    pub(super) last: u64,
    pub(super) last_own: u64,
    collection: Collection,
}

/// All that the authors have written at one path.
#[derive(Clone, Default)]
pub(super) struct Versions {
    /// Those that nothing has replaced, the latest first. Two that differ are a conflict.
    pub(super) heads: Vec<Version>,
    /// The authors and sequences of the rest.
    pub(super) replaced: Vec<(PublicKey, u64)>,
    pub(super) metas: Vec<(PublicKey, Meta)>,
}

#[derive(Clone)]
pub(super) struct Version {
    pub(super) entry: Entry,
    pub(super) content: Content,
    /// It is a sealed object that has not been read here. Its hash is that of the ciphertext, and
    /// so equals no file's.
    pub(super) is_opaque: bool,
}

impl View {
    pub(super) fn read(collection: &Collection, index: &mut Index) -> Result<Self, FolderError> {
        let (files, refused) = Default::default();
        let mut view =
            Self { files, refused, last: 0, last_own: 0, collection: collection.clone() };
        let (author, mut values) = (collection.author(), Vec::new());
        for listed in collection.scan("") {
            let listed = listed?;
            let entry = &listed.entry;
            view.last = view.last.max(entry.sequence());
            if entry.author() == author {
                view.last_own = view.last_own.max(entry.sequence());
            }
            match entry.path().strip_suffix(META) {
                _ if entry.is_line() => view.refuse(entry.path(), "it is a log, and not a file"),
                Some(path) => view.add_meta(path, entry),
                None => values.push(listed),
            }
        }
        index.keep_opened(values.iter().filter_map(|it| Some(it.entry.object()?.hash)).collect());
        let hashed = view.files.keys().filter(|path| layout::is_long(path));
        let hashed: BTreeMap<_, _> =
            hashed.map(|path| (layout::entry_path(path).into_owned(), path.clone())).collect();
        for rivals in values.chunk_by(|a, b| a.entry.path() == b.entry.path()) {
            let path = rivals[0].entry.path();
            view.add_values(hashed.get(path).map_or(path, String::as_str), rivals, index);
        }
        Ok(view)
    }

    /// Whether somebody has removed `path`. One that is merely absent may have yet to arrive.
    pub(super) fn is_removed(&self, path: &str) -> bool {
        self.heads(path).is_empty() && self.remover(path).is_some()
    }

    /// Whether the version in `record` has gone without being replaced or removed, as when it was
    /// revoked or its replica left. The folder may then have the only copy.
    pub(super) fn has_lost(&self, path: &str, record: &Record) -> bool {
        let is_older = |it: &Version| {
            it.entry.sequence() <= record.sequence && it.content.hash != record.content.hash
        };
        self.heads(path).iter().all(is_older) && self.remover(path).is_none()
    }

    /// Whether a folder needs the name of the file at `path`.
    pub(super) fn is_also_folder(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        let later = self.files.range::<str, _>((Bound::Included(&*folder), Bound::Unbounded));
        let mut below = later.take_while(|(path, _)| path.starts_with(&folder));
        below.any(|(_, versions)| !versions.heads.is_empty())
    }

    pub(super) fn heads(&self, path: &str) -> &[Version] {
        self.files.get(path).map_or(&[], |versions| &versions.heads)
    }

    fn remover(&self, path: &str) -> Option<PublicKey> {
        self.collection.read(|replica| replica.remover(&layout::entry_path(path)))
    }

    fn refuse(&mut self, path: &str, reason: impl ToString) {
        if self.refused.last().is_none_or(|(last, _)| last != path) {
            self.refused.push((path.to_owned(), reason.to_string()));
        }
    }

    fn add_meta(&mut self, path: &str, entry: &Entry) {
        let json = entry.value().map_or(&[][..], |json| json);
        let meta: Meta = match serde_json::from_slice(json) {
            Ok(meta) => meta,
            Err(_) => {
                return self.refuse(entry.path(), "it is no side entry that this version knows");
            }
        };
        let path = meta.path.as_deref().unwrap_or(path);
        if layout::meta_path(path) != entry.path() || meta.kind == Kind::Folder {
            return self.refuse(entry.path(), "it is a side entry that does not fit its path");
        }
        self.files.entry(path.to_owned()).or_default().metas.push((entry.author(), meta));
    }

    fn add_values(&mut self, path: &str, rivals: &[Listed], index: &Index) {
        let winner = rivals.iter().find(|it| it.wins).map(|it| &it.entry);
        let checked = match winner {
            _ if path.starts_with(HASHED) => Err("the side entry that gives its path is missing"),
            Some(entry) if path.ends_with('/') && entry.size() > 0 => {
                Err("it has a value, and its path ends with `/` as a folder's does")
            }
            _ => layout::check_path(path),
        };
        if let Err(reason) = checked {
            return winner.into_iter().for_each(|_| self.refuse(path, reason));
        }
        let remover = winner.is_none().then(|| self.remover(path)).flatten();
        let versions = self.files.entry(path.to_owned()).or_default();
        let stands = |entry: &Entry| match winner {
            // What replaces the latest version is later still, and so has yet to arrive.
            Some(winner) if versions.replaces(winner) => entry == winner,
            Some(_) => !versions.replaces(entry),
            // A removal by other means than a push hides all, as it does in the merged view.
            None => {
                let meta = remover.and_then(|author| versions.meta(author));
                meta.is_some_and(|meta| meta.removed) && !versions.replaces(entry)
            }
        };
        let (mut heads, rest): (Vec<_>, _) =
            rivals.iter().map(|it| &it.entry).partition(|it| stands(it));
        heads.sort_by_key(|entry| std::cmp::Reverse((entry.sequence(), entry.author())));
        versions.heads = heads.into_iter().map(|it| versions.version(path, it, index)).collect();
        versions.replaced = rest.iter().map(|it| (it.author(), it.sequence())).collect();
    }
}

impl Version {
    /// What the index says of a file that has this version.
    pub(super) fn record(&self, stamp: Option<Stamp>) -> Record {
        Record::new(self.content, self.entry.sequence(), stamp)
    }
}

impl Versions {
    pub(super) fn meta(&self, author: PublicKey) -> Option<&Meta> {
        self.metas.iter().find(|(key, _)| *key == author).map(|(_, meta)| meta)
    }

    fn replaces(&self, entry: &Entry) -> bool {
        let mut claims = self.metas.iter().filter_map(|(_, it)| it.replaces.get(&entry.author()));
        claims.any(|&sequence| sequence >= entry.sequence())
    }

    fn version(&self, path: &str, entry: &Entry, index: &Index) -> Version {
        let kind = self.meta(entry.author()).map_or(Kind::File, |meta| meta.kind);
        let sealed = entry.object().filter(|_| entry.object_key().is_some());
        let opened = sealed.and_then(|object| index.opened(&object.hash));
        let hash = opened.or(entry.object().map(|object| object.hash));
        let hash = hash.unwrap_or_else(|| blake3::hash(entry.value().map_or(&[], |it| it)).into());
        let content = if path.ends_with('/') { Content::FOLDER } else { Content { kind, hash } };
        Version { entry: entry.clone(), content, is_opaque: sealed.is_some() && opened.is_none() }
    }
}
