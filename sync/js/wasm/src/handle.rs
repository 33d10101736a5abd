//! Closing. JavaScript has no destructors, and cannot cancel a call that is under way.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use js_sys::Promise;
use tokio::sync::watch;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::future_to_promise;

use crate::error::{Failure, Result};

/// Holds a value until it is closed, which also ends its calls and closes what came from it.
pub struct Handle<T>(Rc<Shared<T>>);

struct Shared<T> {
    /// What an error calls it.
    noun: &'static str,
    value: watch::Sender<Option<Rc<T>>>,
    children: RefCell<Vec<Weak<dyn Close>>>,
}

trait Close {
    fn close(&self);
}

impl<T: 'static> Handle<T> {
    pub fn new(noun: &'static str, value: T) -> Self {
        let value = watch::Sender::new(Some(Rc::new(value)));
        Self(Rc::new(Shared { noun, value, children: RefCell::default() }))
    }

    pub fn child<U: 'static>(&self, noun: &'static str, value: U) -> Handle<U> {
        let (child, mut children) = (Handle::new(noun, value), self.0.children.borrow_mut());
        if children.len() == children.capacity() {
            children.retain(|child| child.strong_count() > 0);
            // Room for as many again, so that pruning stays rare.
            let len = children.len();
            children.reserve(len);
        }
        children.push(Rc::downgrade(&child.0) as Weak<dyn Close>);
        if self.0.value.borrow().is_none() {
            child.close();
        }
        child
    }

    pub fn get(&self) -> Result<Rc<T>> {
        self.0.value.borrow().clone().ok_or_else(|| self.closed())
    }

    /// Runs `call`, which fails as soon as the handle is closed.
    pub async fn run<R>(&self, call: impl AsyncFnOnce(&T) -> Result<R>) -> Result<R> {
        let (value, mut closing) = (self.get()?, self.0.value.subscribe());
        tokio::select! {
            biased;
            _ = closing.changed() => Err(self.closed()),
            result = call(&value) => result,
        }
    }

    /// Starts a change, which ends as it would even if the handle is closed meanwhile.
    pub fn change<R: Into<JsValue>>(
        &self,
        call: impl AsyncFnOnce(&T) -> Result<R> + 'static,
    ) -> Result<Promise> {
        let value = self.get()?;
        Ok(future_to_promise(async move { Ok(call(&value).await?.into()) }))
    }

    pub fn close(&self) {
        self.0.close();
    }

    fn closed(&self) -> Failure {
        Failure::new("closed", format!("the {} is closed", self.0.noun))
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}

impl<T> Close for Shared<T> {
    fn close(&self) {
        self.children.take().iter().filter_map(Weak::upgrade).for_each(|child| child.close());
        self.value.send_replace(None);
    }
}
