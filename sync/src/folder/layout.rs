//! How files become entries, and which paths and links are safe to write.

use std::borrow::Cow;
use std::collections::BTreeMap;

use namecast_names::PublicKey;
use serde::{Deserialize, Serialize};

use crate::collection::MAX_PATH;

/// The most bytes in a relative path, and in a link's target.
pub(super) const MAX_FILE_PATH: usize = 4096;

/// The most bytes in one name that common file systems take.
const MAX_FILE_NAME: usize = 255;

/// No file's path has an empty name in it, so none ends like a side entry's or starts like a hash.
pub(super) const META: &str = "//meta";
pub(super) const HASHED: &str = "//";

pub(super) type Hash = [u8; 32];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    #[default]
    File,
    Executable,
    /// A symbolic link. Its bytes are its target.
    Link,
    Folder,
}

/// All that is carried of one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Content {
    pub(super) kind: Kind,
    /// The BLAKE3 hash of its bytes.
    pub(super) hash: Hash,
}

/// A side entry: what is unusual about its author's version of a path. Most have none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Meta {
    /// The file's path, if it is too long for this entry's.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) path: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) kind: Kind,
    /// The author's removal came from a push, so it hides only the versions that it replaces.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) removed: bool,
    /// Each author's versions are replaced up to this sequence.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) replaces: BTreeMap<PublicKey, u64>,
}

impl Content {
    pub(super) const FOLDER: Self = Self { kind: Kind::Folder, hash: [0; 32] };
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The path of the entry that holds a file's bytes.
pub(super) fn entry_path(path: &str) -> Cow<'_, str> {
    if path.len() <= MAX_PATH { path.into() } else { hashed(path).into() }
}

/// The path of a file's side entry.
pub(super) fn meta_path(path: &str) -> String {
    if is_long(path) { hashed(path) + META } else { format!("{path}{META}") }
}

/// Whether a side entry has to spell the path out.
pub(super) fn is_long(path: &str) -> bool {
    path.len() + META.len() > MAX_PATH
}

fn hashed(path: &str) -> String {
    format!("{HASHED}{}", blake3::hash(path.as_bytes()))
}

/// The folder that holds `path`, which is empty or ends with `/`, and the name within it.
pub(super) fn split(path: &str) -> (&str, &str) {
    let path = path.strip_suffix('/').unwrap_or(path);
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// Refuses any path but a plain one below the folder.
pub(super) fn check_path(path: &str) -> Result<(), &'static str> {
    if path.len() > MAX_FILE_PATH {
        return Err("its path is over the limit of 4,096 bytes");
    }
    if path.starts_with('/') {
        return Err("its path is absolute");
    }
    path.strip_suffix('/').unwrap_or(path).split('/').try_for_each(|name| match name {
        ".." => Err("its path has `..` in it"),
        "" | "." => Err("its path has an empty name or `.` in it"),
        _ if name.contains('\0') => Err("its path has a NUL in it"),
        _ if name.len() > MAX_FILE_NAME => Err("a name in its path is over 255 bytes"),
        _ => Ok(()),
    })
}

/// Refuses a link at `path` that could lead out of the folder.
pub(super) fn check_link(path: &str, target: &[u8]) -> Result<(), &'static str> {
    if target.is_empty() || target.len() > MAX_FILE_PATH || target.contains(&0) {
        return Err("it is a link, and its target is not a path");
    }
    let names = target.split(|&byte| byte == b'/').filter(|name| !matches!(*name, b"" | b"."));
    let ups = names.clone().take_while(|name| name == b"..").count();
    if target.starts_with(b"/") || ups > path.matches('/').count() {
        return Err("it is a link that leads out of the folder");
    }
    // The name before it may be another link, to anywhere in the folder.
    if names.skip(ups).any(|name| name == b"..") {
        return Err("it is a link with `..` after a name, which could lead out of the folder");
    }
    Ok(())
}

/// The names to try for a version that does not get `name`. They depend only on its bytes, so
/// every puller makes the same copy.
pub(super) fn conflict_names(name: &str, hash: Hash) -> impl Iterator<Item = String> {
    let dot = name.rfind('.').filter(|&dot| dot > 0 && name.len() - dot <= 16);
    let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
    (1..1000).map(move |attempt| {
        let number = if attempt == 1 { String::new() } else { format!("-{attempt}") };
        let end = format!(".conflict-{:.8}{number}{extension}", blake3::Hash::from(hash).to_hex());
        format!("{}{end}", &stem[..stem.floor_char_boundary(MAX_FILE_NAME - end.len())])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_paths_are_taken() {
        for path in ["a", "a/b/", "..a/b..", "-rf", "a\\..\\b", "名前/\n"] {
            assert_eq!(check_path(path), Ok(()), "{path:?}");
        }
        let long = ["n".repeat(256), "n/".repeat(2049)];
        let bad = ["", "/", "/a", "..", "../", "a/../b", "./a", "a/.", "a//b", "a//", "a\0b"];
        for path in bad.into_iter().chain(long.iter().map(String::as_str)) {
            assert!(check_path(path).is_err(), "{path:?}");
        }
    }

    #[test]
    fn a_link_stays_inside_whatever_other_links_there_are() {
        for (path, target) in [("l", "a/b"), ("l", "."), ("a/l", "../b"), ("a/b/l", "./..//../")] {
            assert_eq!(check_link(path, target.as_bytes()), Ok(()), "{target}");
        }
        for target in ["", "/etc", "../..", ".././../a", "here/..", "../a/../b", "a\0"] {
            assert!(check_link("a/l", target.as_bytes()).is_err(), "{target}");
        }
    }

    #[test]
    fn a_path_of_any_length_fits_its_entries() {
        for len in 245..260 {
            let path = "p".repeat(len);
            assert_eq!(entry_path(&path) == path, len <= MAX_PATH);
            assert!(meta_path(&path).len() <= MAX_PATH);
        }
    }

    #[test]
    fn a_copy_keeps_its_extension_and_fits_a_name() {
        let first = |name: &str| conflict_names(name, [0xab; 32]).next().unwrap();
        assert_eq!(first("notes.txt"), "notes.conflict-abababab.txt");
        assert_eq!(first(".profile"), ".profile.conflict-abababab");
        assert!(first(&"名".repeat(85)).len() <= MAX_FILE_NAME);
        assert_eq!(conflict_names("a", [0; 32]).nth(1).unwrap(), "a.conflict-00000000-2");
    }
}
