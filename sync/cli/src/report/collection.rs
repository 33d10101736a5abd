//! Reports on collections and objects.

use std::fmt::{self, Display, Formatter};

use namecast::{Invite, PublicKey};
use serde::{Deserialize, Serialize};

use crate::output::{Fields, Row};
use crate::text;
use crate::value::Value;

/// The state of one replica.
#[derive(Serialize, Deserialize)]
pub(crate) struct Replica {
    pub(crate) name: String,
    pub(crate) slice: String,
    pub(crate) root: String,
    pub(crate) entries: usize,
    pub(crate) owner: Option<PublicKey>,
    pub(crate) writers: Vec<PublicKey>,
    pub(crate) retention_s: Option<f64>,
    pub(crate) full: bool,
    #[serde(default)]
    pub(crate) needs_newer: bool,
    #[serde(default)]
    pub(crate) private: bool,
    #[serde(default)]
    pub(crate) trimmable: bool,
    /// Whether this home can read it. The first release has no collection that it cannot.
    #[serde(default = "yes")]
    pub(crate) readable: bool,
}

/// An entry that is there, or a change to one.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) event: Event,
    pub(crate) author: PublicKey,
    pub(crate) path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) sequence: Option<u64>,
    /// When its author says that it wrote it, in RFC 3339.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) time: Option<String>,
    /// Whether readers see it: it is in the merged view, or a line of a log. A change does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) wins: Option<bool>,
    #[serde(flatten)]
    pub(crate) value: Option<Value>,
    /// The name of a large value, which a listing leaves out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) object: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    Put,
    Append,
    Removed,
    Trimmed,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Imported {
    pub(crate) imported: usize,
    /// How many lines were left out because their logs had them.
    pub(crate) known_lines: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Invitation {
    pub(crate) invite: String,
    pub(crate) addresses: Vec<String>,
    /// The key to revoke in order to withdraw it.
    pub(crate) ticket: Option<PublicKey>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Object {
    pub(crate) name: String,
    pub(crate) bytes: u64,
}

impl Replica {
    pub(crate) fn fields(&self) -> Fields {
        let mut fields = vec![
            ("name", self.name.clone()),
            ("slice", self.slice.clone()),
            ("root", self.root.clone()),
            ("entries", self.size()),
        ];
        let access = if self.readable { "readable here" } else { "not readable here" };
        fields.extend(self.private.then(|| ("private", access.to_owned())));
        fields.extend(self.owner.map(|owner| ("owner", owner.to_string())));
        fields.extend(self.writers.iter().map(|writer| ("writer", writer.to_string())));
        fields.extend(self.retention_s.map(|seconds| ("retention", format!("{seconds} s"))));
        fields.extend(self.trimmable.then(|| ("trimmable", "yes".to_owned())));
        fields
    }

    fn size(&self) -> String {
        let full = if self.full { " (full: raise [quotas] in the config file)" } else { "" };
        let newer = if self.needs_newer { " (the rest need a newer Namecast)" } else { "" };
        let sealed = if self.readable { "" } else { " (sealed)" };
        format!("{}{sealed}{full}{newer}", self.entries)
    }
}

impl Row<5> for Replica {
    const HEADINGS: [&'static str; 5] = ["NAME", "ENTRIES", "OWNER", "ROOT", "SLICE"];

    fn cells(&self) -> [String; 5] {
        let owner = self.owner.map_or("-".to_owned(), |owner| format!("{owner:.8}"));
        [self.name.clone(), self.size(), owner, format!("{:.8}", self.root), self.slice.clone()]
    }
}

impl Entry {
    pub(crate) fn content(&self) -> String {
        match (&self.value, &self.object) {
            (Some(value), _) => text::line(&value.0),
            (None, Some(object)) => format!("(object {object})"),
            (None, None) if self.event == Event::Trimmed => "(trimmed)".to_owned(),
            (None, None) => "(removed)".to_owned(),
        }
    }
}

impl Row<4> for Entry {
    const HEADINGS: [&'static str; 4] = ["AUTHOR", "PATH", "STATE", "VALUE"];

    fn cells(&self) -> [String; 4] {
        let state = match (self.event, self.wins) {
            (Event::Append, _) => "log",
            (_, Some(true)) => "wins",
            (_, Some(false)) => "hidden",
            (_, None) => "-",
        };
        [format!("{:.8}", self.author), self.path.clone(), state.to_owned(), self.content()]
    }
}

impl Display for Entry {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:.8}  {}  {}", self.author, self.path, self.content())
    }
}

impl Display for Imported {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "imported {} entries", self.imported)
    }
}

impl From<Invite> for Invitation {
    fn from(invite: Invite) -> Self {
        let addresses = invite.addresses().to_vec();
        Self { invite: invite.to_string(), ticket: invite.ticket(), addresses }
    }
}

impl Display for Invitation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.invite)
    }
}

impl Display for Object {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

fn yes() -> bool {
    true
}
