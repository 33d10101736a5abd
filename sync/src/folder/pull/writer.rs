//! Putting files in place: each whole or not at all, and over nothing that would be lost.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use cap_std::fs::{Dir, MetadataExt, Permissions, PermissionsExt};
use cap_tempfile::TempFile;

use crate::folder::error::Failure;
use crate::folder::index::Index;
use crate::folder::layout::{self, Content, Kind};
use crate::folder::tree::{Stat, Tree};
use crate::folder::view::Version;
use crate::folder::worker::Worker;
use crate::folder::{Event, objects};

pub(super) struct Writer<'a> {
    pub(super) worker: &'a mut Worker,
    pub(super) index: &'a mut Index,
    pub(super) tree: &'a mut Tree,
}

/// What was found at a path, and its content if it has to be kept.
type Occupant = (Stat, Option<Content>);

impl Writer<'_> {
    /// Makes the folder at `path` and those above it, moving aside whatever has their names.
    pub(super) fn make_folder(&mut self, path: &str) -> Result<Arc<Dir>, Failure> {
        if let Some(folder) = self.tree.folder(path)? {
            return Ok(folder);
        }
        for step in path.match_indices('/').map(|(slash, _)| &path[..=slash]) {
            match self.tree.stat(step)? {
                Some(stat) if stat.kind == Some(Kind::Folder) => continue,
                Some(stat) => {
                    let read = self.tree.read(step, &stat).map(|(content, _)| content);
                    let content = read.unwrap_or_else(|_| stat.unknown_content());
                    self.move_aside(step.trim_end_matches('/'), content)?;
                }
                None => {}
            }
            let (parent, name) = self.tree.parent(step)?;
            parent.create_dir(name)?;
            self.worker.report(Event::Changed { path: step.to_owned(), bytes: 0 });
        }
        self.tree.folder(path)?.ok_or("its folder was removed during the pull".into())
    }

    pub(super) fn write(
        &mut self,
        path: &str,
        version: &mut Version,
        occupant: Option<Occupant>,
    ) -> Result<(), Failure> {
        if version.content.kind == Kind::Link {
            self.write_link(path, version, occupant)?;
        } else {
            self.write_file(path, version, occupant)?;
        }
        self.worker.report(Event::Changed { path: path.to_owned(), bytes: version.entry.size() });
        Ok(())
    }

    /// Saves a version of `path` under another name.
    pub(super) fn write_copy(&mut self, path: &str, version: &mut Version) -> Result<(), Failure> {
        let (copy, exists) = self.name_copy(path, version.content)?;
        if !exists {
            self.write(&copy, version, None)?;
        }
        self.worker.report(Event::Conflict { path: path.to_owned(), copy: Some(copy) });
        Ok(())
    }

    fn write_file(
        &mut self,
        path: &str,
        version: &mut Version,
        occupant: Option<Occupant>,
    ) -> Result<(), Failure> {
        let (folder, name) = layout::split(path);
        let folder = self.make_folder(folder)?;
        let mut file = TempFile::new(&folder)?;
        let is_file = |stat: &Stat| matches!(stat.kind, Some(Kind::File | Kind::Executable));
        let old = occupant.map(|(stat, _)| stat).filter(is_file);
        if old.is_some() || version.content.kind == Kind::Executable {
            let mode = match old {
                Some(old) => old.mode,
                None => file.as_file().metadata()?.mode(),
            };
            file.as_file().set_permissions(permissions(mode, version.content.kind))?;
        }
        objects::copy(self.worker, self.index, version, &mut file)?;
        self.make_room(path, occupant)?;
        Ok(file.replace(name)?)
    }

    fn write_link(
        &mut self,
        path: &str,
        version: &Version,
        occupant: Option<Occupant>,
    ) -> Result<(), Failure> {
        let target = version.entry.value().map_or(&[][..], |target| target);
        layout::check_link(path, target)?;
        let (folder, name) = layout::split(path);
        let folder = self.make_folder(folder)?;
        if self.make_room(path, occupant)? {
            folder.remove_file(name)?;
        }
        Ok(folder.symlink(OsStr::from_bytes(target), name)?)
    }

    /// Moves aside what is at `path`, unless it is the occupant and may go. Says whether it stays.
    fn make_room(&mut self, path: &str, occupant: Option<Occupant>) -> Result<bool, Failure> {
        let Some(stat) = self.tree.stat(path)? else { return Ok(false) };
        let content = match occupant {
            Some((same, None)) if same == stat => return Ok(true),
            Some((same, Some(content))) if same == stat => content,
            // It was written while the new version was.
            _ => stat.unknown_content(),
        };
        self.move_aside(path, content).map(|()| false)
    }

    fn move_aside(&mut self, path: &str, content: Content) -> Result<(), Failure> {
        let (copy, exists) = self.name_copy(path, content)?;
        let (folder, name) = self.tree.parent(path)?;
        folder.rename(name, &folder, layout::split(&copy).1)?;
        if !exists {
            self.worker.report(Event::Conflict { path: path.to_owned(), copy: Some(copy) });
        }
        Ok(())
    }

    /// A path beside `path` that is free or has this content already, and whether it has.
    fn name_copy(&mut self, path: &str, content: Content) -> Result<(String, bool), Failure> {
        let (folder, name) = layout::split(path);
        for name in layout::conflict_names(name, content.hash) {
            let copy = format!("{folder}{name}");
            let Some(stat) = self.tree.stat(&copy)? else { return Ok((copy, false)) };
            if content.kind != Kind::Folder
                && self.tree.read(&copy, &stat).is_ok_and(|(found, _)| found == content)
            {
                return Ok((copy, true));
            }
        }
        Err("it has a conflict, and every name for a copy is taken".into())
    }
}

/// Whoever may read an executable may run it. No other bit comes from the collection.
fn permissions(mode: u32, kind: Kind) -> Permissions {
    Permissions::from_mode(match kind {
        Kind::Executable if mode & 0o100 != 0 => mode & 0o777,
        Kind::Executable => mode & 0o777 | 0o100 | (mode & 0o044) >> 2,
        _ => mode & 0o666,
    })
}
