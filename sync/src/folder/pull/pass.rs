//! What a pull does with each path.

use std::io::ErrorKind;

use super::Waiting;
use super::writer::Writer;
use crate::folder::error::Failure;
use crate::folder::index::{Index, Record};
use crate::folder::layout::{Content, Hash, Kind};
use crate::folder::tree::{Stat, Tree};
use crate::folder::view::{Version, View};
use crate::folder::worker::Worker;
use crate::folder::{Event, FolderError, Options, objects};

/// One pass over a collection's files.
pub(super) struct Pass<'a> {
    writer: Writer<'a>,
    view: &'a View,
    waiting: Waiting,
}

/// Which files are written again if they are missing, though the collection has no news of them.
#[derive(Clone, Copy)]
pub(super) enum Restore<'a> {
    All,
    Only(&'a Waiting),
}

/// Whether the folder would get a copy that it has not had.
pub(super) fn has_new_conflict(view: &View, index: &Index) -> bool {
    view.files.iter().any(|(path, versions)| {
        let is_new = |it: &Version| {
            it.content.hash != versions.heads[0].content.hash
                && index.get(path).is_none_or(|old| !old.copied.contains(&it.content.hash))
        };
        versions.heads.iter().skip(1).any(is_new)
    })
}

impl<'a> Pass<'a> {
    pub(super) fn new(
        worker: &'a mut Worker,
        index: &'a mut Index,
        tree: &'a mut Tree,
        view: &'a View,
    ) -> Self {
        Self { writer: Writer { worker, index, tree }, view, waiting: Waiting::new() }
    }

    pub(super) fn run(
        mut self,
        options: Options,
        restore: Restore,
    ) -> Result<Waiting, FolderError> {
        let (view, Writer { worker, index, .. }) = (self.view, &mut self.writer);
        let files = view.files.iter().filter_map(|(path, it)| Some((path, it.heads.first()?, it)));
        let is_new =
            |path, head: &Version| index.get(path).is_none_or(|it| it.content != head.content);
        let new = files.clone().filter(|(path, head, _)| is_new(path, head));
        worker.begin_pass();
        worker.meter.set(0, new.map(|(_, head, _)| head.entry.size()).fold(0, u64::saturating_add));
        worker.summary.files = files.clone().filter(|it| !it.0.ends_with('/')).count() as u64;
        worker.summary.undeleted = 0;
        for (path, reason) in &view.refused {
            worker.skip(path, reason.clone());
        }
        // In reverse, so that a folder's turn comes after those of its files.
        let removed = index.records().keys().rev().filter(|path| view.is_removed(path));
        for path in removed.cloned().collect::<Vec<_>>() {
            let outcome = self.remove(&path, options.delete);
            self.writer.worker.absorb(&path, outcome)?;
        }
        for (path, head, versions) in files {
            let restores = match restore {
                Restore::All => true,
                Restore::Only(paths) => paths.contains_key(path),
            };
            let outcome = match path.ends_with('/') {
                true => self.folder(path, head, restores),
                false => self.file(path, &versions.heads, restores),
            };
            self.writer.worker.absorb(path, outcome)?;
        }
        Ok(self.waiting)
    }

    /// The record of a file that stays is kept, so that a push does not bring the file back.
    fn remove(&mut self, path: &str, may_delete: bool) -> Result<(), Failure> {
        let Writer { worker, index, tree } = &mut self.writer;
        let Some(stat) = tree.stat(path)? else {
            index.set(path, None);
            return Ok(());
        };
        let content = self::content(tree, index.get(path), path, &stat)?;
        let Some(old) = index.get(path).filter(|old| old.content == content) else { return Ok(()) };
        if !may_delete {
            worker.summary.undeleted += u64::from(content.kind != Kind::Folder);
            index.set(path, Some(Record::new(content, old.sequence, tree.trust(&stat))));
            return Ok(());
        }
        // Reading a large file takes long enough for somebody to edit it.
        if tree.stat(path)? != Some(stat) {
            return Ok(());
        }
        let (folder, name) = tree.parent(path)?;
        match if path.ends_with('/') { folder.remove_dir(name) } else { folder.remove_file(name) } {
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => return Ok(()),
            removed => removed?,
        }
        index.set(path, None);
        worker.report(Event::Removed { path: path.to_owned() });
        Ok(())
    }

    fn folder(&mut self, path: &str, head: &Version, restores: bool) -> Result<(), Failure> {
        if restores || self.writer.index.get(path).is_none() {
            self.writer.make_folder(path)?;
            self.writer.index.set(path, Some(head.record(None)));
        }
        Ok(())
    }

    fn file(&mut self, path: &str, heads: &[Version], restores: bool) -> Result<(), Failure> {
        let old = self.writer.index.get(path).cloned();
        let has_name = !self.view.is_also_folder(path);
        let is_had = |head: &Version| old.as_ref().is_some_and(|it| it.knows(&head.content.hash));
        let is_current = |head: &Version| old.as_ref().is_some_and(|it| it.content == head.content);
        let has_news = !is_current(&heads[0]) || !heads.iter().all(is_had);
        if !(has_news || (restores && has_name)) {
            return Ok(());
        }
        let found = self.writer.tree.stat(path)?;
        if (!has_news && found.is_some()) || self.waits(path, heads) {
            return Ok(());
        }
        let (mut heads, Writer { worker, index, .. }) = (heads.to_vec(), &mut self.writer);
        // A copy is named by its hash.
        let size =
            if has_name { found.map(|it| it.stamp.size) } else { Some(heads[0].entry.size()) };
        objects::identify(worker, index, &mut heads, size)?;
        let copied = self.save_copies(path, &mut heads, has_name, old.as_ref())?;
        let is_due = !is_current(&heads[0]) || (restores && found.is_none());
        let record = match &old {
            _ if !has_name => heads[0].record(None),
            Some(old) if !is_due => old.clone(),
            _ => self.replace(path, &mut heads[0], found, old.as_ref(), &copied)?,
        };
        self.writer.index.set(path, Some(Record { copied, ..record }));
        Ok(())
    }

    /// Whether `path` has to wait for an object.
    fn waits(&mut self, path: &str, heads: &[Version]) -> bool {
        let objects = heads.iter().filter_map(|head| head.entry.object());
        let missing: Vec<_> =
            objects.filter(|it| !objects::is_stored(self.writer.worker, it)).collect();
        let waits = !missing.is_empty();
        self.waiting.extend(waits.then(|| (path.to_owned(), missing)));
        waits
    }

    /// Saves the versions that do not get the name, each only once, and returns their hashes.
    fn save_copies(
        &mut self,
        path: &str,
        heads: &mut [Version],
        has_name: bool,
        old: Option<&Record>,
    ) -> Result<Vec<Hash>, Failure> {
        let (named, mut copied) = (has_name.then_some(heads[0].content.hash), Vec::new());
        for head in heads {
            let hash = head.content.hash;
            if Some(hash) == named || copied.contains(&hash) {
                continue;
            }
            if old.is_none_or(|old| !old.copied.contains(&hash)) {
                self.writer.write_copy(path, head)?;
            }
            copied.push(hash);
        }
        Ok(copied)
    }

    /// Puts `version` at `path`. What is there is moved aside, unless that loses nothing.
    fn replace(
        &mut self,
        path: &str,
        version: &mut Version,
        found: Option<Stat>,
        old: Option<&Record>,
        copied: &[Hash],
    ) -> Result<Record, Failure> {
        let Some(stat) = found else {
            self.writer.write(path, version, None)?;
            return Ok(version.record(None));
        };
        let local = content(self.writer.tree, old, path, &stat)?;
        if local == version.content {
            return Ok(version.record(self.writer.tree.trust(&stat)));
        }
        let is_spare = local.kind != Kind::Folder
            && (old.is_some_and(|old| {
                old.content.hash == local.hash && !self.view.has_lost(path, old)
            }) || version.content.hash == local.hash
                || copied.contains(&local.hash));
        self.writer.write(path, version, Some((stat, (!is_spare).then_some(local))))?;
        Ok(version.record(None))
    }
}

fn content(
    tree: &mut Tree,
    record: Option<&Record>,
    path: &str,
    stat: &Stat,
) -> Result<Content, Failure> {
    match record {
        Some(record) if record.stamp == Some(stat.stamp) => Ok(record.content),
        _ => Ok(tree.read(path, stat)?.0),
    }
}
