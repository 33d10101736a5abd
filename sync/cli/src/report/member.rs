//! Reports on who is in a collection.

use std::fmt::{self, Display, Formatter};

use namecast::PublicKey;
use serde::{Deserialize, Serialize};

use crate::output::Row;

#[derive(Serialize, Deserialize)]
pub(crate) struct Member {
    pub(crate) key: PublicKey,
    pub(crate) role: Role,
    /// The ticket of the invite that it came by.
    pub(crate) invite: Option<PublicKey>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Owner,
    Writer,
    Reader,
    Blind,
}

/// What became of a revoked key's entries, and of the collection's other invites.
#[derive(Serialize, Deserialize)]
pub(crate) struct Revocation {
    pub(crate) key: PublicKey,
    /// Whether it was a member or an invite's ticket.
    pub(crate) was_granted: bool,
    pub(crate) removed: usize,
    pub(crate) kept: usize,
    pub(crate) retired_invites: usize,
}

impl Row<3> for Member {
    const HEADINGS: [&'static str; 3] = ["KEY", "ROLE", "INVITE"];

    fn cells(&self) -> [String; 3] {
        let role = match self.role {
            Role::Owner => "owner",
            Role::Writer => "writer",
            Role::Reader => "reader",
            Role::Blind => "blind",
        };
        let invite = self.invite.map_or("-".to_owned(), |ticket| ticket.to_string());
        [self.key.to_string(), role.to_owned(), invite]
    }
}

impl Display for Revocation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let entries = |count| format!("{count} {}", if count == 1 { "entry" } else { "entries" });
        match (self.kept, self.removed) {
            (0, removed) => write!(f, "removed {}", entries(removed)),
            (kept, 0) => write!(f, "kept {}", entries(kept)),
            (kept, hidden) => write!(f, "kept {}, and removed {hidden} hidden", entries(kept)),
        }
    }
}
