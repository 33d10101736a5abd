//! `key`: the author keys in a home.

use std::fmt::{self, Display, Formatter};

use anyhow::{Context, Result};
use namecast::{Home, Keypair, PublicKey};
use serde::Serialize;

use super::environment::Environment;
use crate::args::KeyCommand;
use crate::output::Row;

#[derive(Serialize)]
struct KeyRow {
    name: String,
    key: PublicKey,
}

pub(super) fn run(env: &Environment, command: KeyCommand) -> Result<()> {
    let home = env.home()?;
    match command {
        KeyCommand::New { name } => {
            env.output.line(&KeyRow { key: home.new_key(&name)?.public(), name })
        }
        KeyCommand::Show { name } => {
            env.output.line(&KeyRow { key: find(&home, &name)?.public(), name })
        }
        KeyCommand::Ls => {
            let keys = home.keys()?.into_iter().map(|(name, key)| KeyRow { name, key });
            env.output.table(&keys.collect::<Vec<_>>())
        }
    }
}

/// Only the default key is made on first use: a misspelt name must not become a new author.
pub(super) fn find(home: &Home, name: &str) -> Result<Keypair> {
    if name == "default" {
        return Ok(home.author_key()?);
    }
    home.find_key(name)?.with_context(|| {
        let home = home.path().display();
        format!("{home} has no key called {name}; make it with `namecast key new {name}`")
    })
}

impl Display for KeyRow {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.key.fmt(f)
    }
}

impl Row<2> for KeyRow {
    const HEADINGS: [&'static str; 2] = ["NAME", "KEY"];

    fn cells(&self) -> [String; 2] {
        [self.name.clone(), self.key.to_string()]
    }
}
