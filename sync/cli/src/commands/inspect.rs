//! `status`, `ls`, `dump` and `name`: commands that only look.

use anyhow::Result;
use data_encoding::HEXLOWER;
use namecast::Name;

use super::environment::Environment;
use super::stream;
use super::tree::Tree;
use crate::args::{Source, Until};
use crate::control::Request;
use crate::output::Output;
use crate::report::{Listing, Sighting};

pub(super) async fn status(env: &Environment) -> Result<()> {
    let status = env.status().await?;
    env.output.fields(&status, status.fields())
}

pub(super) async fn ls(env: &Environment, prefix: Source) -> Result<()> {
    let listings: Vec<Listing> = env.daemon()?.all(&Request::Ls { prefix }).await?;
    if let Output::Json = env.output {
        return listings.iter().try_for_each(|listing| env.output.line(listing));
    }
    let mut tree = Tree::default();
    for listing in listings {
        tree.insert(listing.place.components().map(|step| step.to_string()), listing.to_string());
    }
    env.output.lines(&(), tree.draw(|path| format!("/{}", path.join("/"))))
}

pub(super) async fn dump(env: &Environment, prefix: Name, until: Until) -> Result<()> {
    stream::relay::<Sighting>(env, &Request::Dump { prefix }, until).await
}

pub(super) fn name(env: &Environment, name: &Name) -> Result<()> {
    let (uri, hex) = (name.uri(), HEXLOWER.encode(&name.encode()));
    let result = serde_json::json!({ "name": name, "uri": uri, "hex": hex });
    env.output.fields(&result, vec![("name", name.to_string()), ("uri", uri), ("hex", hex)])
}
