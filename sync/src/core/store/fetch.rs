//! Fetching a whole object for the store: into memory, or into storage.

use std::task::Poll;

use bytes::Bytes;

use super::transfer::{Holders, Transfer};
use super::{Reply, Store};
use crate::core::{App, ClientId, Context, Event};
use crate::error::Error;
use crate::object::ObjectId;
use crate::storage::Upload;

/// An application that removes itself when it is done. Removing it earlier cancels it.
pub(super) struct Fetch {
    transfer: Transfer,
    /// `None` while a job is writing to it.
    sink: Option<Sink>,
}

enum Sink {
    Memory(Vec<u8>, Reply<Bytes>),
    Storage(Box<dyn Upload>, Reply<Box<dyn Upload>>),
}

impl Fetch {
    pub(super) fn into_memory(cx: &mut Context<'_>, transfer: Transfer, reply: Reply<Bytes>) {
        Self::start(cx, transfer, Sink::Memory(Vec::new(), reply));
    }

    /// Completes an upload that has `segments` already.
    pub(super) fn into_storage(
        cx: &mut Context<'_>,
        id: ObjectId,
        holders: Holders,
        (upload, segments): (Box<dyn Upload>, u64),
        reply: Reply<Box<dyn Upload>>,
    ) -> Option<ClientId> {
        let transfer = Transfer::new(cx, id, segments, holders);
        Self::start(cx, transfer, Sink::Storage(upload, reply))
    }

    fn start(cx: &mut Context<'_>, transfer: Transfer, sink: Sink) -> Option<ClientId> {
        let (now, key) = (cx.now(), cx.key().clone());
        match cx.core.add_app(now, key, Box::new(Self { transfer, sink: None })) {
            Ok(id) => {
                cx.defer(id, |fetch: &mut Self, cx| fetch.read(cx, sink));
                Some(id)
            }
            Err(error) => {
                sink.end(cx, Err(error));
                None
            }
        }
    }

    fn read(&mut self, cx: &mut Context<'_>, sink: Sink) {
        match (self.transfer.take(cx), sink) {
            (Poll::Pending, sink) => self.sink = Some(sink),
            (Poll::Ready(Ok(Some(segments))), Sink::Memory(mut bytes, reply)) => {
                segments.iter().for_each(|segment| bytes.extend_from_slice(segment));
                self.read(cx, Sink::Memory(bytes, reply));
            }
            (Poll::Ready(Ok(Some(segments))), Sink::Storage(mut upload, reply)) => cx.submit(
                move |_| (upload.append(&segments.concat()), upload),
                |fetch: &mut Self, cx, (written, upload)| match written {
                    Ok(()) => fetch.read(cx, Sink::Storage(upload, reply)),
                    Err(error) => Self::stop(cx, Sink::Storage(upload, reply), Err(error.into())),
                },
            ),
            (Poll::Ready(end), sink) => Self::stop(cx, sink, end.map(drop).map_err(Into::into)),
        }
    }

    /// An application cannot remove itself while it runs, so the store does.
    fn stop(cx: &mut Context<'_>, sink: Sink, result: Result<(), Error>) {
        let (id, Some(store)) = (cx.id(), cx.core.clients.store) else { return };
        cx.defer(store, move |_: &mut Store, cx| {
            cx.core.remove_app(cx.now(), id);
            sink.end(cx, result);
        });
    }
}

impl App for Fetch {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if self.transfer.handle(cx, event)
            && let Some(sink) = self.sink.take()
        {
            // Segments that came in the same burst are then read together.
            cx.defer(cx.id(), |fetch: &mut Self, cx| fetch.read(cx, sink));
        }
    }
}

impl Sink {
    fn end(self, cx: &mut Context<'_>, result: Result<(), Error>) {
        match self {
            Self::Memory(bytes, reply) => reply(cx, result.map(|()| bytes.into())),
            Self::Storage(upload, reply) => reply(cx, result.map(|()| upload)),
        }
    }
}
