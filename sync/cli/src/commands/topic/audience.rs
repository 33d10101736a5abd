//! The collection that `--private` or `--writers` names.

use std::time::Duration;

use anyhow::{Result, ensure};
use namecast::{Collection, Invite, Node};

use crate::args::topic::AudienceArgs;
use crate::args::{LinkArgs, Target};
use crate::commands::collection::on;
use crate::commands::environment::Environment;
use crate::commands::node::linked;
use crate::control::Operation;
use crate::daemon::Named;
use crate::report::Invitation;

pub(super) struct Audience {
    /// An invite, if the daemon has said what the name stands for.
    name: String,
    pub(super) is_private: bool,
}

impl Audience {
    pub(super) async fn of(
        env: &Environment,
        args: AudienceArgs,
        links: &LinkArgs,
    ) -> Result<Option<Self>> {
        let is_private = args.private.is_some();
        let Some(mut name) = args.private.or(args.writers) else { return Ok(None) };
        if links.is_empty() && Invite::parse(&name).is_err() {
            let request = on(Target { name }, Operation::Resolve);
            name = env.daemon()?.one::<Invitation>(&request).await?.invite;
        }
        Ok(Some(Self { name, is_private }))
    }

    /// Joins the collection, and catches up with it.
    pub(super) async fn join(&self, node: &Node, timeout: Option<Duration>) -> Result<Collection> {
        // A replica with no link would soon conclude that it is alone, and has no members.
        linked(node, timeout).await?;
        let named = Named::resolve(node, &self.name).await?;
        let (definition, name) = (named.definition(), named.definition().name());
        let (kind, is_found) = match self.is_private {
            true => ("private", definition.is_private()),
            false => ("owned", definition.owner().is_some()),
        };
        ensure!(is_found, "found no {kind} collection called {name}; see `namecast collection ls`");
        ensure!(self.is_private || !definition.is_private(), "{name} is private; use --private");
        named.join(node).await
    }
}
