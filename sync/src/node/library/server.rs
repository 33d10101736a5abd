//! Answering requests for pieces of the objects on the shelf.

use std::io;
use std::sync::Arc;

use namecast_names::{Data, Keypair};
use tokio::sync::{mpsc, oneshot};
use tracing::warn;

use crate::core::{App, Context, Event};
use crate::error::Error;
use crate::node::blocking::blocking;
use crate::node::engine::Engine;
use crate::node::spawned::AppHandle;
use crate::object::{ObjectRef, Request};
use crate::store::Shelf;

/// The most requests that wait for the disk: four full windows. Further ones count as lost.
const BACKLOG: usize = 2048;
/// The most pieces that are read before any is sent.
const BATCH: usize = 64;

struct Server {
    shelf: Arc<Shelf>,
    requests: mpsc::Sender<Request>,
}

/// Serves under the node's key, until the value returned is dropped.
pub(super) fn start(
    engine: &Arc<Engine>,
    node: &Keypair,
    shelf: &Arc<Shelf>,
) -> Result<oneshot::Receiver<()>, Error> {
    let (requests, queue) = mpsc::channel(BACKLOG);
    let app =
        AppHandle::spawn(engine, node.clone(), Server { shelf: Arc::clone(shelf), requests })?;
    app.with(|_, cx| cx.serve(&ObjectRef::prefix(cx.root(), &cx.node())))?;
    let (shelf, (mut wanted, want)) = (Arc::clone(shelf), oneshot::channel());
    engine.run(async move {
        tokio::select! {
            () = serve(app, shelf, queue) => {}
            () = wanted.closed() => {}
        }
    });
    Ok(want)
}

async fn serve(app: AppHandle<Server>, shelf: Arc<Shelf>, mut queue: mpsc::Receiver<Request>) {
    loop {
        let (mut batch, shelf) = (Vec::new(), Arc::clone(&shelf));
        queue.recv_many(&mut batch, BATCH).await;
        let answers = blocking(move || answer(&shelf, &batch)).await;
        app.with(|_, cx| answers.into_iter().for_each(|data| cx.reply(data)));
    }
}

fn answer(shelf: &Shelf, batch: &[Request]) -> Vec<Data> {
    let mut answers = Vec::with_capacity(batch.len());
    for run in batch.chunk_by(|a, b| a.object == b.object) {
        match read(shelf, run) {
            Ok(pieces) => answers.extend(pieces),
            Err(error) => {
                warn!("cannot serve {:?}: {error}", run[0].object);
                answers.extend(run.iter().filter_map(Request::refuse));
            }
        }
    }
    answers
}

/// `run` asks for pieces of one object.
fn read(shelf: &Shelf, run: &[Request]) -> io::Result<Vec<Data>> {
    let mut file = shelf.read(run[0].object.id())?;
    run.iter().map(|request| request.answer(&mut file)).collect()
}

impl App for Server {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        let Event::Interest(interest) = event else { return };
        let Some(request) = Request::parse(interest.name()) else { return };
        if self.shelf.has(request.object.id()) {
            let _ = self.requests.try_send(request);
        } else if let Some(refusal) = request.refuse() {
            cx.reply(refusal);
        }
    }
}
