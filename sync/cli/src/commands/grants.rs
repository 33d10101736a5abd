//! `collection invite` and `revoke`, and what their user should know afterwards.

use std::time::Duration;

use anyhow::{Context, Result};
use namecast::{Address, Permission};

use super::collection::on;
use super::environment::Environment;
use crate::args::{MemberArgs, Target};
use crate::control::{Edit, Operation};
use crate::output::note;
use crate::report::{Invitation, Revocation};

pub(super) async fn invite(
    env: &Environment,
    target: Target,
    addresses: Vec<Address>,
    permission: Permission,
) -> Result<()> {
    let (operation, verb) = match permission {
        Permission::Write => (Operation::Invite { addresses, read_only: false }, "write"),
        Permission::Read => (Operation::Invite { addresses, read_only: true }, "read"),
        _ => (Operation::InviteBlind { addresses }, "join, with no key to read,"),
    };
    let invitation: Invitation = env.daemon()?.one(&on(target, operation)).await?;
    if invitation.addresses.is_empty() {
        note("this invite has no address to dial; add one with --address");
    }
    if let Some(ticket) = invitation.ticket {
        note(format_args!("its bearers can {verb} until you revoke the key {ticket}"));
    }
    env.output.line(&invitation)
}

pub(super) async fn revoke(
    env: &Environment,
    MemberArgs { target, key }: MemberArgs,
    keep_entries: bool,
    wait: Option<Duration>,
) -> Result<()> {
    let daemon = env.daemon()?;
    if !keep_entries && !daemon.takes_records().await? {
        // A daemon of the first release can revoke, but counts nothing.
        return daemon.run(&on(target, Operation::Edit { edit: Edit::Revoke { key }, wait })).await;
    }
    let request = on(target, Operation::Revoke { key, keep_entries, wait });
    let mut rows = daemon.stream::<Revocation>(&request).await?;
    let revocation = rows.next().await?.context("the daemon's answer was empty")?;
    if !revocation.was_granted {
        note("that key had no grant here; `namecast collection members` lists those that do");
    }
    if revocation.retired_invites > 0 {
        note(
            "earlier invites for readers and writers are retired; anyone whom \
             `namecast collection members` does not list needs a new one",
        );
    }
    env.output.line(&revocation)?;
    rows.next().await.map(drop)
}
