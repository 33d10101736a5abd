//! A watch that can be resumed.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;

use namecast::{Cursor, WatchEvent, WatchOptions};
use wasm_bindgen::prelude::*;

use crate::collection::{Collection, describe};
use crate::convert::{JsPaths, object};
use crate::error::{Failure, Result};
use crate::handle::Handle;

#[wasm_bindgen]
pub struct Changes {
    handle: Handle<Open>,
    state: Rc<RefCell<State>>,
}

/// The cursor is wanted after the loop too, when the watch must no longer hold its collection.
enum State {
    Open(Box<namecast::Changes>),
    Closed(Cursor),
}

/// Dropping it closes the watch.
struct Open(Rc<RefCell<State>>);

#[wasm_bindgen]
impl Collection {
    pub async fn changes(
        &self,
        paths: JsPaths,
        only_new: bool,
        cursor: Option<String>,
    ) -> Result<Changes> {
        let options = WatchOptions::default().paths(paths.read());
        let options = match cursor {
            Some(cursor) => options.after(cursor.parse().map_err(Failure::invalid)?),
            None if only_new => options.only_new(),
            None => options,
        };
        let changes = self.0.run(async |collection| Ok(collection.changes(options).await?)).await?;
        let state = Rc::new(RefCell::new(State::Open(changes.into())));
        Ok(Changes { handle: self.0.child("watch", Open(Rc::clone(&state))), state })
    }
}

#[wasm_bindgen]
impl Changes {
    #[wasm_bindgen(unchecked_return_type = "import('../src/changes.js').RawEvent | undefined")]
    pub async fn next(&self) -> Result<JsValue> {
        // The state is borrowed only during a poll, so that the cursor can be read meanwhile.
        let next = poll_fn(|task| match &mut *self.state.borrow_mut() {
            State::Open(changes) => pin!(changes.next()).poll(task),
            State::Closed(_) => Poll::Ready(None),
        });
        let event = self.handle.run(async |_| Ok(next.await)).await.ok().flatten();
        Ok(event.transpose()?.map(describe_event).into())
    }

    pub fn cursor(&self) -> String {
        self.state.borrow().cursor().to_string()
    }

    pub fn close(&self) {
        self.handle.close();
    }
}

impl State {
    fn cursor(&self) -> &Cursor {
        match self {
            Self::Open(changes) => changes.cursor(),
            Self::Closed(cursor) => cursor,
        }
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.0.replace_with(|state| State::Closed(state.cursor().clone()));
    }
}

fn describe_event(event: WatchEvent) -> JsValue {
    match event {
        WatchEvent::Changed(change) => {
            object([("type", "change".into()), ("change", describe(change))])
        }
        WatchEvent::Missed { author, path, .. } => object([
            ("type", "missed".into()),
            ("path", path.into()),
            ("author", author.to_string().into()),
        ]),
        WatchEvent::CaughtUp { answered, .. } => {
            object([("type", "caught-up".into()), ("answered", answered.into())])
        }
        _ => unreachable!("the package is built with its own version of the library"),
    }
}
