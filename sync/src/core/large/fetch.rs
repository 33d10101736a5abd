//! Fetching one large value for another application.

use std::task::Poll;

use namecast_forwarder::Instant;

use crate::core::{App, ClientId, Context, Event, Holders, Internal, Transfer};
use crate::error::Error;
use crate::feed::MAX_LARGE_VALUE;
use crate::object::ObjectRef;

/// Sealing makes a value a little longer.
const MAX_LEN: u64 = MAX_LARGE_VALUE as u64 + 1024;

/// An application of its own, which ends by telling its parent [`Internal::Fetched`].
pub(in crate::core) struct ValueFetch {
    parent: ClientId,
    transfer: Transfer,
    /// `None` once the parent has been told.
    bytes: Option<Vec<u8>>,
    progressed_at: Instant,
}

impl ValueFetch {
    /// The caller has to [`stop`](Self::stop) it, even when it has ended.
    pub(in crate::core) fn start(
        cx: &mut Context<'_>,
        object: &ObjectRef,
    ) -> Result<ClientId, Error> {
        if object.len > MAX_LEN {
            return Err(Error::ValueTooLarge { len: object.len.try_into().unwrap_or(usize::MAX) });
        }
        let holders = Holders { first: vec![object.holder], collection: None };
        let (now, key) = (cx.now(), cx.key().clone());
        let transfer = Transfer::new(cx, object.id(), 0, holders);
        let fetch = Self { parent: cx.id(), transfer, bytes: Some(Vec::new()), progressed_at: now };
        let id = cx.core.add_app(now, key, Box::new(fetch))?;
        cx.client_mut().fetches.insert(id);
        Ok(id)
    }

    pub(in crate::core) fn stop(cx: &mut Context<'_>, id: ClientId) {
        if cx.client_mut().fetches.remove(&id) {
            cx.core.remove_app(cx.now(), id);
        }
    }

    /// When the fetch `id` last got any bytes, or began.
    pub(in crate::core) fn progressed_at(cx: &Context<'_>, id: ClientId) -> Instant {
        cx.core.app::<Self>(id).map_or(Instant::ZERO, |fetch| fetch.progressed_at)
    }
}

impl App for ValueFetch {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        let has_news = self.transfer.handle(cx, event);
        while has_news
            && let Some(bytes) = &mut self.bytes
            && let Poll::Ready(taken) = self.transfer.take(cx)
        {
            if let Ok(Some(segments)) = &taken {
                segments.iter().for_each(|segment| bytes.extend_from_slice(segment));
                self.progressed_at = cx.now();
            } else {
                let value = self.bytes.take().unwrap_or_default();
                let fetched = Internal::Fetched(cx.id(), taken.map(|_| value.into()));
                cx.core.clients.notify(self.parent, fetched.into());
            }
        }
    }
}
