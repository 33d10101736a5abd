//! Handles on objects.

use std::collections::VecDeque;
use std::fmt::{self, Debug, Formatter};

use bytes::Bytes;

use super::app::AppHandle;
use super::download::DownloadHandle;
use crate::core::Store;
use crate::error::Error;
use crate::object::ObjectRef;

/// An object that stays on its node while this lives, or while an entry refers to it.
pub struct HeldObject {
    object: ObjectRef,
    store: AppHandle<Store>,
}

/// The bytes of an entry, in pieces. Dropping it ends their download.
pub struct ValueReader {
    arrived: VecDeque<Bytes>,
    download: Option<DownloadHandle>,
}

impl HeldObject {
    /// Takes over one hold on `object`.
    pub(super) fn new(object: ObjectRef, store: AppHandle<Store>) -> Self {
        Self { object, store }
    }

    /// What an entry refers to it by.
    pub fn reference(&self) -> ObjectRef {
        self.object
    }
}

impl Drop for HeldObject {
    fn drop(&mut self) {
        let id = self.object.id();
        self.store.defer(move |store, cx| store.objects.release(cx, id));
    }
}

impl Debug for HeldObject {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HeldObject").field(&self.object).finish()
    }
}

impl ValueReader {
    pub(super) fn new(inline: Option<Bytes>, download: Option<DownloadHandle>) -> Self {
        Self { arrived: inline.into_iter().collect(), download }
    }

    /// The next verified piece, or `None` after the last. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        if self.arrived.is_empty()
            && let Some(download) = &mut self.download
        {
            self.arrived.extend(download.next().await?.unwrap_or_default());
        }
        Ok(self.arrived.pop_front())
    }
}

impl Debug for ValueReader {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("ValueReader").finish_non_exhaustive()
    }
}
