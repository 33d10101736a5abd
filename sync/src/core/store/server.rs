//! Answering Interests for pieces of the objects that the node has.

use std::collections::VecDeque;
use std::io;

use namecast_names::{Data, Interest};
use tracing::{debug, warn};

use super::Store;
use super::objects::Objects;
use crate::core::Context;
use crate::object::PieceRequest;
use crate::storage::Storage;

/// The most requests that wait for storage: four full windows. Further ones count as lost.
const BACKLOG: usize = 2048;

/// The most pieces that are read before any is sent.
const BATCH: usize = 64;

#[derive(Default)]
pub(super) struct ObjectServer {
    waiting: VecDeque<PieceRequest>,
    is_reading: bool,
}

impl ObjectServer {
    pub(super) fn on_interest(
        &mut self,
        cx: &mut Context<'_>,
        objects: &Objects,
        interest: &Interest,
    ) {
        let Some(request) = PieceRequest::parse(interest.name()) else {
            return debug!("ignoring {}, which names no piece of an object", interest.name());
        };
        if !objects.has(request.object.id()) {
            debug!("refusing to serve {:?}, which is not here", request.object);
            return request.refuse().into_iter().for_each(|refusal| cx.reply(refusal));
        }
        if self.waiting.len() == BACKLOG {
            return debug!("dropping a request for {:?}: too many are waiting", request.object);
        }
        self.waiting.push_back(request);
        if !std::mem::replace(&mut self.is_reading, true) {
            // Requests that came in the same burst are then read together.
            cx.defer(cx.id(), |store: &mut Store, cx| store.server.read(cx));
        }
    }

    fn read(&mut self, cx: &mut Context<'_>) {
        let batch: Vec<_> = self.waiting.drain(..self.waiting.len().min(BATCH)).collect();
        self.is_reading = !batch.is_empty();
        if self.is_reading {
            cx.submit(
                move |storage| answer(storage, &batch),
                |store: &mut Store, cx, answers| {
                    answers.into_iter().for_each(|data| cx.reply(data));
                    store.server.read(cx);
                },
            );
        }
    }
}

fn answer(storage: &dyn Storage, batch: &[PieceRequest]) -> Vec<Data> {
    let mut answers = Vec::with_capacity(batch.len());
    for run in batch.chunk_by(|a, b| a.object == b.object) {
        match read(storage, run) {
            Ok(pieces) => answers.extend(pieces),
            Err(error) => {
                warn!("cannot serve {:?}: {error}", run[0].object);
                answers.extend(run.iter().filter_map(PieceRequest::refuse));
            }
        }
    }
    answers
}

/// `run` asks for pieces of one object.
fn read(storage: &dyn Storage, run: &[PieceRequest]) -> io::Result<Vec<Data>> {
    let mut file = storage.read_object(run[0].object.id())?;
    run.iter().map(|request| request.answer(&mut file)).collect()
}
