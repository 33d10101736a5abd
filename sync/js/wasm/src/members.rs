//! Who is in a collection: invites, grants and revocations.

use js_sys::Promise;
use namecast::collection::Member;
use namecast::{Invite, Permission, PublicKey};
use wasm_bindgen::prelude::*;

use crate::collection::Collection;
use crate::convert::{object, parse};
use crate::error::{Failure, Result};

const PERMISSIONS: [(&str, Permission); 3] =
    [("write", Permission::Write), ("read", Permission::Read), ("blind", Permission::Blind)];

#[wasm_bindgen]
impl Collection {
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn invite(&self, addresses: Vec<String>, permission: &str) -> Result<Promise> {
        let unknown = || format!("a permission is write, read or blind, not {permission:?}");
        let known = PERMISSIONS.iter().find(|(name, _)| *name == permission);
        let &(_, permission) = known.ok_or_else(|| Failure::invalid(unknown()))?;
        self.0.change(async move |collection| {
            Ok(collection.invite_with(permission, addresses).await?.to_string())
        })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Receipt>")]
    pub fn grant(&self, key: &str, read_only: bool) -> Result<Promise> {
        let key = parse(key)?;
        self.commit(async move |it| match read_only {
            true => it.grant_read_only(key).await,
            false => it.grant(key).await,
        })
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Receipt>")]
    pub fn revoke(&self, whom: &str, keep_entries: bool) -> Result<Promise> {
        let key = self.key_or_ticket(whom)?;
        self.commit(async move |it| match keep_entries {
            true => it.revoke_keeping_entries(key).await,
            false => it.revoke(key).await,
        })
    }

    pub fn writers(&self) -> Result<Vec<String>> {
        Ok(self.0.get()?.writers().iter().map(ToString::to_string).collect())
    }

    #[wasm_bindgen(unchecked_return_type = "import('../src/members.js').Member[]")]
    pub fn members(&self) -> Result<Vec<JsValue>> {
        Ok(self.0.get()?.members().iter().map(describe).collect())
    }
}

impl Collection {
    fn key_or_ticket(&self, text: &str) -> Result<PublicKey> {
        if !text.trim_start().starts_with(Invite::PREFIX) {
            return parse(text);
        }
        let invite = Invite::parse(text)?;
        let is_ours = invite.definition() == self.0.get()?.definition();
        let no_grant = || Failure::invalid("the invite holds no grant for this collection");
        invite.ticket().filter(|_| is_ours).ok_or_else(no_grant)
    }
}

fn describe(member: &Member) -> JsValue {
    let permission = PERMISSIONS.iter().find(|(_, it)| *it == member.permission);
    object([
        ("author", member.key.to_string().into()),
        ("permission", permission.map(|(name, _)| *name).into()),
    ])
}
