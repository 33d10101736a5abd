//! Getting a passphrase. It is never an argument, which other users could see.

use std::env::{self, VarError};

use anyhow::{Context, Result, bail, ensure};

use crate::args::PassphraseArgs;
use crate::input;

const VARIABLE: &str = "NAMECAST_PASSPHRASE";

/// One that was chosen before.
pub(super) async fn read(args: PassphraseArgs) -> Result<String> {
    given(args).await?.map_or_else(|| ask("Passphrase: "), Ok)
}

/// A new one. A person types it twice, since a slip would lose the key.
pub(super) async fn choose(args: PassphraseArgs) -> Result<String> {
    let passphrase = match given(args).await? {
        Some(passphrase) => passphrase,
        None => {
            let typed = ask("New passphrase: ")?;
            ensure!(typed == ask("Again: ")?, "the two passphrases differ");
            typed
        }
    };
    ensure!(!passphrase.is_empty(), "the passphrase is empty");
    Ok(passphrase)
}

async fn given(args: PassphraseArgs) -> Result<Option<String>> {
    let Some(file) = args.passphrase_file else {
        return match env::var(VARIABLE) {
            Err(VarError::NotUnicode(_)) => bail!("{VARIABLE} is not UTF-8"),
            value => Ok(value.ok()),
        };
    };
    let text = String::from_utf8(input::read(&file).await?).ok().filter(|it| !it.contains('\0'));
    let text = text.with_context(|| format!("{} is not UTF-8 text", file.display()))?;
    Ok(text.trim_start_matches('\u{feff}').split(['\r', '\n']).next().map(str::to_owned))
}

fn ask(prompt: &str) -> Result<String> {
    rpassword::prompt_password(prompt).with_context(|| {
        format!("cannot ask for a passphrase; pass --passphrase-file, or set {VARIABLE}")
    })
}
