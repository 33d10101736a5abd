//! `key`: the author keys in a home.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};

use anyhow::{Context, Result, ensure};
use namecast::{Home, Keypair, PublicKey};
use serde::Serialize;

use super::environment::Environment;
use super::passphrase;
use crate::args::KeyCommand;
use crate::input;
use crate::output::{Row, note};
use crate::sealed_key::SealedKey;

#[derive(Serialize)]
struct KeyRow {
    name: String,
    key: PublicKey,
}

#[derive(Serialize)]
struct Export {
    #[serde(flatten)]
    row: KeyRow,
    sealed: String,
}

pub(super) async fn run(env: &Environment, command: KeyCommand) -> Result<()> {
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
        KeyCommand::Export { name, passphrase } => {
            let key = find(&home, &name)?;
            let sealed = SealedKey::seal(&key, &passphrase::choose(passphrase).await?)?.to_string();
            env.output.line(&Export { row: KeyRow { name, key: key.public() }, sealed })
        }
        KeyCommand::Import { file, name, replace, passphrase } => {
            let both = file == *"-" && passphrase.passphrase_file.as_ref() == Some(&file);
            ensure!(!both, "standard input cannot hold both the key and its passphrase");
            let sealed = SealedKey::parse(&input::read(&file).await?);
            let sealed = sealed.with_context(|| format!("cannot import {}", file.display()))?;
            let key = sealed.open(&passphrase::read(passphrase).await?)?;
            import(&home, &name, &key, replace)?;
            env.output.line(&KeyRow { name, key: key.public() })
        }
    }
}

fn import(home: &Home, name: &str, key: &Keypair, replace: bool) -> Result<()> {
    if home.find_key(name)?.is_some_and(|old| old.public() != key.public()) {
        ensure!(
            replace,
            "there is already a key called {name}; choose another name, or pass --replace"
        );
        let taken: HashSet<_> = home.keys()?.into_iter().map(|(name, _)| name).collect();
        let mut free = (1..).map(|number| format!("old-{number}")).filter(|it| !taken.contains(it));
        let backup = free.next().expect("the numbers do not end");
        home.rename_key(name, &backup)?;
        note(format_args!(
            "the old key is now called {backup}; a running daemon keeps it until it is restarted"
        ));
    }
    Ok(home.add_key(name, key)?)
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

impl Display for Export {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sealed)
    }
}

impl Row<2> for KeyRow {
    const HEADINGS: [&'static str; 2] = ["NAME", "KEY"];

    fn cells(&self) -> [String; 2] {
        [self.name.clone(), self.key.to_string()]
    }
}
